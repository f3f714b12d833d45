"""What the commands have in common."""

import json
import sys
import textwrap
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from visavis.progress import follow as follow
from visavis.progress import follow_shares

if TYPE_CHECKING:
    from visavis.lab import Lab
    from visavis.studies.records import Study
    from visavis.tabular.writing import Table

PATH = click.Path(path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SEED = click.IntRange(0, 2**63 - 1)
MAX_ROWS_PRINTED = 60
_COLUMN_GAP = 3


def _find_paradigms(_context: click.Context, _option: object, data: Path | None) -> Path | None:
    from visavis.settings import find_data_folder
    from visavis_stimuli.registry import registry, use_data_folder

    use_data_folder(find_data_folder(data))
    for problem in registry().problems:
        say(problem)
    return data


_data = partial(
    click.option,
    "--data",
    callback=_find_paradigms,
    type=click.Path(file_okay=False, path_type=Path),
    envvar="VISAVIS_DATA",
    help="The data folder. Default: your user data folder.",
)
data_option = _data()
# For a command that needs no database, but may need a paradigm of the lab's own.
paradigms_option = _data(expose_value=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
WHO = click.Choice(["subjects", "everyone", "pilots", "simulated"])


def lab_in(data: Path | None, *, create: bool = True) -> "Lab":
    from visavis.opening import has_lab, open_lab
    from visavis.settings import load_settings

    settings = load_settings(data)
    if create and not has_lab(settings):
        say(f"There was no lab in {settings.data_folder}, so a new one is being made.")
    lab = open_lab(settings, create=create)
    click.get_current_context().call_on_close(lab.close)
    return lab


def study_in(data: Path | None, name: str) -> tuple["Lab", "Study"]:
    from visavis.studies.records import find_study

    lab = lab_in(data, create=False)
    return lab, find_study(lab, name)


def built(lab: "Lab", study: "Study") -> "Study":
    """Builds what is missing of the study first."""
    from visavis.studies.records import find_study

    if not study.built and not study.problem:
        from visavis.jobs.running import prepare_here

        prepare_here(lab, study, follow_shares)
    return find_study(lab, study.name)


def say(message: str) -> None:
    click.echo(message, err=True)


def print_paragraph(text: str) -> None:
    click.echo(textwrap.fill(text, 100) + "\n")


def print_json(content: object) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def _parts_that_fit(
    table: "Table", rows: list[list[str]], line: int
) -> list[dict[int, int | None]]:
    """For each part of a table, its columns with their widths. None leaves a width to rich.

    In a line that is too short, rich would break every number in two.
    """
    widths = [
        min(
            max(map(len, [*heading.label.split(), *(row[at] for row in rows)]), default=1),
            line // 3,
        )
        for at, heading in enumerate(table.headings)
    ]

    def fits(columns: Iterable[int]) -> bool:
        return sum(widths[at] + _COLUMN_GAP for at in columns) < line

    if fits(range(len(widths))):
        return [dict.fromkeys(range(len(widths)))]
    naming = [0, 1] if len({row[0] for row in rows}) < len(rows) else [0]
    parts = [list(naming)]
    for at in range(len(naming), len(widths)):
        if not fits([*parts[-1], at]):
            parts.append(list(naming))
        parts[-1].append(at)
    return [{at: widths[at] for at in part} for part in parts]


def print_table(table: "Table") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable

    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
    )
    console.print(table.title, style="bold")
    rows = [
        [cell if cell.isprintable() else repr(cell) for cell in row]
        for row in table.shown_rows(MAX_ROWS_PRINTED)
    ]
    for part in _parts_that_fit(table, rows, console.width):
        shown = RichTable(box=box.SIMPLE_HEAD)
        for at, width in part.items():
            heading = table.headings[at]
            justify: Literal["left", "right"] = "right" if heading.style else "left"
            shown.add_column(heading.label, justify=justify, overflow="fold", width=width)
        for row in rows:
            shown.add_row(*(row[at] for at in part))
        console.print(shown)
    if len(table.rows) > MAX_ROWS_PRINTED:
        console.print(
            f"… and {len(table.rows) - MAX_ROWS_PRINTED:,} more rows: use --out or --json.\n"
        )
