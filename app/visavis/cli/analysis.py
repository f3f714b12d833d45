"""Analysing trial tables from any source."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from visavis.cli.shared import (
    EXISTING_FILE,
    PATH,
    json_option,
    paradigms_option,
    print_json,
    print_table,
    say,
)
from visavis.errors import Refused

if TYPE_CHECKING:
    from visavis.analysis.curves import Bars
    from visavis.figures.charts import Width
    from visavis.results.catalogue import Results
    from visavis.results.dataset import Who

_IN_JSON = (
    *("observers", "summary", "curves", "thresholds", "consistency", "confusions"),
    *("sensitivity", "sensitivity-summary", "sensitivity-curves", "sensitivity-by-condition"),
    *("sufficiency", "effects", "study-differences", "models"),
)

out_option = click.option(
    "--out", type=PATH, help="Write every figure, caption and table into this folder."
)
who_option = click.option(
    "--who",
    type=click.Choice(["subjects", "everyone", "pilots", "simulated"]),
    help="Whom to analyse in an export. Default: finished subjects, as on the dashboard.",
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
    models: tuple[str, ...],
    width: "Width",
    each_subject: bool,
) -> None:
    """Rates, curves, d′, thresholds and agreement for tables of trials.

    A table needs subject, stimulus and correct; or instead of correct, response and answer.
    """
    from visavis.results.catalogue import Results
    from visavis.results.files import datasets_for_analysis
    from visavis.tabular.rows import heading

    x, by = x and heading(x), tuple(map(heading, by))
    studies = datasets_for_analysis(files, who, say, conditions=[*filter(None, [x]), *by])
    results = Results(studies, bars, each_subject, width=width, x=x, by=by, chosen_models=models)
    if by and not results.dataset.specification.curves:
        raise Refused("--by splits curves, and these data have none without --x.")
    if as_json:
        _print_records(results)
    else:
        _print_tables(results)
    write_results(results, out)


def _print_records(results: "Results") -> None:
    from visavis.results.agreement import every_pair_table

    tables = {name.replace("-", "_"): results.table(name) for name in _IN_JSON}
    tables["agreement"] = every_pair_table(results.dataset, say)
    records = {name: table.records() if table else [] for name, table in tables.items()}
    conclusions = {each.replace("-", "_"): results.conclusion(each) for each in results.claims}
    if on_models := results.models_conclusion():
        conclusions["models"] = on_models
    print_json({"included": results.dataset.included, "conclusions": conclusions} | records)


def _print_tables(results: "Results") -> None:
    dataset = results.dataset
    has_few_pairs = len(dataset.trials.observers) <= 11 or not dataset.has_model
    names = [
        *("summary", "observers", "sensitivity-summary", "sensitivity"),
        *(("curves", "sensitivity-curves") if results.x or results.by else ()),
        *("thresholds", "sufficiency", "effects", "study-differences"),
        *("confusions", "consistency"),
        "agreement-pairs" if has_few_pairs else "agreement-model",
        "models",
    ]
    for table in filter(None, map(results.table, names)):
        print_table(table)
        click.echo(textwrap.fill(table.note, 100) + "\n")
    if on_models := results.models_conclusion():
        click.echo(textwrap.fill(on_models, 100) + "\n")


def write_results(results: "Results", folder: Path | None) -> None:
    if folder:
        say(f"Wrote {len(list(results.write_files(folder)))} files to {folder}.")
