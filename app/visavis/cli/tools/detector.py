"""The contour detector, and the check of its false-alarm bound."""

import json
from functools import partial
from pathlib import Path

import click

from visavis.cli.shared import (
    PATH,
    SEED,
    json_option,
    paradigms_option,
    print_json,
    print_table,
    say,
)
from visavis.cli.studies import definition_from
from visavis.errors import Refused
from visavis.progress import collect
from visavis.tools.angles import CONVENTIONS, UNITS, Angles

_ARRAYS_AT_ONCE = 25


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True))
@click.option(
    "--neighbours", type=click.Choice([4, 6]), default=6, help="4 for displays on a square grid."
)
@click.option(
    "--convention",
    type=click.Choice(list(CONVENTIONS)),
    default=Angles.convention,
    help="Of a table's angles. "
    + " ".join(f"{name}: {convention}." for name, convention in CONVENTIONS.items())
    + f" Default: {Angles.convention}.",
)
@click.option(
    "--unit",
    type=click.Choice(UNITS),
    help="Of a table's angles. Default: degrees, or radians in a column named theta_rad.",
)
@click.option("--overlay", type=PATH, help="Write a picture of each result into this folder.")
@json_option
def detect(
    paths: tuple[str, ...],
    neighbours: int,
    convention: str,
    unit: str | None,
    overlay: Path | None,
    as_json: bool,
) -> None:
    """Find contours in images, in tables of x, y and theta_deg, or in folders of them."""
    from visavis.processes import on_all_cores

    files = [file for path in paths for file in _files_in(path)]
    if overlay:
        overlay.mkdir(parents=True, exist_ok=True)
        if len({Path(file).name for file in files}) < len(files):
            raise Refused("Two files have the same name, so their overlays would collide.")
    angles = Angles(convention, unit)
    work = partial(
        _detect_one, neighbours=neighbours, angles=angles, overlay=overlay, as_json=as_json
    )
    failed = False
    with on_all_cores(work, files) as lines:
        for line in lines:
            if isinstance(line, Refused):
                failed = True
                say(f"Error: {line}")
            else:
                click.echo(line)
    if failed:
        raise SystemExit(1)


@click.command()
@click.argument("source", metavar="STUDY")
@click.option("--arrays", type=click.IntRange(2, 1_000_000), default=1000, help="Default: 1000.")
@click.option("--seed", type=SEED, default=0)
@json_option
@paradigms_option
def false_alarms(source: str, arrays: int, seed: int, as_json: bool) -> None:
    """Check that target-free arrays hold fewer than ε chains with NFA < ε (Proposition 1).

    STUDY is an alignments preset or TOML file.
    """
    from visavis.processes import on_all_cores
    from visavis.tools.false_alarms import count_batch, false_alarm_table

    count = partial(count_batch, definition_from(source).design, seed)
    batches = [
        (start, min(_ARRAYS_AT_ONCE, arrays - start)) for start in range(0, arrays, _ARRAYS_AT_ONCE)
    ]
    with on_all_cores(count, batches) as counts:
        table = false_alarm_table(collect("Simulating", counts, len(batches)))
    if as_json:
        print_json({"arrays": arrays, "false_alarms": table.records()})
    else:
        print_table(table)


def _files_in(path: str) -> list[str]:
    from visavis.tools.detection import readable_suffixes

    if not Path(path).is_dir():
        return [path]
    suffixes = readable_suffixes()
    files = sorted(
        str(file)
        for file in Path(path).iterdir()
        # trials.csv is the index that `visavis generate` writes beside its stimuli.
        if file.suffix.lower() in suffixes and file.name != "trials.csv"
    )
    if not files:
        raise Refused(f"{path} holds no image or table.")
    return files


def _detect_one(
    name: str, neighbours: int, angles: Angles, overlay: Path | None, as_json: bool
) -> str | Refused:
    from visavis.tools.detection import detect_in_file

    try:
        with Path(name).open("rb") as file:
            found = detect_in_file(file, name, neighbours, angles)
    except Refused as refusal:
        return refusal
    if overlay:
        (overlay / f"{Path(name).name}.overlay.png").write_bytes(found.overlay_png())
    if as_json:
        return json.dumps(found.as_json())
    return " ".join([f"{name}:", found.verdict, *found.notes])
