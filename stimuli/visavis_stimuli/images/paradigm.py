"""The experimenter's own images, in any task."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from visavis_stimuli import paradigm as base
from visavis_stimuli.fitted_model import Columns
from visavis_stimuli.images import drawing, methods
from visavis_stimuli.images import table as tables
from visavis_stimuli.images.design import (
    DURATION_COLUMNS,
    EVERYONE,
    MAX_LEVELS,
    Condition,
    ImagesDesign,
    choice_meant,
)
from visavis_stimuli.images.giveaways import giveaways
from visavis_stimuli.images.sampling import Dealer
from visavis_stimuli.images.table import StimulusTable
from visavis_stimuli.materials import ImageFile, Materials, Problem, TableParadigm
from visavis_stimuli.stimulus import VARIANT
from visavis_stimuli.task import MASK

Geometry = dict[str, Any]
"""`pictures`, each a `Placed` with any `region`; and a `mask` like them, or a `noise_seed`."""

_CURVE_BINS = 6
_CLICK_FEEDBACK = (
    "The outline marks the target in each picture, and the cross marks your click. You found "
    "{found} of {trials}."
)
_VARIANT_COLUMN = base.Column(
    VARIANT, "Variant", "Which of the table's different rows with this stimulus was shown, from 1."
)
_CLICK_COLUMNS = tuple(
    base.Column(name, name.replace("_", " ").capitalize(), description)
    for name, description in zip(
        tables.CLICK_COLUMNS,
        (
            "The share of the image that the target's region covers: a guesser's rate.",
            "Where the image starts in the frame, in whose pixels x is.",
            "Where the image starts in the frame, in whose pixels y is.",
            "Pixels of the frame for each of the image's own.",
        ),
        strict=True,
    )
)


@dataclass(frozen=True, kw_only=True)
class Images(TableParadigm[ImagesDesign, Geometry]):
    design: ImagesDesign = field(default_factory=ImagesDesign, compare=False)
    """That of the study which it is for."""
    _dealers: dict[int, Dealer] = field(default_factory=dict, init=False, compare=False)

    def problems(self, asked: ImagesDesign, materials: Materials) -> Iterator[Problem]:
        return tables.problems(asked, StimulusTable(materials))

    def complete(self, asked: ImagesDesign, materials: Materials, scaled: bool) -> dict[str, Any]:
        return tables.defaults(asked, StimulusTable(materials), scaled)

    def for_study(self, design: ImagesDesign, files: base.Files) -> Self:
        own = super().for_study(design, files)._with_conditions(design.known.conditions)
        added = (_VARIANT_COLUMN,) * design.known.has_variants
        return replace(
            own,
            design=design,
            background_grey=design.background_grey,
            is_scalable=bool(design.size_px),
            has_fixed_blocks=design.known.has_blocks,
            columns=own.columns + added + _CLICK_COLUMNS * (design.task == "click"),
            difficulty_column=design.condition(design.difficulty).name
            if design.difficulty
            else None,
        )

    def for_export(self, conditions: Mapping[str, Sequence[object]]) -> Self:
        added = {each.name: each for each in _CLICK_COLUMNS if each.name in conditions}
        own = self._with_conditions(
            [
                Condition(
                    name=name,
                    is_numeric=not any(isinstance(level, str) for level in levels),
                    level_count=len(levels),
                    test_rows={},
                )
                for name, levels in conditions.items()
                if name not in (VARIANT, *added)
            ]
        )
        return replace(own, columns=(*own.columns, *added.values()))

    def _with_conditions(self, conditions: Sequence[Condition]) -> Self:
        region = (*tables.CIRCLE, *tables.RECTANGLE)
        varied = [each for each in conditions if each.level_count > 1 and each.name not in region]
        factors = [each for each in varied if each.level_count <= MAX_LEVELS]
        return replace(
            self,
            columns=tuple(
                base.Column(each.name, each.name, "A condition in the study's table.")
                for each in conditions
            ),
            condition_columns=tuple(each.name for each in factors),
            curves=tuple(
                base.Curve(each.name, 0 if each in factors else _CURVE_BINS)
                for each in varied
                if each in factors or each.is_numeric
            ),
        )

    @cached_property
    def _table(self) -> StimulusTable:
        return StimulusTable(Materials.decode(self.files(self.design.known.hash)))

    def task(self, design: ImagesDesign) -> base.Task:
        return design.make_task()

    def picture_px(self, design: ImagesDesign) -> tuple[int, int]:
        return design.frame_px

    # The plan. A trial is planned by its row alone.

    def test_conditions(self, design: ImagesDesign) -> list[base.Conditions]:
        return self.plan(design, 0, 1, np.random.default_rng(0))[1]

    def block_sizes(self, design: ImagesDesign) -> list[int]:
        if design.known.has_blocks:
            return [size * design.repeats for size in design.sample_sizes(design.groups[0])]
        return base.even_sizes(design.test_trials, design.blocks)

    def level_count(self, design: ImagesDesign, column: str) -> int:
        condition = design.condition(column)
        if condition.name.casefold() == design.between.casefold():
            return 1
        return len(condition.test_rows.keys() - {EVERYONE}) or condition.level_count

    def plan(
        self, design: ImagesDesign, seed: int, number: int, rng: np.random.Generator
    ) -> tuple[Iterator[base.Conditions], list[base.Conditions]]:
        if seed not in self._dealers:
            self._dealers[seed] = Dealer(design, self._table, seed)
        dealer = self._dealers[seed]
        tests = [{"row": row} for row in dealer.test_rows(number, rng)]
        training = dealer.training_rows(number, rng) if design.training_runs else []
        return ({"row": row} for row in training), tests

    def make_stimulus(
        self, design: ImagesDesign, conditions: base.Conditions, rng: np.random.Generator
    ) -> base.Stimulus[Geometry]:
        table, row = self._table, conditions["row"]
        name, own = table.cell("stimulus", row), table.conditions(row)
        pictures = [self._placed(table.image(column, row)) for column in table.picture_columns]
        geometry: Geometry = {"pictures": pictures}
        if table.cell(MASK, row):
            geometry["mask"] = self._placed(table.image(MASK, row))
        else:
            geometry["noise_seed"] = zlib.crc32(pictures[0]["file"].encode())
        answer = None
        if design.task == "click":
            region = [own[column] for column in table.region_columns]
            own |= _add_region(pictures[0], table.image("image", row), region)
        elif design.known.answers:
            answer = choice_meant(table.cell("answer", row), design.task, self._choices)
        if design.known.has_variants:
            own[VARIANT] = table.variants[row]
        return base.Stimulus(geometry, own, answer, name)

    @cached_property
    def _choices(self) -> tuple[str, ...]:
        return self.design.make_task().choices

    def _placed(self, image: ImageFile) -> Geometry:
        scale = self.design.scale_of(image.width, image.height)
        width, height = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        frame_width, frame_height = self.design.frame_px
        left, top = (frame_width - width) // 2, (frame_height - height) // 2
        return {"file": image.hash, "left": left, "top": top, "width": width, "height": height}

    # Pictures

    def pictures(self, geometry: Geometry) -> Sequence[Geometry]:
        return list(geometry["pictures"])

    def draw(self, geometry: Any, size_px: int) -> base.Picture:
        content = self.files(geometry["file"])
        return drawing.framed(
            content, geometry, self.design.frame_px, size_px, self.background_grey
        )

    def draw_mask(self, geometry: Geometry, size_px: int) -> base.Picture:
        if "mask" in geometry:
            return self.draw(geometry["mask"], size_px)
        return drawing.pink_noise(geometry["noise_seed"], self.design.frame_px, size_px)

    def geometry_table(self, geometry: Geometry) -> dict[str, list[Any]]:
        return {name: [value] for name, value in geometry.items() if name != "region"}

    # Clicks

    def target(self, geometry: Geometry) -> base.Layer | None:
        if not (region := geometry.get("region")):
            return None
        if len(region) == len(tables.CIRCLE):
            return base.Layer("Target", "target", rings=[region])
        x, y, width, height = region
        left, right, top, bottom = x - width / 2, x + width / 2, y - height / 2, y + height / 2
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        sides = [(*corners[at - 1], *corner) for at, corner in enumerate(corners)]
        return base.Layer("Target", "target", lines=sides)

    def score(self, geometry: Geometry, answer: base.Answer) -> bool:
        return bool(_is_inside(geometry["region"], answer.x or 0, answer.y or 0))

    def chance(self, trials: Columns) -> NDArray[np.float64] | None:
        return trials["target_share"].astype(np.float64) if "target_share" in trials else None

    # Words and checks

    def wording(self, design: ImagesDesign) -> Mapping[str, str]:
        if design.task == "click":
            return {"feedback": _CLICK_FEEDBACK}
        if design.task not in ("intervals", "places") or design.known.answers:
            return {}
        return {"instructions": "Choose one of the pictures each time.", "question": "Which one?"}

    def describe(self, design: ImagesDesign) -> str:
        return methods.describe(design)

    def checks(
        self,
        design: ImagesDesign,
        stimuli: Sequence[base.Stimulus[Geometry]],
        rng: np.random.Generator,
    ) -> list[base.Check]:
        """Of the whole table, whichever sequence is asked about."""
        return giveaways(design, self._table, rng)

    def examples(self, design: ImagesDesign) -> Iterator[base.Stimulus[Geometry]]:
        rng = np.random.default_rng(0)
        for row in rng.permutation(self._table.tests).tolist():
            yield self.make_stimulus(design, {"row": row}, rng)


def _add_region(picture: Geometry, image: ImageFile, region: list[float]) -> base.Conditions:
    """Gives the picture its region in the frame's pixels, and returns what the export needs."""
    scale = picture["width"] / image.width
    x, y, *sizes = region
    # Pixel centres are whole numbers, in the image and in the frame.
    picture["region"] = [
        picture["left"] + (x + 0.5) * scale - 0.5,
        picture["top"] + (y + 0.5) * picture["height"] / image.height - 0.5,
        *(size * scale for size in sizes),
    ]
    values = (_share_covered(image, region), picture["left"], picture["top"], round(scale, 6))
    return dict(zip(tables.CLICK_COLUMNS, values, strict=True))


def _share_covered(image: ImageFile, region: list[float], steps: int = 200) -> float:
    """On a grid over the part of the region's box that lies in the image."""
    x, y, *sizes = region
    reaches = (sizes[0], sizes[0]) if len(sizes) == 1 else (sizes[0] / 2, sizes[1] / 2)
    spans = [
        (max(middle - reach, -0.5), min(middle + reach, side - 0.5))
        for middle, reach, side in zip((x, y), reaches, (image.width, image.height), strict=True)
    ]
    xs, ys = (low + (high - low) * (np.arange(steps) + 0.5) / steps for low, high in spans)
    area = math.prod(high - low for low, high in spans) * _is_inside(region, xs, ys[:, None]).mean()
    return round(float(area) / (image.width * image.height), 6)


def _is_inside(region: Sequence[float], x: Any, y: Any) -> Any:
    middle_x, middle_y, *sizes = region
    if len(sizes) == 1:
        return np.hypot(x - middle_x, y - middle_y) <= sizes[0]
    return (abs(x - middle_x) <= sizes[0] / 2) & (abs(y - middle_y) <= sizes[1] / 2)


PARADIGM = Images(
    name="images",
    title="Your own images",
    design_type=ImagesDesign,
    known_conditions=(*DURATION_COLUMNS, *tables.CIRCLE, *tables.RECTANGLE, *tables.CLICK_COLUMNS),
)
