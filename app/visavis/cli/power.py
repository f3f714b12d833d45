"""Planning a study's size."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from visavis.cli.shared import (
    EXISTING_FILE,
    WHO,
    follow,
    json_option,
    paradigms_option,
    print_json,
    print_paragraph,
    print_table,
    say,
)
from visavis.cli.studies import draft_from

if TYPE_CHECKING:
    from visavis.power.simulation import Simulation
    from visavis.results.dataset import Dataset, Who

_ROUGH_AFTER_S, _ROUGH_RUNS = 12, 5


@click.command()
@click.argument("source", metavar="STUDY")
@click.option("--subjects", metavar="N,N,...", help="Numbers of subjects. Default: 6,12,24.")
@click.option("--sequences", metavar="N,N,...", help="Numbers of sequences. Default: the design's.")
@click.option("--condition", metavar="COLUMN", help="The one with the effect. Default: the first.")
@click.option("--effect", type=float, help="In log odds. Default: 1 from lowest level to highest.")
@click.option("--effect-sd", type=float, help="Of the effect, between subjects.")
@click.option("--x", metavar="COLUMN", help="The threshold's column. Default: the design's.")
@click.option("--threshold", type=float, help="A typical subject's.")
@click.option("--slope", type=float, help="In log odds per unit, or per doubling, of that column.")
@click.option("--rate", type=float, help="With no threshold: the way from chance (0) to 1.")
@click.option("--subject-sd", type=float, help="In log odds.")
@click.option("--stimulus-sd", type=float, help="In log odds.")
@click.option("--pilot", type=EXISTING_FILE, help="A table of trials to take assumptions from.")
@click.option(
    "--who",
    type=WHO,
    help="Whom to take from that table, as for analyze.",
)
@click.option("--runs", type=int, help="Simulated studies of each size. Default: 200.")
@click.option("--seed", type=int, help="Of the simulation. Default: 0.")
@json_option
@paradigms_option
def power(source: str, pilot: Path | None, who: "Who | None", as_json: bool, **asked: Any) -> None:
    """Power and threshold precision by simulation. STUDY is a preset, a TOML file or a zip."""
    rough_at = time.monotonic() + _ROUGH_AFTER_S
    from visavis.power.request import PowerRequest
    from visavis.power.simulation import Simulation
    from visavis.power.tables import assumptions_table, power_table
    from visavis.validation import check

    request = check(
        PowerRequest, {name: value for name, value in asked.items() if value is not None}
    )
    pilots = _read_pilots(pilot, who, request.x) if pilot else None
    with draft_from(source) as draft:
        name = draft.definition.name
        simulation = Simulation(draft.definition.experiment_with(draft.spool.read), request, pilots)
    follow("Simulating", _with_rough_answer(simulation, rough_at), simulation.total)
    found, assumed = power_table(simulation), assumptions_table(simulation)
    if as_json:
        columns = {
            each: getattr(simulation.assumptions, each) for each in ("predictor", "condition")
        }
        tables = {"power": found.records(), "assumptions": assumed.records()}
        print_json({"study": name, **columns, **tables, "note": f"{found.note} {assumed.note}"})
        return
    for table in (assumed, found):
        print_table(table)
        print_paragraph(table.note)


def _read_pilots(file: Path, who: "Who | None", x: str | None) -> "Dataset":
    from visavis.results.dataset import pooled
    from visavis.results.reading.files import datasets_for_analysis

    return pooled(*datasets_for_analysis([file], who, say, conditions=[x] if x else []))


def _with_rough_answer(simulation: "Simulation", rough_at: float) -> Iterator[int]:
    from visavis.power.tables import power_table

    is_said = False
    for step in simulation.go_on():
        has_enough = simulation.done >= _ROUGH_RUNS * len(simulation.runs)
        if has_enough and not is_said and time.monotonic() > rough_at:
            is_said, table = True, power_table(simulation)
            say("A first, rough answer:")
            for row in table.shown_rows():
                cells = zip(table.headings, row, strict=True)
                say("  " + ", ".join(f"{heading.label} {cell}" for heading, cell in cells if cell))
        yield step
