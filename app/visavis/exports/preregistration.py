"""What a study will do and test, as one HTML file to lodge before anyone takes part."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from visavis import __version__
from visavis.analysis.term_tests import ALPHA
from visavis.analysis.trials import Trials, as_choices
from visavis.errors import Conflict
from visavis.exports.methods import describe_design
from visavis.exports.report import render_document
from visavis.lab import Lab
from visavis.results.dataset import Dataset
from visavis.results.fitting.thresholds import has_functions
from visavis.results.slices import difficulty, fittable_columns
from visavis.results.specification import Specification, stimulus_columns
from visavis.results.testing.claim_words import say_columns, say_method, say_question
from visavis.results.testing.claims import Claim, Plan, plans_of
from visavis.sessions.records import list_sessions
from visavis.studies.pools import search_of
from visavis.studies.records import Study
from visavis.studies.stimuli import list_sequence_trials
from visavis.studies.toml_text import as_toml, design_values
from visavis_stimuli.words import count_of

# Named one by one, since the rest holds completion codes and a platform's token.
_SETTINGS = {"name", "title", "paradigm", "design", "display", "exclusion"}


def write_preregistration(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    """It holds no result, so it is the same with and without simulated subjects."""
    if study.problem:
        raise Conflict(f"{study.name} cannot be pre-registered. {study.problem}")
    definition, dataset = study.definition, _once_all_seen(lab, study)
    specification = dataset.specification
    settings = definition.model_dump(mode="json", include=_SETTINGS, exclude_none=True)
    settings["design"] = design_values(study.design)
    tests = [
        (
            say_question(specification, claim, plan),
            _say_decision(specification, claim, plan, is_first=at == 0),
            say_method(specification, plan),
        )
        for at, (claim, plan) in enumerate(plans_of(dataset).items())
    ]
    x = difficulty(dataset) if has_functions(dataset) else None
    page = render_document(
        "preregistration.html",
        study=study,
        version=__version__,
        made_at=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        so_far=_say_data_so_far(lab, study),
        design=describe_design(lab, study),
        test_trials=study.experiment.test_trials,
        rules=definition.exclusion.describe(study.task),
        misses=specification.say_misses() if study.task.deadline_ms else "",
        tests=tests,
        threshold_of=say_columns(specification, [x]) if x in fittable_columns(dataset) else "",
        settings=as_toml({"seed": study.seed} | settings),
    )
    path.write_bytes(page.encode())


def _once_all_seen(lab: Lab, study: Study) -> Dataset:
    """One imagined subject on every test stimulus, to ask what the Results page will do."""
    shown = [each for each in list_sequence_trials(lab, study) if each.phase == "test"]
    answers = as_choices(study.task.choices, (each.answer for each in shown))
    trials = Trials(
        [""],
        np.zeros(1, np.bool_),
        stimulus_columns([each.name for each in shown], [each.conditions for each in shown]),
        observer=np.zeros(len(shown), np.intp),
        stimulus=np.arange(len(shown)),
        outcome=np.ones(len(shown), np.bool_),
        rt_ms=np.full(len(shown), np.nan),
        response=answers.clip(min=0),
        answer=answers,
    )
    specification = Specification.of(study.paradigm, study.task).with_search(search_of(lab, study))
    return Dataset(study.name, specification, trials, "subjects", "")


def _say_decision(specification: Specification, claim: Claim, plan: Plan, *, is_first: bool) -> str:
    tested = say_columns(specification, plan.tested)
    test = f"the joint test of {tested}" if len(plan.tested) > 1 else f"the test of {tested}"
    meaning = "that the outcome depends on what was tested"
    if claim == Claim.SUFFICIENCY:
        meaning = f"that {say_columns(specification, plan.held)} does not suffice"
    return (
        f"The {'primary' if is_first else 'secondary'} test is {test}. A p below {ALPHA} will be "
        f"taken as evidence {meaning}. A larger p will not be taken as evidence of the opposite. "
        "Each effect will be reported with its 95% interval."
    )


def _say_data_so_far(lab: Lab, study: Study) -> str:
    kinds = [session.kind for session in list_sessions(lab, study)]
    subjects = kinds.count("human") + study.withdrawals
    pilots = f"Pilots ({kinds.count('pilot'):,} so far) and simulated subjects are not analysed."
    if not subjects:
        return f"No subject has started this study. {pilots}"
    return f"Data collection has begun: {count_of(subjects, 'subject')} started. {pilots}"
