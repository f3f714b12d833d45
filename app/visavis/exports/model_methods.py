"""The models that a study has beside its paradigm's own, as sentences for a methods section."""

from sqlalchemy import func, select

from visavis.lab import Lab
from visavis.observers.built_in import as_candidate
from visavis.observers.listing import State, listed_models, runnable_rivals
from visavis.observers.models import Origin
from visavis.observers.showings import showings_of
from visavis.store.tables import responses, sessions
from visavis.studies.records import Study
from visavis_stimuli.words import joined

_WAYS = {
    Origin.FUNCTION: "ran in visavis, which showed {} each stimulus and no right answer",
    Origin.TABLE: "ran elsewhere, and visavis scored the answers",
    Origin.POOL: "had answered the test stimuli in the pool",
}


def describe_models(lab: Lab, study: Study) -> list[str]:
    """With no path of anyone's computer."""
    finished = [each for each in listed_models(lab, study) if each.state is State.FINISHED]
    rivals = runnable_rivals(study)
    sentences = [
        f"The model “{each.name}” {rival.describe(study.design)}"
        for each in finished
        if (rival := rivals.get(each.name)) and as_candidate(each.name, rival).source == each.source
    ]
    added = [each for each in finished if each.origin.is_added]
    by_way: dict[str, list[str]] = {}
    for each in added:
        by_way.setdefault(_WAYS[each.origin], []).append(f"“{each.name}”")
    for way, names in by_way.items():
        noun, pronoun = ("models", "them") if len(names) > 1 else ("model", "it")
        sentences.append(f"The {noun} {joined(names)} {way.format(pronoun)}.")
    may_lack_answers = any(each.origin is not Origin.FUNCTION for each in added)
    return sentences + (_say_missing_answers(lab, study) if may_lack_answers else [])


def _say_missing_answers(lab: Lab, study: Study) -> list[str]:
    """Training is never scored, so a model need not take it."""
    total = sum(each.phase == "test" for each in showings_of(lab, study))
    counts = (
        select(sessions.c.model_name, func.count())
        .join(responses)
        .where(sessions.c.study_id == study.id, sessions.c.kind == "model")
        .where(responses.c.trial > study.design.training_trials)
        .group_by(sessions.c.model_name)
        .order_by(sessions.c.model_name)
    )
    with lab.database.read() as connection:
        return [
            f"“{name}” answered {count:,} of {total:,} test trials, and the others were left out "
            "of its scores."
            for name, count in connection.execute(counts)
            if count < total
        ]
