"""Stimuli as files: `trials.csv`, and each trial's image and geometry."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from visavis.exports.answer_template import TEMPLATE_NAME, template_of
from visavis.exports.columns import Columns, columns_for, columns_of
from visavis.exports.file_names import file_name
from visavis.jobs.building import draw_native
from visavis.lab import Lab
from visavis.sessions.pictures import stored_pngs
from visavis.studies.definition import Definition
from visavis.studies.records import Study
from visavis.studies.stimuli import (
    SequenceTrial,
    default_name,
    first_showings,
    list_sequence_trials,
    read_stimulus,
)
from visavis.tabular.writing import Cell, csv_lines, guard
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.observer import ask
from visavis_stimuli.paradigm import AnyParadigm, Files, Stimulus, no_files
from visavis_stimuli.task import MASK, PICTURE_NAMES

_STIMULI_AT_ONCE = 16


def write_stored(lab: Lab, study: Study, folder: Path, simulated: bool) -> None:
    """The very images that were stored for the study."""
    columns, shown = columns_of(lab, study), list_sequence_trials(lab, study)
    paradigm = None if study.problem else study.paradigm
    for each in first_showings(shown):
        geometry = read_stimulus(lab, each.stimulus_id).geometry
        pngs = stored_pngs(lab, each.stimulus_id)
        if paradigm and not paradigm.keeps_drawings:
            pngs = draw_native(study.experiment, geometry)
        _write_stimulus(paradigm, folder, each.identity, geometry, pngs)
    rows = [_cells(columns, each) for each in shown]
    _write_csv(folder / "trials.csv", [list(columns.trial), *rows])
    public = replace(study, definition=study.definition.without_secrets())
    (folder / "study.toml").write_bytes(public.to_toml().encode())
    if paradigm:
        (folder / TEMPLATE_NAME).write_bytes(template_of(lab, study))


def write_fresh(
    definition: Definition, seed: int, folder: Path, files: Files = no_files
) -> Iterator[int]:
    """One new sequence with the models' answers, with no database. Yields 1 for each trial."""
    experiment, made = definition.experiment_with(files), []

    def write(identity: tuple[str, int], geometry: Any) -> None:
        pngs = draw_native(experiment, geometry)
        _write_stimulus(experiment.paradigm, folder, identity, geometry, pngs)

    remaining = enumerate(experiment.sequence(seed, 1), 1)
    with ThreadPoolExecutor(2) as pool:
        while some := list(islice(remaining, _STIMULI_AT_ONCE)):
            writes = []
            for trial, (run, stimulus) in some:
                name = stimulus.name or default_name(definition.name, 1, trial)
                place = (0, 1, trial, run.phase, run.block, 0)
                shown = SequenceTrial(*place, name, stimulus.conditions, stimulus.answer)
                writes.append(pool.submit(write, shown.identity, stimulus.geometry))
                answers = _models_answers(experiment, stimulus, (seed, 1, trial))
                made.append((shown, answers))
            for each in writes:
                each.result()
                yield 1
    columns = columns_for(experiment, (name for shown, _ in made for name in shown.conditions))
    rows = [[*_cells(columns, shown), *own.values(), seed] for shown, own in made]
    _write_csv(folder / "trials.csv", [[*columns.trial, *answers, "seed"], *rows])


def _models_answers(
    experiment: Experiment, stimulus: Stimulus[Any], place: tuple[int, int, int]
) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for name, observer in experiment.paradigm.observers(experiment.design).items():
        answer = ask(observer, experiment.view(stimulus, name, place))
        if experiment.task.choices:
            cells[f"{name}_response"] = answer.choice
        if (correct := experiment.is_correct(stimulus, answer)) is not None:
            cells[f"{name}_correct"] = int(correct)
    return cells


def _cells(columns: Columns, shown: SequenceTrial) -> list[Cell]:
    return [shown.sequence, shown.phase, shown.block, shown.trial, *columns.cells_of(shown)]


def _write_stimulus(
    paradigm: AnyParadigm | None,
    folder: Path,
    identity: tuple[str, int],
    geometry: Any,
    pngs: Mapping[str, bytes],
) -> None:
    name, variant = identity

    def path(picture: str, suffix: str) -> Path:
        if picture == MASK and variant > 1:  # Variants share their pictures, but not their masks.
            picture = f"{MASK}-{variant}"
        return folder / file_name(name, picture, suffix)

    for picture, png in pngs.items():
        path(picture, ".png").write_bytes(png)
    if paradigm is None:
        path(PICTURE_NAMES[0], ".json").write_bytes(json.dumps(geometry).encode())
        return
    for picture, own in zip(PICTURE_NAMES, paradigm.pictures(geometry), strict=False):
        table = paradigm.geometry_table(own)
        _write_csv(path(picture, ".csv"), [list(table), *zip(*table.values(), strict=True)])


def _write_csv(path: Path, rows: list[Any]) -> None:
    path.write_bytes("".join(csv_lines(map(guard, row) for row in rows)).encode())
