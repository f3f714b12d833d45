"""Stimuli as files: `trials.csv`, and each trial's image and geometry."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from visavis.lab.building import draw_native
from visavis.lab.definition import Definition
from visavis.lab.exports.columns import Columns, columns_of
from visavis.lab.lab import Lab
from visavis.lab.pictures import stored_pngs
from visavis.lab.stimuli import StoredStimulus, geometry_of, list_stimuli, stimulus_name
from visavis.lab.studies import Study
from visavis.tabular.writing import Cell, csv_lines
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.sequence import make_sequence


def write_stored(lab: Lab, study: Study, folder: Path, simulated: bool) -> None:
    """The very images that were stored for the study."""
    columns = columns_of(lab, study)
    rows: list[list[Cell]] = []
    for each in list_stimuli(lab, study):
        place = (lab, each.sequence_id, each.trial)
        paradigm = None if study.problem else study.paradigm
        _write_stimulus(paradigm, folder, each.name, geometry_of(*place), stored_pngs(*place))
        rows.append(each.cells(columns.conditions))
    _write_csv(folder / "trials.csv", [list(columns.stimulus), *rows])
    (folder / "study.toml").write_bytes(study.definition.to_toml().encode())


def write_fresh(definition: Definition, seed: int, folder: Path) -> Iterator[int]:
    """One new sequence with the model's answers, with no database. Yields 1 for each trial."""
    paradigm, design = definition.implementation, definition.design

    def write(shown: StoredStimulus, geometry: Any) -> None:
        _write_stimulus(
            paradigm, folder, shown.name, geometry, draw_native(paradigm, design, geometry)
        )

    rows: list[list[Cell]] = []
    with ThreadPoolExecutor(2) as pool:
        writes = []
        for at, trial in enumerate(make_sequence(paradigm, design, seed, 1), 1):
            geometry, name = trial.stimulus.geometry, stimulus_name(definition.name, 1, at)
            shown = StoredStimulus(
                name, 0, 1, at, trial.run.phase, trial.run.block, trial.stimulus.conditions
            )
            writes.append(pool.submit(write, shown, geometry))
            answer = trial.model_answer.choice or int(paradigm.score(geometry, trial.model_answer))
            rows.append([*shown.cells(Columns.of(paradigm).conditions), answer, seed])
        for each in writes:
            each.result()
            yield 1
    header = [
        *Columns.of(paradigm).stimulus,
        "model_response" if paradigm.choices else "model_correct",
        "seed",
    ]
    _write_csv(folder / "trials.csv", [header, *rows])


def _write_stimulus(
    paradigm: AnyParadigm | None,
    folder: Path,
    name: str,
    geometry: Any,
    pngs: dict[str, bytes | None],
) -> None:
    for part, png in pngs.items():
        if png:
            (folder / f"{name}{'' if part == 'image' else '-mask'}.png").write_bytes(png)
    if paradigm is None:
        (folder / f"{name}.json").write_bytes(json.dumps(geometry).encode())
        return
    table = paradigm.geometry_table(geometry)
    _write_csv(folder / f"{name}.csv", [list(table), *zip(*table.values(), strict=True)])


def _write_csv(path: Path, rows: list[Any]) -> None:
    path.write_bytes("".join(csv_lines(rows)).encode())
