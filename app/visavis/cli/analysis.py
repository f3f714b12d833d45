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

if TYPE_CHECKING:
    from visavis.analysis.curves import Bars
    from visavis.figures.charts import Width
    from visavis.results.catalogue import Results
    from visavis.results.dataset import Who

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
@width_option
@each_subject_option
@paradigms_option
def analyze(
    files: tuple[Path, ...],
    as_json: bool,
    out: Path | None,
    who: "Who | None",
    bars: "Bars",
    width: "Width",
    each_subject: bool,
) -> None:
    """Rates, curves, thresholds and agreement for tables with subject, stimulus and correct."""
    from visavis.results.agreement import every_pair_table
    from visavis.results.catalogue import Results
    from visavis.results.files import datasets_for_analysis

    results = Results(datasets_for_analysis(files, who, say), bars, each_subject, width=width)
    if as_json:
        names = ("observers", "summary", "curves", "thresholds", "consistency", "sensitivity")
        tables = {name: results.table(name) for name in names}
        tables["agreement"] = every_pair_table(results.dataset, say)
        records = {name: table.records() if table else [] for name, table in tables.items()}
        print_json({"included": results.dataset.included} | records)
    else:
        pairs = (
            "agreement-pairs"
            if len(results.dataset.trials.observers) <= 11 or not results.dataset.has_model
            else "agreement-model"
        )
        for table in filter(
            None, map(results.table, ("summary", "observers", "thresholds", "consistency", pairs))
        ):
            print_table(table)
            click.echo(textwrap.fill(table.note, 100) + "\n")
    write_results(results, out)


def write_results(results: "Results", folder: Path | None) -> None:
    if folder:
        say(f"Wrote {len(list(results.write_files(folder)))} files to {folder}.")
