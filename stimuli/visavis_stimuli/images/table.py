"""What the columns of a table mean, and what may be wrong with its rows."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from visavis_stimuli import task as tasks
from visavis_stimuli.design import MAX_TRAINING_RUN, MAX_TRIALS
from visavis_stimuli.images.design import (
    DURATION_COLUMNS,
    EVERYONE,
    MAX_DURATION_MS,
    MAX_LABEL_LENGTH,
    MAX_LEVELS,
    Condition,
    ImagesDesign,
    TableContents,
    choice_meant,
    not_a_choice,
)
from visavis_stimuli.materials import (
    FILE_COLUMNS,
    WORD_COLUMNS,
    ImageFile,
    Materials,
    Problem,
    Value,
    hash_of,
)
from visavis_stimuli.paradigm import Conditions
from visavis_stimuli.task import MASK, PICTURE_NAMES, Kind

CIRCLE = ("target_x", "target_y", "target_radius")
RECTANGLE = ("target_x", "target_y", "target_width", "target_height")
CLICK_COLUMNS = ("target_share", "image_left_px", "image_top_px", "image_scale")
"""Conditions that a click's stimuli gain."""
MAX_BLOCKS = 20
_PHASES = {"test": False, "training": True, "train": True, "practice": True}
_SLIP_LIKENESS = 0.8  # That of "cirlce" to "circle". "cat" and "car" have 0.67.
_SLIP_OUTNUMBERED_BY = 8
_USUAL_BLOCK_TRIALS = 100
_USUAL_SAMPLE = 400
_USUAL_TIMED_MS = 200
# What a small laptop has room for above the buttons, and what larger images are scaled to.
_ROOM_PX, _SCALED_ROOM_PX = (1200, 600), (1100, 512)


def level_name(value: Value) -> str:
    return EVERYONE if value is None else str(value)


class StimulusTable:
    def __init__(self, materials: Materials) -> None:
        self.materials = materials
        self.cell = materials.cell
        columns = materials.columns
        self.picture_columns = [name for name in PICTURE_NAMES if name in columns]
        shapes = (shape for shape in (CIRCLE, RECTANGLE) if set(shape) <= columns.keys())
        self.region_columns: tuple[str, ...] = next(shapes, ())
        self.condition_columns = [
            name for name in columns if name not in (*FILE_COLUMNS, *WORD_COLUMNS)
        ]
        self.training = [row for row in materials.rows if self._is_training(row)]
        self.tests = [row for row in materials.rows if not self._is_training(row)]

    def _is_training(self, row: int) -> bool:
        return _PHASES.get((self.cell("phase", row) or "test").casefold(), False)

    @cached_property
    def blocks(self) -> list[list[int]]:
        """The test rows of each. Numbered blocks are in the order of their numbers."""
        blocks: dict[str, list[int]] = {}
        for row in self.tests:
            blocks.setdefault(self.cell("block", row) or "", []).append(row)
        is_numbered = all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", name) for name in blocks)
        return [blocks[name] for name in (sorted(blocks, key=float) if is_numbered else blocks)]

    @cached_property
    def answers(self) -> list[str]:
        """Sorted, so that their order tells nothing of the rows'.

        Cat and cat are one answer, but A and a may well be two.
        """
        spellings: dict[str, list[str]] = {}
        for answer in map(str, filter(None, self.materials.columns.get("answer", ()))):
            spellings.setdefault(answer.casefold() if answer[1:] else answer, []).append(answer)
        commonest = (Counter(each).most_common(1)[0][0] for each in spellings.values())
        return sorted(sorted(commonest), key=_natural_order)

    @cached_property
    def variants(self) -> list[int]:
        """For each row, which of the different rows with its stimulus's name it is."""
        seen: dict[str, dict[tuple[Value, ...], int]] = {}
        telling = (*self.condition_columns, "answer", MASK)
        variants = []
        for row in self.materials.rows:
            own = seen.setdefault(self.cell("stimulus", row), {})
            cells = tuple(self.cell(name, row) for name in telling)
            variants.append(own.setdefault(cells, len(own) + 1))
        return variants

    def conditions(self, row: int) -> Conditions:
        return {name: self.cell(name, row) for name in self.condition_columns}

    def image(self, column: str, row: int) -> ImageFile:
        return self.materials.images[self.cell(column, row)]

    def task_for(self, asked: ImagesDesign) -> Kind:
        if "task" in asked.model_fields_set:
            return asked.task
        answers = {answer.casefold() for answer in self.answers}
        if len(self.picture_columns) > 1:
            return "intervals" if answers & set(tasks.INTERVALS) else "places"
        if self.region_columns and not (answers or asked.choices):
            return "click"
        return (
            "yes/no" if set(self.answers) == set(tasks.YES_NO) and not asked.choices else "labels"
        )


def _natural_order(label: str) -> list[tuple[int, str]]:
    """2 comes before 10."""
    parts = re.split(r"(\d{1,9})", label.casefold())
    return [(int(part), "") if at % 2 else (0, part) for at, part in enumerate(parts)]


# What may be wrong


def problems(asked: ImagesDesign, table: StimulusTable) -> Iterator[Problem]:
    count, columns = len(table.picture_columns), table.materials.columns
    if table.picture_columns != list(PICTURE_NAMES[:count]):
        yield None, f"It has a column {table.picture_columns[-1]}, but not every one before it."
    if not table.tests:
        yield None, "Every row is for training, and none for the test."
    if len(table.blocks) > MAX_BLOCKS:
        yield None, f"It has {len(table.blocks):,} blocks, and the limit is {MAX_BLOCKS}."
    for name in columns.keys() & CLICK_COLUMNS:
        yield None, f"The condition {name} is named like one of our columns. Rename it."
    task = table.task_for(asked)
    if task != "click":
        yield from _answer_problems(asked, table, task)
    for row in table.materials.rows:
        if (phase := table.cell("phase", row)) and phase.casefold() not in _PHASES:
            yield row, f"phase {phase[:40]!r} must be training or test."
        for name in DURATION_COLUMNS:
            if name in columns and not _is_within(table.cell(name, row), 1, MAX_DURATION_MS):
                yield row, f"{name} must be a number of milliseconds from 1 to {MAX_DURATION_MS:,}."
        if task == "click" and table.region_columns:
            yield from _region_problems(table, row)
    if len(table.blocks) > 1:
        yield from ((row, "block is empty.") for row in table.tests if not table.cell("block", row))


def _answer_problems(asked: ImagesDesign, table: StimulusTable, task: Kind) -> Iterator[Problem]:
    if not table.answers:
        return
    choices = {
        "labels": tuple(asked.choices or table.answers),
        "yes/no": tasks.YES_NO,
        "intervals": tasks.INTERVALS,
    }.get(task) or tasks.PLACES.get(len(table.picture_columns), ())
    if task == "labels" and not 2 <= len(choices) <= tasks.MAX_CHOICES:
        said = f"A choice needs 2 to {tasks.MAX_CHOICES} labels, and there are {len(choices):,}"
        yield None, f"{said}: {', '.join(choices)[:200]}."
        return
    if task == "labels" and not asked.choices:
        yield from _misspelt_answers(table)
    for row in table.materials.rows:
        answer = table.cell("answer", row)
        if not answer:
            yield row, "answer is empty, while other rows have one."
        elif len(answer) > MAX_LABEL_LENGTH or re.search(r"[\x00-\x1f]", answer):
            yield row, f"answer must be one line of at most {MAX_LABEL_LENGTH} characters."
        elif choices and choice_meant(answer, task, choices) is None:
            yield row, f"answer {not_a_choice(answer, choices)}."


def _misspelt_answers(table: StimulusTable) -> Iterator[Problem]:
    """A slip would become a button of its own, and mark every subject's right answer wrong."""
    answers = [(table.cell("answer", row) or "").casefold() for row in table.materials.rows]
    counts = Counter(answers)
    common = [answer for answer, count in counts.items() if count >= _SLIP_OUTNUMBERED_BY]
    for row, answer in enumerate(answers):
        if counts[answer] > 1 or any(map(str.isdigit, answer)):
            continue
        for meant in get_close_matches(answer, common, 1, _SLIP_LIKENESS):
            yield (
                row,
                f"answer {answer!r} is in no other row, and looks like a slip for {meant!r}. If it "
                "is a label of its own, list the labels as choices in a study file.",
            )


def _region_problems(table: StimulusTable, row: int) -> Iterator[Problem]:
    for name in table.region_columns[2:]:
        if not _is_within(table.cell(name, row), 0.5, 1e6):
            yield row, f"{name} must be a number of pixels, of 0.5 or more."
    if image := table.materials.images.get(table.cell("image", row)):
        for name, side in (("target_x", image.width), ("target_y", image.height)):
            if not _is_within(table.cell(name, row), 0, side):
                yield row, f"{name} must be a pixel of the image, from 0 to {side}."


def _is_within(value: Value, least: float, most: float) -> bool:
    """One cell with text makes its whole column text, and only that one is at fault."""
    if isinstance(value, str):
        value = float(value) if re.fullmatch(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]+)?", value) else None
    return value is not None and least <= value <= most


# What follows from it


def contents(table: StimulusTable) -> TableContents:
    materials = table.materials
    sizes = {(each.width, each.height) for each in materials.images.values()}
    # The task can be changed later, so these say only what would serve one.
    has_answers = (
        all(materials.columns.get("answer", ())) and len(table.answers) <= tasks.MAX_CHOICES
    )
    region_problems = (each for row in materials.rows for each in _region_problems(table, row))
    return TableContents(
        hash=hash_of(materials.encoded),
        picture_count=len(table.picture_columns),
        file_count=len({each.hash for each in materials.images.values()}),
        answers=table.answers if has_answers else [],
        has_regions=bool(table.region_columns) and not any(region_problems),
        masked_rows=sum(map(bool, materials.columns.get(MASK, ()))),
        has_variants=max(table.variants) > 1,
        has_blocks=len(table.blocks) > 1,
        training_rows=len(table.training),
        test_rows=[len(rows) for rows in table.blocks],
        conditions=[_condition(table, name) for name in table.condition_columns],
        largest_px=(max(width for width, _ in sizes), max(height for _, height in sizes)),
        largest_shares=(
            max(size[0] / max(size) for size in sizes),
            max(size[1] / max(size) for size in sizes),
        ),
        is_one_size=len(sizes) == 1,
    )


def _condition(table: StimulusTable, name: str) -> Condition:
    values = table.materials.columns[name]
    counts = [Counter(level_name(values[row]) for row in rows) for rows in table.blocks]
    levels = sorted({level for each in counts for level in each}, key=_natural_order)
    level_count = len(set(levels) - {EVERYONE})
    factor_levels = levels if level_count <= MAX_LEVELS else []
    return Condition(
        name=name,
        is_numeric=not any(isinstance(value, str) for value in values),
        level_count=level_count,
        test_rows={level: [each[level] for each in counts] for level in factor_levels},
    )


def defaults(asked: ImagesDesign, table: StimulusTable, is_scaled: bool) -> dict[str, Any]:
    """The contents, and each field that suits the table better than its usual default does."""
    known, task = contents(table), table.task_for(asked)
    design = asked.model_copy(update={"contents": known})
    found: dict[str, Any] = {"task": task, "training_runs": _training_runs(design, table)}
    if known.masked_rows:
        found["mask_ms"] = _USUAL_TIMED_MS
    if known.masked_rows or design.timing.mask_ms or task == "intervals":
        found["image_ms"] = _USUAL_TIMED_MS
    trials = design.test_trials
    if trials > MAX_TRIALS and not asked.sample:
        found["sample"] = max(1, _USUAL_SAMPLE // (asked.repeats * len(known.test_rows)))
        trials = _USUAL_SAMPLE
    found["blocks"] = min(MAX_BLOCKS, math.ceil(trials / _USUAL_BLOCK_TRIALS))
    across = known.picture_count if task == "places" else 1
    width, height = known.largest_px
    if is_scaled or across * width > _ROOM_PX[0] or height > _ROOM_PX[1]:
        wide, high = design.model_copy(update={"size_px": 1000}).frame_px
        room = min(_SCALED_ROOM_PX[0] / (across * wide), _SCALED_ROOM_PX[1] / high)
        found["size_px"] = int(1000 * room)
    unasked = {name: value for name, value in found.items() if name not in asked.model_fields_set}
    return unasked | {"contents": known}


def _training_runs(design: ImagesDesign, table: StimulusTable) -> list[int]:
    """Each training row once, as far as five runs go."""
    count = max(len(rows_of(design, table, group, table.training)) for group in design.groups)
    starts = range(0, count, MAX_TRAINING_RUN)[:5]
    return [min(MAX_TRAINING_RUN, count - start) for start in starts]


def rows_of(design: ImagesDesign, table: StimulusTable, group: str, rows: list[int]) -> list[int]:
    """Those that a group of subjects may see."""
    if not design.between:
        return rows
    values = table.materials.columns[design.condition(design.between).name]
    return [row for row in rows if level_name(values[row]) in (group, EVERYONE)]
