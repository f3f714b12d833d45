"""A paradigm for the tests, with every kind of task: a coloured disc in a wide picture."""

from typing import Literal

import numpy as np
from pydantic import Field

from visavis_stimuli import paradigm as base

LABELS = ["=1+1", *(f"kind {at}" for at in range(2, 21))]
WIDTH_PX, HEIGHT_PX = 256, 160


class DiscDesign(base.Design):
    task: Literal["click", "yes/no", "intervals", "places", "labels"] = Field(
        "yes/no", title="Task"
    )
    count: int = Field(2, title="Places or labels")
    image_ms: list[int] = Field([0], title="Durations")
    mask_ms: int = Field(0, title="Mask")
    repeats: int = Field(2, title="Repeats")
    named: bool = Field(False, title="Repeat the very same stimuli")


class Discs(base.Paradigm):
    def task(self, design):
        image_ms = "image_ms" if len(design.image_ms) > 1 else design.image_ms[0]
        timing = base.Timing(100, 100 * bool(image_ms), image_ms, design.mask_ms, 100)
        if design.task == "places":
            return base.places(design.count, timing)
        if design.task == "labels":
            return base.labels(LABELS[: design.count], timing)
        make = {"click": base.click, "yes/no": base.yes_no, "intervals": base.two_intervals}
        return make[design.task](timing)

    def test_conditions(self, design):
        crossed = [{"radius": each, "image_ms": ms} for each in (8, 24) for ms in design.image_ms]
        return crossed * design.repeats

    def make_stimulus(self, design, conditions, rng):
        task, name = self.task(design), None
        if design.named:
            name, rng = f"discs/{conditions['radius']}", np.random.default_rng(conditions["radius"])
        right = int(rng.integers(max(len(task.choices), 1)))
        x, y = rng.uniform(30, 130, 2).tolist()
        disc = {"x": x, "y": y, "radius": conditions["radius"], "red": 255 - right}
        if task.kind in ("intervals", "places"):
            discs = [
                disc | {"radius": disc["radius"] * (at == right)} for at in range(design.count)
            ]
        else:
            discs = [disc | {"radius": 0} if task.kind == "yes/no" and right else disc]
        answer = task.choices[right] if task.choices else None
        return base.Stimulus({"discs": discs}, conditions, answer, name)

    def pictures(self, geometry):
        return geometry["discs"]

    def picture_px(self, design):
        return WIDTH_PX, HEIGHT_PX

    def draw(self, geometry, size_px):
        zoom = size_px / WIDTH_PX
        y, x = (np.indices((round(HEIGHT_PX * zoom), size_px)) + 0.5) / zoom - 0.5
        inside = np.hypot(x - geometry["x"], y - geometry["y"]) < geometry["radius"]
        return np.where(inside[..., None], [geometry["red"], 0, 0], 128).astype(np.uint8)

    def target(self, geometry):
        ring = [geometry[name] for name in ("x", "y", "radius")]
        return base.Layer("Disc", "target", [ring]) if geometry["radius"] else None

    def observers(self, design):
        return {base.MODEL: lambda view: see(view.images, view.choices), "coin": toss}


def see(images, choices):
    """The right answer, from the pixels alone."""
    discs = [np.argwhere(image[..., 1] == 0) for image in images]
    if not choices:
        return tuple(discs[0].mean(axis=0)[::-1])
    if len(images) > 1:
        return choices[np.argmax([len(each) for each in discs])]
    return choices[255 - images[0][(*discs[0][0], 0)] if len(discs[0]) else 1]


def toss(view):
    return dict.fromkeys(view.choices, 1.0) or tuple(view.rng.uniform(0, HEIGHT_PX - 1, 2))


PARADIGM = Discs(name="discs", design_type=DiscDesign)
