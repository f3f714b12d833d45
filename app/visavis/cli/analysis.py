"""Analysing trial tables from any source."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from visavis.cli.shared import (
    EXISTING_FILE,
    PATH,
    WHO,
    json_option,
    paradigms_option,
    print_json,
    print_paragraph,
    print_table,
    say,
)

if TYPE_CHECKING:
    from visavis.analysis.curves import Bars
    from visavis.analysis.sigmoids import Family
    from visavis.figures.charts import Width
    from visavis.results.catalogue import Results
    from visavis.results.dataset import Who

Pair = tuple[str, str]
_FIRST_IN_JSON = (
    *("observers", "summary", "curves", "thresholds", "slopes", "threshold-differences", "tracks"),
    *("sensitivity", "sensitivity-summary", "sensitivity-curves", "sensitivity-by-condition"),
    "confusions",
)

out_option = click.option(
    "--out", type=PATH, help="Write every figure, caption and table into this folder."
)
who_option = click.option(
    "--who",
    type=WHO,
    help="Whom to analyse in an export. Default: finished subjects, or else whoever it has.",
)
width_option = click.option(
    "--width",
    type=click.Choice(["two-column", "one-column"]),
    default="two-column",
    help="Of the figures: 175 mm or 85 mm.",
)
each_subject_option = click.option(
    "--each-subject", is_flag=True, help="Draw each subject's data and fit too."
)


def _pairs(_context: object, option: click.Parameter, given: tuple[str, ...]) -> list[Pair]:
    parts = [each.partition("=") for each in given]
    for first, sign, rest in parts:
        if not (first.strip() and sign):
            raise click.BadParameter(f"{first + sign + rest!r} must be {option.metavar}.")
    names = [first.strip().lower() for first, _, _ in parts]
    if option.name == "columns" and len(set(names)) < len(names):
        raise click.BadParameter("One of our names is given twice.")
    return [(first.strip(), rest) for first, _, rest in parts]


def _rate(_context: object, _option: object, given: str | None) -> float | None:
    if given is None:
        return None
    top, _, bottom = given.partition("/")
    try:
        return float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        raise click.BadParameter(f"{given!r} must be a rate, such as 0.5 or 1/3.") from None


_pairs_option = partial(click.option, multiple=True, callback=_pairs)


@click.command()
@click.argument("files", metavar="FILE...", type=EXISTING_FILE, nargs=-1, required=True)
@json_option
@out_option
@who_option
@click.option(
    "--bars", type=click.Choice(["nested", "paper"]), default="nested", help="Error bars."
)
@click.option("--x", metavar="COLUMN", help="The condition to plot and fit thresholds against.")
@click.option("--by", metavar="COLUMN", multiple=True, help="A condition to split by. Repeatable.")
@click.option(
    "--add", "added", metavar="COLUMN", multiple=True, help="Test whether it adds to x. Repeatable."
)
@click.option(
    "--log/--linear",
    "log_x",
    default=None,
    help="The scale of x, to plot and fit on. By default, log if its levels are spaced by ratios.",
)
@click.option(
    "--family",
    type=click.Choice(["logistic", "normal", "weibull"], case_sensitive=False),
    default="logistic",
    help="The shape of the psychometric functions. weibull implies --log.",
)
@click.option("--guess", metavar="RATE", callback=_rate, help="Chance, such as 0.5 or 1/3.")
@_pairs_option(
    "--column",
    "columns",
    metavar="OURS=THEIRS",
    help="Take their column as ours, as in rt_s=key_resp.rt. @file is each file's name, and "
    "OURS= passes a column over. Repeatable.",
)
@_pairs_option("--keep", metavar="COLUMN=VALUE", help="Analyse only these rows. Repeatable.")
@_pairs_option(
    "--drop", metavar="COLUMN=VALUE", help="Leave out these rows; no value means empty. Repeatable."
)
@click.option("--one-study", is_flag=True, help="Join the files, even if a subject is in several.")
@click.option(
    "--model", "models", metavar="NAME", multiple=True, help="Analyse only this model. Repeatable."
)
@width_option
@each_subject_option
@paradigms_option
def analyze(
    files: tuple[Path, ...],
    as_json: bool,
    out: Path | None,
    who: "Who | None",
    bars: "Bars",
    x: str | None,
    by: tuple[str, ...],
    added: tuple[str, ...],
    log_x: bool | None,
    family: "Family",
    guess: float | None,
    columns: list[Pair],
    keep: list[Pair],
    drop: list[Pair],
    one_study: bool,
    models: tuple[str, ...],
    width: "Width",
    each_subject: bool,
) -> None:
    """Rates, curves, d′, thresholds and agreement for tables of trials.

    A table needs subject and correct; or instead of correct, response and answer. Agreement also
    needs stimulus.
    """
    from visavis.results.reading.file_layout import Layout
    from visavis.results.reading.file_sources import file_sources
    from visavis.results.request import AnalysisRequest
    from visavis.results.specification import Fitting

    request = AnalysisRequest(
        x=x,
        by=by,
        added=added,
        fitting=Fitting(family, log_x, guess),
        layout=Layout(dict(columns), keep, drop, one_study),
        who=who,
        models=models,
        bars=bars,
        each_subject=each_subject,
    )
    renaming = "--column subject=participant --column correct=key_resp.corr"
    results = replace(request.results(file_sources(files), say, renaming), width=width)
    if as_json:
        _print_records(results)
    else:
        _print_tables(results)
    write_results(results, out)


def _print_records(results: "Results") -> None:
    from visavis.results.comparing.agreement import every_pair_table
    from visavis.results.reading.files import unused_columns
    from visavis.results.testing.claims import Claim

    with results.testing_meanwhile():
        tables = {name: results.table(name) for name in _FIRST_IN_JSON}
    # Before agreement, so that the mixed models' memory is free again by then.
    tables |= {name: results.table(name) for name in (*Claim, "consistency", "models")}
    tables["agreement"] = every_pair_table(results.dataset, say) if results.has_pairs else None
    records = {
        name.replace("-", "_"): each.records() if each else [] for name, each in tables.items()
    }
    about = {
        "included": results.dataset.included,
        "unused_columns": unused_columns(results.studies),
    }
    print_json(about | {"conclusions": results.conclusions()} | records)


def _print_tables(results: "Results") -> None:
    dataset = results.dataset
    has_few_pairs = len(dataset.trials.observers) <= 11 or not dataset.has_model
    names = [
        *("summary", "observers", "sensitivity-summary", "sensitivity"),
        *(("curves", "sensitivity-curves") if results.x or results.by else ()),
        *("thresholds", "slopes", "threshold-differences", "tracks"),
        *("confusions", "consistency"),
        "agreement-pairs" if has_few_pairs else "agreement-model",
        "models",
    ]
    with results.testing_meanwhile():
        _print_each(results, names)
        if on_models := results.models_conclusion():
            print_paragraph(on_models)
    # Last, so that nothing else waits for their mixed models.
    _print_each(results, results.claims)


def _print_each(results: "Results", names: Sequence[str]) -> None:
    for table in filter(None, map(results.table, names)):
        print_table(table)
        print_paragraph(table.note)


def write_results(results: "Results", folder: Path | None) -> None:
    if folder:
        say(f"Wrote {len(list(results.write_files(folder)))} files to {folder}.")
