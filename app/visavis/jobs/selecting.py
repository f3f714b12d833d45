"""Making a study from a pool's stimuli, and bringing the pool's added models along."""

from collections.abc import Iterator, Sequence

from visavis.jobs.building import build
from visavis.lab import Lab
from visavis.observers.selecting import added_models, copy_model, selected_from
from visavis.review.datasets import load_dataset
from visavis.store import job_queue
from visavis.studies.lifecycle import ADOPTION_JOB, create_study
from visavis.studies.records import Study, all_studies, find_study, locked_unchanged


def create_selected(lab: Lab, pool: Study, models: Sequence[str], name: str, trials: int) -> Study:
    """A draft. Asking twice, as a double click does, makes one."""
    # The models are in every dataset, and that of the pilots is the quickest to read.
    definition = selected_from(lab, pool, load_dataset(lab, pool, "pilots"), models, name, trials)
    if not any(each.definition == definition for each in all_studies(lab)):
        create_study(lab, definition)
    study = find_study(lab, name)
    if added_models(lab, pool):
        with locked_unchanged(lab, study) as connection:
            job_queue.add(connection, study.id, ADOPTION_JOB)
    return study


def adopt_models(lab: Lab, study: Study) -> Iterator[float]:
    """The job. It needs the stimuli, so it helps with the build if that is not done yet."""
    selection = study.design.selection
    assert selection
    if not study.built:
        yield from (share / 2 for share in build(lab, study))
    pool = next((each for each in all_studies(lab) if each.name == selection.pool), None)
    study = find_study(lab, study.name)
    if pool and str(pool.seed) == selection.pool_seed and pool.design == study.design.pool_design:
        names = added_models(lab, pool)
        for done, name in enumerate(names, 1):
            copy_model(lab, pool, study, name)
            yield (1 + done / len(names)) / 2
