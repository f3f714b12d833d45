"""The call that fits a claim's mixed models."""

from visavis.analysis.term_tests import Question, Tests, answer
from visavis.lab import Lab


def answer_question(lab: Lab, question: Question) -> Tests:
    return answer(question, pause=lab.database.give_way)
