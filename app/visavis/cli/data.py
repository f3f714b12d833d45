"""Putting simulated subjects in, and getting data out."""

from pathlib import Path

import click

from visavis.cli.shared import PATH, SEED, built, data_option, follow, lab_in, say, study_in

# Those of `exports.formats`, which `--help` should not have to import.
EXPORT_FORMATS = (
    *("csv", "dictionary", "xlsx", "bids", "psych-ds"),
    *("stimuli", "study", "report", "preregistration"),
)


@click.command()
@click.argument("name", metavar="STUDY")
@click.option("--subjects", type=click.IntRange(1, 100_000), required=True)
@click.option("--seed", type=SEED, help="Default: a fresh one.")
@data_option
def simulate(name: str, subjects: int, seed: int | None, data: Path | None) -> None:
    """Add simulated subjects. They are marked as such, and never pooled with people."""
    from visavis.observers.simulating import simulate_subjects
    from visavis.studies.records import find_study

    lab = lab_in(data)
    study = built(lab, find_study(lab, name))
    follow("Simulating", simulate_subjects(lab, study, subjects, seed), subjects)
    say(
        f"Added {subjects:,} simulated subjects to {name}. On its pages, show “Simulated subjects”."
    )


@click.command()
@click.argument("name", metavar="STUDY")
@click.option(
    "--out", type=PATH, required=True, help="A file; a new folder for bids, psych-ds and stimuli."
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(EXPORT_FORMATS),
    help="Default: by the suffix, else csv.",
)
@click.option("--simulated", is_flag=True, help="Include simulated subjects.")
@data_option
def export(
    name: str, out: Path, format_name: str | None, simulated: bool, data: Path | None
) -> None:
    """Write every stored trial, with unfinished and excluded sessions marked."""
    from visavis.accounts.history import Action, record_reading
    from visavis.exports import formats

    format_name = format_name or {".xlsx": "xlsx", ".html": "report"}.get(out.suffix.lower(), "csv")
    lab, study = study_in(data, name)
    study = built(lab, study)
    formats.export(lab, study, format_name, out, simulated=simulated)
    record_reading(lab, study, Action.DOWNLOADED, f"an export in the format {format_name}")
    say(
        f"Wrote {out}."
        + (" --format dictionary explains its columns." if format_name == "csv" else "")
    )
