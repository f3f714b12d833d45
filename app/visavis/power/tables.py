"""A power analysis as two tables: what it found so far, and what it assumed."""

from collections.abc import Callable, Sequence

import numpy as np

from visavis.analysis.intervals import Z_95, wilson
from visavis.analysis.term_tests import ALPHA
from visavis.analysis.terms import Coding
from visavis.power.assumptions import LAPSE, Source
from visavis.power.runs import Run
from visavis.power.simulation import Simulation
from visavis.results.headings import Coded, interval_headings
from visavis.results.testing.claim_words import say_coefficients, say_columns
from visavis.tabular.writing import Cell, Heading, Table
from visavis_stimuli.array_types import Floats

_FEWEST_RUNS = 5
"""For a spread or a median."""


def power_table(simulation: Simulation) -> Table:
    assumed = simulation.assumptions
    headings = [
        Heading("subjects", "Subjects", ",d"),
        Heading("sequences", "Sequences", "d"),
        Heading("runs", "Runs", ",d"),
        Heading("power", "Power", ".0%"),
        *interval_headings(".0%"),
        Heading("condition_power", "Own test", ".0%"),
        Heading("effect_half_width", "Effect ±", "#.2g"),
        Heading("threshold_half_width", "Mean threshold ±", "#.2g"),
        Heading("own_half_width", "A subject's ±", "#.2g"),
        Heading("with_threshold", "With a threshold", ".0%"),
    ]
    rows = [
        [*size, len(runs), *_test_cells(runs), *_threshold_cells(runs)]
        for size, runs in simulation.runs.items()
        if runs
    ]
    has_test, has_threshold = bool(assumed.condition), bool(assumed.predictor)
    has_joint = len(simulation.layout.plan.tested) > 1
    is_shown = [*[True] * 3, *[has_test] * 3, has_joint, has_test, *[has_threshold] * 3]
    shown = np.flatnonzero(is_shown).tolist()
    return Table(
        "Power and precision, in simulated studies",
        [headings[at] for at in shown],
        [[row[at] for at in shown] for row in rows],
        " ".join([*_say_test(simulation), *_say_threshold(simulation)]),
    )


def _test_cells(runs: Sequence[Run]) -> list[Cell]:
    power = float(np.mean([run.found_effect for run in runs]))
    low, high = wilson(np.array([power]), np.array([float(len(runs))]))
    own_power = float(np.mean([run.found_condition for run in runs]))
    half_width = _over_runs(np.median, [run.effect_half_width for run in runs])
    return [power, float(low[0]), float(high[0]), own_power, half_width]


def _threshold_cells(runs: Sequence[Run]) -> list[Cell]:
    return [
        _over_runs(lambda each: Z_95 * each.std(ddof=1), [run.mean_threshold for run in runs]),
        _over_runs(np.median, [run.own_half_width for run in runs]),
        _over_runs(np.mean, [run.share_with_threshold for run in runs]),
    ]


def _over_runs(summary: Callable[[Floats], np.floating], values: list[float]) -> float | None:
    known = np.array(values)[np.isfinite(values)]
    return float(summary(known)) if len(known) >= _FEWEST_RUNS else None


def _say_test(simulation: Simulation) -> list[str]:
    wanted, assumed, plan = simulation.specification, simulation.assumptions, simulation.layout.plan
    if not assumed.condition:
        return ["The design varies no other condition, so there is no effect to test."]
    held = f", with {say_columns(wanted, plan.held)} held equal," if plan.held else ""
    test = f"{'joint ' * (len(plan.tested) > 1)}test of {say_columns(wanted, plan.tested)}"
    said = [
        f"Power is the share of studies whose {test}{held} gave p < {ALPHA}, when the true effect "
        f"was {assumed.values['effect']:.3g} log odds {_say_effect_unit(simulation)}. Its interval "
        "is the simulation's own error."
    ]
    if len(plan.tested) > 1:
        said.append(f"Own test is that share for {say_columns(wanted, [assumed.condition])} alone.")
    return [*said, "Effect ± is the median half-width of the effect's 95% interval."]


def _say_threshold(simulation: Simulation) -> list[str]:
    assumed = simulation.assumptions
    if not assumed.predictor:
        return []
    label = say_columns(simulation.specification, [assumed.predictor])
    track = ", on the first track" if simulation.layout.tryout.specification.by else ""
    return [
        f"Thresholds are in {'log₁₀ ' * assumed.is_log}units of {label}{track}. The subjects' mean "
        "threshold varies by Mean threshold ± (1.96 SD) from study to study, with new stimuli; the "
        "Results page's interval is for one set of stimuli, and may be narrower. A subject's ± is "
        "the median half-width of their own 95% interval."
    ]


def _say_effect_unit(simulation: Simulation) -> str:
    assumed = simulation.assumptions
    column = simulation.specification.column(assumed.condition or "")
    said = say_coefficients(column, assumed.coding)[-1]
    return f"{said} and every other level" if len(assumed.coding.levels) > 2 else said


def assumptions_table(simulation: Simulation) -> Table:
    assumed, wanted = simulation.assumptions, simulation.specification
    predictor = assumed.predictor or ""
    per_level = say_coefficients(wanted.column(predictor), Coding(is_per_doubling=assumed.is_log))
    labels: dict[Cell, str] = {
        "effect": f"Effect, in log odds {_say_effect_unit(simulation)}",
        "effect_sd": "SD of that effect between subjects",
        "threshold": f"A typical subject's threshold, in {say_columns(wanted, [predictor])}",
        "slope": f"Slope, in log odds {per_level[0]}",
        "rate": "A typical subject's rate, as a share of the way from chance to 1",
        "subject_sd": "SD between subjects, in log odds",
        "stimulus_sd": "SD between stimuli, in log odds",
        "false_alarms": "False-alarm rate",
        "lapse": "Lapse rate",
    }
    rows: list[list[Cell]] = [
        [name, value, assumed.sources[name].value] for name, value in assumed.values.items()
    ]
    headings = [
        Coded("name", "Assumption", labels=labels),
        Heading("value", "Value", ".3g"),
        Heading("source", "Source"),
    ]
    note = (
        "Answers rise logistically from chance, no other condition has an effect, and nobody is "
        "excluded. Every run has new subjects, spread evenly over its sequences, and new random "
        f"effects of its stimuli (seed {simulation.request.seed}). {assumed.remark}"
    )
    if any(stock.tracks for stock in simulation.layout.stocks.values()):
        note = f"The design's adaptive procedure chooses each subject's trials. {note}"
    rows.append(["lapse", LAPSE, Source.TYPICAL.value])
    return Table("Assumptions", headings, rows, note.strip())
