"""Draws this study's images and writes its table. A study of your own needs no such script."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
SIDES = {"triangle": 3, "square": 4, "hexagon": 6}
SIDE_PX, OUTLINE_PX, DOTS, FINER = 256, 520, 120, 4


def outline(sides: int, visible_percent: int, rng: np.random.Generator) -> Image.Image:
    """Every shape has as many dots, so that luminance does not tell them apart."""
    radius_px = OUTLINE_PX / (2 * sides * np.sin(np.pi / sides))
    corners = radius_px * np.exp(2j * np.pi * (np.arange(sides + 1) / sides + rng.random()))
    shown = rng.choice(DOTS, DOTS * visible_percent // 100, replace=False)
    places = np.interp(shown * sides / DOTS, np.arange(sides + 1), corners) + SIDE_PX / 2 * (1 + 1j)
    image = Image.new("L", (FINER * SIDE_PX, FINER * SIDE_PX), 128)
    for place in FINER * places:
        ImageDraw.Draw(image).circle((place.real, place.imag), 2 * FINER, fill=0)
    return image.reduce(FINER)


rng = np.random.default_rng(1)
rows = ["image,answer,visible_percent,phase"]
(HERE / "images").mkdir(exist_ok=True)
for visible_percent, phase in ((100, "training"), (40, "test"), (20, "test"), (10, "test")):
    for shape, sides in SIDES.items():
        for number in (1,) if phase == "training" else (1, 2):
            path = f"images/{shape}-{visible_percent}-{number}.png"
            outline(sides, visible_percent, rng).save(HERE / path, optimize=True)
            rows.append(f"{path},{shape},{visible_percent},{phase}")
(HERE / "trials.csv").write_text("\n".join(rows) + "\n")
