"""Fitting a Bayesian observer's priors to a trial table."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from visavis.cli.analysis import (
    each_subject_option,
    out_option,
    who_option,
    width_option,
    write_results,
)
from visavis.cli.shared import (
    EXISTING_FILE,
    data_option,
    json_option,
    print_json,
    print_table,
    say,
)
from visavis.errors import Refused
from visavis.progress import collect

if TYPE_CHECKING:
    from visavis.figures.charts import Width
    from visavis.results.dataset import Who
    from visavis.results.fitting.priors import OwnTrials
    from visavis_stimuli.fitted_model import ObserverFit


@click.command()
@click.argument("paradigm")
@click.argument("file", type=EXISTING_FILE)
@json_option
@out_option
@who_option
@width_option
@each_subject_option
@click.option(
    "--resamples",
    type=click.IntRange(0, 10_000),
    default=1,
    help="0 leaves out the intervals. They need no resampling, so other numbers are all alike.",
)
@data_option
def fit(
    paradigm: str,
    file: Path,
    as_json: bool,
    out: Path | None,
    who: "Who | None",
    width: "Width",
    each_subject: bool,
    resamples: int,
    data: Path | None,
) -> None:
    """Fit the priors of PARADIGM's Bayesian observer to each subject of a table."""
    from visavis.processes import on_all_cores
    from visavis.results.catalogue import Results
    from visavis.results.fitting import priors
    from visavis.results.reading.files import dataset_for_fit
    from visavis_stimuli.registry import paradigms

    fittable = {name: each for name, each in paradigms().items() if each.fitted_model}
    if paradigm not in fittable:
        raise Refused(f"There is no observer named {paradigm!r}. There are: {', '.join(fittable)}.")
    dataset = dataset_for_fit(file, fittable[paradigm], who, say)
    intervals = resamples > 0
    names = dataset.trials.observers
    answers = [priors.OwnTrials.of(dataset, at) for at in range(len(names))]
    with on_all_cores(partial(_fit_one, data, paradigm, intervals), answers, fewest=16) as fits:
        by_observer = dict(zip(names, collect("Fitting", fits, len(names)), strict=True))
    fitted = priors.pool_subjects(dataset, by_observer, intervals)
    if as_json:
        own = priors.numbers_table(dataset, fitted.by_observer).records()
        pooled = priors.numbers_table(dataset, {"pooled": fitted.pooled}).records()
        print_json({"included": dataset.included, "fits": own, "pooled": pooled})
    else:
        print_table(priors.readable_table(dataset, fitted))
    results = Results(
        [dataset], singles=each_subject, fitted=fitted, with_agreement=False, width=width
    )
    write_results(results, out)


def _fit_one(
    data: Path | None, paradigm: str, intervals: bool, answers: "OwnTrials"
) -> list["ObserverFit"]:
    """The paradigm goes by its name, since a new process could not unpickle one of a lab's own."""
    from visavis.settings import find_data_folder
    from visavis_stimuli.registry import paradigms, use_data_folder

    use_data_folder(find_data_folder(data))
    model = paradigms()[paradigm].fitted_model
    assert model, "The command has checked that."
    return answers.fit(model, intervals)
