"""The Demon's puzzle, asked the same way by the page and the command; and his game."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from visavis.errors import Refused
from visavis.validation import Checked
from visavis_stimuli.bayes.demon import Mode, Solution, project, solve
from visavis_stimuli.bayes.demon_sheet import Draw, angle_paths, draw_and_spin, spin_paths
from visavis_stimuli.bayes.gains import GainName, named_gain
from visavis_stimuli.bayes.inference import Gain

SLANT_STEP_DEG = 3


class Rule(NamedTuple):
    label: str
    meaning: str


RULES = {
    "ml": Rule("Maximum likelihood (ML)", "The angle most apt to give this image."),
    "map": Rule("Maximum a posteriori (MAP)", "The most probable angle, given image and habits."),
    "mean": Rule("Posterior mean", "The average of the angles, weighted by their probability."),
    "best_guess": Rule("Highest expected gain", "The guess that earns most on average."),
    "matching_draw": Rule("Probability matching", "A random pick, in proportion to probability."),
}
"""The decision rules, by the field of `Solution` that holds their answer."""


class DemonTerms(Checked):
    """How the Demon draws and pays, and how the likelihood is reckoned."""

    mode: Mode = "exact"
    prior_mean: float = 90
    prior_sd: float = 30
    gain: GainName = "within"
    tolerance: float = 5
    win: float = 100
    loss: float = -50
    seed: int = 0

    def gain_function(self) -> Gain:
        return named_gain(self.gain, self.tolerance, self.win, self.loss)

    def solved(self, image_deg: float) -> Solution:
        gain = self.gain_function()
        return solve(image_deg, self.mode, self.prior_mean, self.prior_sd, gain, self.seed)


class DemonPuzzle(DemonTerms):
    image_angle: float


class DemonRound(DemonTerms):
    """The seed fixes the Demon's draw, so the server remembers nothing."""

    guess: float | None = Field(None, ge=0, le=180)


class DemonSheet(Checked):
    world_angle: float = Field(gt=0, lt=180)


@contextmanager
def _refusing_bad_values() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Refused(str(error)) from None


def ask_demon(asked: DemonPuzzle) -> Solution:
    with _refusing_bad_values():
        return asked.solved(asked.image_angle)


def play_round(asked: DemonRound) -> dict[str, Any]:
    """The image; and once there is a guess, the truth and what the player and each rule earn."""
    with _refusing_bad_values():
        drawn = draw_and_spin(asked.prior_mean, asked.prior_sd, asked.seed)
        paths = angle_paths("image", drawn.image_deg)
        paid = None
        if asked.guess is not None:
            paths |= angle_paths("world", drawn.world_deg) | angle_paths("guess", asked.guess)
            paid = _pay(asked, asked.guess, drawn)
    return {"seed": asked.seed, "image_deg": drawn.image_deg, "paths": paths, "paid": paid}


def _pay(terms: DemonTerms, guess_deg: float, drawn: Draw) -> dict[str, Any]:
    solved = terms.solved(drawn.image_deg)
    guesses = {"player": guess_deg} | {name: getattr(solved, name) for name in RULES}
    # Guesses are paid as they are shown, so that a student can check the sums.
    guesses_deg = np.round(list(guesses.values()), 1)
    gains = terms.gain_function()(guesses_deg, np.asarray(drawn.world_deg))
    return {
        "world_deg": drawn.world_deg,
        "slant_deg": drawn.slant_deg,
        "guesses_deg": dict(zip(guesses, guesses_deg.tolist(), strict=True)),
        "gains": dict(zip(guesses, gains.tolist(), strict=True)),
    }


def spin_sheet(asked: DemonSheet) -> dict[str, Any]:
    """The pictures of one whole turn, a frame for each step of slant."""
    slants_deg = np.arange(0.0, 360 + SLANT_STEP_DEG, SLANT_STEP_DEG)
    images_deg = project(np.asarray(asked.world_angle), slants_deg)
    frames = [
        {
            "image_deg": image_deg,
            "paths": spin_paths(asked.world_angle, slant_deg)
            | angle_paths("image", image_deg, upside_down=90 < slant_deg < 270),
        }
        for slant_deg, image_deg in zip(slants_deg.tolist(), images_deg.tolist(), strict=True)
    ]
    return {
        "world_deg": asked.world_angle,
        "paths": angle_paths("world", asked.world_angle),
        "frames": frames,
    }


@cache
def compare_with_chapter() -> dict[str, list[str]]:
    """For the chapter's example: its own value of each quantity, then ours, binned and exact."""
    binned, exact = solve(135, "binned"), solve(135, "exact")
    at_95 = [np.interp(95, each.world_deg, each.likelihood) for each in (binned, exact)]
    rows = {"Likelihood of 95°": ["0.005", f"{at_95[0]:.3f}", f"{at_95[1]:.4f} per degree"]}
    for name, printed in {"ml": 135, "map": 125, "mean": 105, "best_guess": "about 125"}.items():
        ours = [f"{getattr(each, name):.4g}°" for each in (binned, exact)]
        rows[RULES[name].label] = [f"{printed}°", *ours]
    return rows
