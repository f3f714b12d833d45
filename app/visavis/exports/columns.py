"""The exports' columns, each with its meaning and unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import select

from visavis.adaptive.search import COLUMNS as SEARCH_COLUMNS
from visavis.adaptive.search import Search
from visavis.lab import Lab, cached_in_lab
from visavis.results.specification import DIFFICULTY_COLUMN
from visavis.sessions.reports import Report
from visavis.sessions.wordings import question_columns
from visavis.store.tables import responses, sessions, stimuli
from visavis.studies.exclusion import Flag
from visavis.studies.pools import search_of
from visavis.studies.questions import COLUMN_PREFIX
from visavis.studies.records import Study, by_design
from visavis.studies.stimuli import SequenceTrial
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.materials import TableParadigm
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.registry import paradigms
from visavis_stimuli.stimulus import VARIANT

SESSION_COLUMNS = {
    "subject": "The observer's label within the study. It is never a recruitment ID.",
    "observer_kind": "human, pilot (a person trying the study), simulated, or model.",
    "status": "finished, unfinished, excluded, screened out (for the screen) or failed training.",
    "included": "1 if the observer is in the default analysis: the model, and people who finished "
    "and are not excluded. Always 0 for pilots and simulated subjects.",
    "exclusion_reason": "Why the experimenter, or one of the study's rules, excluded the session.",
    "age": "Years, if asked and answered.",
    "gender": "In the subject's words, if asked and answered.",
    "vision": "normal, corrected or impaired, if asked and answered.",
    "study": "The study's name. With subject, it tells observers apart across studies.",
    "task": "click, yes/no, intervals, places or labels.",
    "choice_count": "How many choices the task offered. Empty for a click.",
    "series": "The study's series, if it has one. Where observer_kind is human, a label is the "
    "same person in every study of the series.",
    "quality_flags": f"What a finished session is flagged for, if anything: {', '.join(Flag)}.",
    "texts_version": "Which version of the study's texts and questions the session had, from 1.",
}
PLACE_COLUMNS = {
    "sequence": "Which of the study's sequences was shown.",
    "phase": "training or test. Analyses use the test trials.",
    "block": "The training run or test block, from 1 within its phase.",
    "trial": "The place in the session, from 1, training included. The places of training that a "
    "subject did not need are skipped.",
}
_STIMULUS = "The stimulus's name, the same for everyone who saw it."
_DIFFICULTY = "The condition that the study fits thresholds against."
_IS_CATCH = "1 for an easy trial that the adaptive procedure slipped in."
_SERVERS_COLUMNS = {
    "received_at": "When the server stored the answer, in Unix seconds.",
    "answered_elsewhere": "1 if the subject also answered this trial in another browser, whose "
    "answer came too late to count.",
}
OWN_COLUMNS = {
    *SESSION_COLUMNS,
    *PLACE_COLUMNS,
    *_SERVERS_COLUMNS,
    *SEARCH_COLUMNS,
    "is_catch",
    DIFFICULTY_COLUMN,
    *Report.model_fields.keys() - {"choice"},
    *("stimulus", "answer", "response", "correct", "response_time", "seed", VARIANT),
    "probability",
}
"""What any export may have, and so no condition may be called."""


@dataclass(frozen=True)
class Columns:
    conditions: dict[str, str]
    choices: Sequence[str]
    has_right_answer: bool
    has_deadline: bool
    has_rating: bool
    difficulty: str | None = None
    """The column for thresholds, if the study names it rather than its paradigm."""
    questions: dict[str, str] = field(default_factory=dict)
    search: Search | None = None

    @property
    def session(self) -> dict[str, str]:
        return SESSION_COLUMNS | self.questions

    @property
    def stimulus(self) -> dict[str, str]:
        """The columns that `cells_of` fills."""
        right = {"answer": "The right choice."} if self.choices and self.has_right_answer else {}
        procedure = SEARCH_COLUMNS if self.search else {}
        named = {DIFFICULTY_COLUMN: _DIFFICULTY} if self.difficulty else {}
        return procedure | named | {"stimulus": _STIMULUS} | self.conditions | right

    def cells_of(self, shown: SequenceTrial) -> list[Cell]:
        known = shown.conditions | {"stimulus": shown.name, "answer": shown.answer}
        known[DIFFICULTY_COLUMN] = self.difficulty
        known |= self.search.cells(shown.conditions) if self.search else {}
        return [known.get(name) for name in self.stimulus]

    @property
    def trial(self) -> dict[str, str]:
        return PLACE_COLUMNS | self.stimulus

    @property
    def answer(self) -> dict[str, str]:
        fields = Report.model_fields.items()
        reported = {name: field.description for name, field in fields if field.description}
        given = {name: reported.pop(name) for name in ("x", "y")}
        if self.choices:
            none_right = "" if self.has_right_answer else " None is right."
            given = {"response": f"The choice given: {' or '.join(self.choices)}.{none_right}"}
        if self.has_right_answer:
            given["correct"] = "1 if the answer was right; 0 if it was wrong, or none was given."
        if self.has_deadline:
            given["timed_out"] = "1 if the deadline passed with no answer."
        if self.has_rating:
            given["confidence"] = "The rating after the answer, from 1 for a guess."
        last = {"is_catch": _IS_CATCH} if self.search else {}
        if self.choices:
            counted = "the right answer" if self.has_right_answer else self.choices[0]
            last["probability"] = f"The probability that a model gave {counted}, if it gave any."
        return given | reported | _SERVERS_COLUMNS | last

    @property
    def all(self) -> dict[str, str]:
        return self.session | self.trial | self.answer

    def dictionary(self) -> Table:
        rows = [[name, unit_of(name), text] for name, text in self.all.items()]
        headings = [
            Heading("column", "Column"),
            Heading("unit", "Unit"),
            Heading("description", "Meaning"),
        ]
        return Table("Data dictionary", headings, rows)


def columns_for(experiment: Experiment, conditions: Iterable[str]) -> Columns:
    task, paradigm = experiment.task, experiment.paradigm
    return Columns(
        _described(conditions, paradigm),
        task.choices,
        task.has_right_answer,
        task.deadline_ms > 0,
        task.confidence_levels > 0,
        paradigm.difficulty_column if isinstance(paradigm, TableParadigm) else None,
    )


def columns_of(lab: Lab, study: Study) -> Columns:
    own = _columns_of_trials(lab, study)
    return replace(own, questions=question_columns(lab, study), search=search_of(lab, study))


def _columns_of_trials(lab: Lab, study: Study) -> Columns:
    """If the study is unavailable, what is stored tells which kind of task it had."""
    conditions = _condition_names(lab, study)
    if not study.problem:
        return columns_for(study.experiment, conditions)
    with lab.database.read() as connection:
        own = responses.join(sessions)
        answers = select(responses.c.choice).select_from(own).where(sessions.c.study_id == study.id)
        choices = sorted(filter(None, connection.scalars(answers.distinct())))
        any_score = answers.where(responses.c.correct.is_not(None)).limit(1)
        is_scored = connection.execute(any_score).first() is not None
    described = _described(conditions, paradigms().get(study.definition.paradigm))
    design = study.design
    return Columns(
        described, choices, is_scored, bool(design.deadline_ms), bool(design.confidence_levels)
    )


@cached_in_lab(32, by_design)
def _condition_names(lab: Lab, study: Study) -> list[str]:
    """Of all its stimuli, since one may lack a condition that others have."""
    own = select(stimuli.c.conditions).filter_by(study_id=study.id, generation=study.generation)
    with lab.database.read() as connection:
        every = connection.scalars(own.order_by(stimuli.c.id))
        return list(dict.fromkeys(name for conditions in every for name in conditions))


def _described(conditions: Iterable[str], paradigm: AnyParadigm | None) -> dict[str, str]:
    """In the paradigm's order."""
    stored = dict.fromkeys(conditions, "A condition of the stimulus.")
    columns = paradigm.columns if paradigm else ()
    known = {each.name: each.description for each in columns if each.name in stored}
    return known | stored | known


def unit_of(column: str) -> str:
    units = {"ms": "ms", "deg": "deg", "cm": "cm", "px": "pixels", "at": "s", "age": "years"}
    if column.startswith(COLUMN_PREFIX):
        return ""
    if column in ("x", "y", "px_per_deg"):
        return "pixels per degree" if column == "px_per_deg" else "pixels"
    return units.get(column.rpartition("_")[2], "")
