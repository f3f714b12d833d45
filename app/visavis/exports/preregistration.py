"""What a study will do and test, as one HTML file to lodge before anyone takes part."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import tomli_w

from visavis import __version__
from visavis.analysis.term_tests import ALPHA
from visavis.analysis.trials import is_known
from visavis.errors import Conflict
from visavis.exports.report import render_document
from visavis.lab import Lab
from visavis.results.claim_words import say_columns, say_method, say_question
from visavis.results.claims import Claim, Plan, plan_tests
from visavis.results.dataset import count_of
from visavis.results.specification import Specification, stimulus_columns
from visavis.sessions.records import list_sessions
from visavis.studies.lifecycle import Study
from visavis.studies.stimuli import list_sequence_trials

# Named one by one, since the rest holds completion codes and a platform's token.
_SETTINGS = {"name", "title", "paradigm", "design", "display", "exclusion"}


def write_preregistration(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    """It holds no result, so it is the same with and without simulated subjects."""
    if study.problem:
        raise Conflict(f"{study.name} cannot be pre-registered. {study.problem}")
    definition, specification = study.definition, Specification.of(study.paradigm, study.task)
    settings = definition.model_dump(mode="json", include=_SETTINGS, exclude_none=True)
    settings["design"].pop("contents", None)
    tests = [
        (
            say_question(specification, claim, plan),
            _say_decision(specification, claim, plan, is_first=at == 0),
            say_method(specification, plan),
        )
        for at, (claim, plan) in enumerate(_planned_tests(lab, study, specification).items())
    ]
    curve = specification.threshold_curve
    page = render_document(
        "preregistration.html",
        study=study,
        version=__version__,
        made_at=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        so_far=_say_data_so_far(lab, study),
        stimuli=study.paradigm.describe(study.design),
        test_trials=sum(run.trials for run in study.experiment.runs if run.phase == "test"),
        rules=definition.exclusion.describe(study.task),
        misses=specification.say_misses() if study.task.deadline_ms else "",
        tests=tests,
        threshold_of=say_columns(specification, [curve.column]) if curve else "",
        settings=tomli_w.dumps({"seed": study.seed} | settings),
    )
    path.write_bytes(page.encode())


def _planned_tests(lab: Lab, study: Study, specification: Specification) -> dict[Claim, Plan]:
    """Those that the Results page will make, once every test stimulus has been seen."""
    shown = [
        each
        for each in list_sequence_trials(lab, study)
        if each.phase == "test" and not (specification.is_yes_no and each.answer == "no")
    ]
    columns = stimulus_columns([each.name for each in shown], [each.conditions for each in shown])
    varying = {
        name: values
        for name, values in columns.items()
        if is_known(values).all() and len(np.unique(values)) > 1
    }
    return plan_tests(specification, varying)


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
