"""The Demon draws an angle on a sheet and spins it. Given its projection, what was the angle?"""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from visavis_stimuli.array_types import Floats
from visavis_stimuli.bayes import inference
from visavis_stimuli.bayes.gains import named_gain
from visavis_stimuli.bayes.inference import Gain

Mode = Literal["exact", "interval", "binned", "simulated"]
MODES: tuple[Mode, ...] = get_args(Mode)

BIN_DEG = 10.0
PLOT_STEP_DEG = 0.5
GUESS_STEP_DEG = 0.05
SMALLEST_DEG = 0.01
MAX_SPINS = 100_000
CHAPTER_GAIN = named_gain()


@dataclass(frozen=True)
class Solution:
    """Angles are in degrees. Each array has one value for each cell of world angles."""

    world_deg: Floats
    """The centres of the cells, which are `step_deg` wide."""
    step_deg: float
    image_low_deg: float
    image_high_deg: float
    """The image angles that count as the one seen."""
    likelihood: Floats
    """The cell's mean: a density per degree of image angle in exact mode, else a probability."""
    prior: Floats
    posterior: Floats
    """Like the prior, the probability of the cell: each sums to 1."""
    expected_gain: Floats
    """Of guessing the cell's centre."""
    ml: float
    map: float
    mean: float
    best_guess: float
    best_gain: float
    matching_draw: float


def solve(
    image_angle_deg: float,
    mode: Mode = "exact",
    prior_mean_deg: float = 90,
    prior_sd_deg: float = 30,
    gain: Gain = CHAPTER_GAIN,
    seed: int = 0,
    spins: int = 1000,
) -> Solution:
    """Likelihood, prior, posterior and every rule's answer.

    "exact" takes the image angle as it is, and the other modes know it only to within 5°.
    "binned" and "simulated" allow only the world angles 5, 15, ..., 175°; "simulated" counts hits
    in `spins` spins of each. The seed also fixes the probability-matching draw.
    """
    _check(image_angle_deg, mode, prior_mean_deg, prior_sd_deg, seed, spins)
    rng = np.random.default_rng(seed)
    continuous = mode in ("exact", "interval")
    step_deg = PLOT_STEP_DEG if continuous else BIN_DEG
    centres = np.arange(step_deg / 2, 180, step_deg)
    margin_deg = 0 if mode == "exact" else BIN_DEG / 2
    low, high = max(image_angle_deg - margin_deg, 0), min(image_angle_deg + margin_deg, 180)

    if continuous:
        world, width = _fine_cells(low, high, prior_mean_deg, prior_sd_deg)
    else:
        world, width = centres, np.full_like(centres, step_deg)
    if mode == "exact":
        likelihood = image_density(image_angle_deg, world)
    elif mode == "simulated":
        likelihood = _hit_rate(low, high, world, spins, rng)
    else:
        likelihood = image_at_most(high, world) - image_at_most(low, world)

    log_prior = np.log(width) + log_prior_density(world, prior_mean_deg, prior_sd_deg)
    with np.errstate(divide="ignore"):
        belief = inference.posterior(np.log(likelihood), log_prior)
    mean = inference.posterior_mean(world, belief)
    if mode == "exact":
        # The density is infinite there under any prior, which no grid of cells can show.
        ml = peak = image_angle_deg
    else:
        ml = float(world[inference.maximum_likelihood(likelihood)])
        peak = float(world[inference.maximum_a_posteriori(belief / width)])

    guesses = centres
    gains = plotted_gains = _expected_gain(guesses, world, belief, gain)
    if continuous:
        rough = float(centres[inference.best_action(centres, gains, mean)])
        nearby = np.round([[rough], [peak], [mean]]) + GUESS_STEP_DEG * np.arange(-20, 21)
        guesses = np.append(np.unique(nearby.round(6).clip(0, 180)), mean)
        gains = _expected_gain(guesses, world, belief, gain)
    best = inference.best_action(guesses, gains, mean)

    cell = (world // step_deg).astype(np.intp)
    return Solution(
        world_deg=centres,
        step_deg=step_deg,
        image_low_deg=low,
        image_high_deg=high,
        likelihood=np.bincount(cell, likelihood * width / step_deg).astype(float),
        prior=np.bincount(cell, inference.normalise(log_prior)).astype(float),
        posterior=np.bincount(cell, belief).astype(float),
        expected_gain=plotted_gains,
        ml=round(float(ml), 5),
        map=round(float(peak), 5),
        mean=mean,
        best_guess=float(guesses[best]),
        best_gain=float(gains[best]),
        matching_draw=float(world[inference.match_probability(belief, rng)]),
    )


def log_prior_density(world_deg: Floats, mean_deg: float, sd_deg: float) -> Floats:
    """Of the Demon's normal prior, up to a constant."""
    return -(((world_deg - mean_deg) / sd_deg) ** 2) / 2


def project(world_deg: Floats, slant_deg: Floats) -> Floats:
    """The image angle, under orthographic projection."""
    foreshortening = np.abs(np.cos(np.radians(slant_deg)))
    return np.asarray(2 * np.degrees(np.arctan2(_half_tangent(world_deg), foreshortening)))


def image_at_most(image_deg: float, world_deg: Floats) -> Floats:
    """The chance that a spin leaves the image angle no larger than this."""
    slant = np.arccos(_foreshortening(image_deg, world_deg))
    return np.asarray(slant / (np.pi / 2))


def image_density(image_deg: float, world_deg: Floats) -> Floats:
    """The density per degree of this image angle. It is zero for world angles that reach it."""
    ratio = _foreshortening(image_deg, world_deg)
    spread = 90 * math.sin(math.radians(image_deg)) * np.sqrt(1 - ratio**2)
    return np.asarray(np.divide(ratio, spread, out=np.zeros_like(ratio), where=ratio < 1))


def _half_tangent(angle_deg: Floats | float) -> Floats:
    return np.asarray(np.tan(np.radians(angle_deg) / 2))


def _foreshortening(image_deg: float, world_deg: Floats) -> Floats:
    """The cosine of the slant that turns each world angle into the image angle; 1 if none does."""
    return _half_tangent(world_deg) / _half_tangent(np.maximum(world_deg, image_deg))


def _hit_rate(
    low_deg: float, high_deg: float, world_deg: Floats, spins: int, rng: np.random.Generator
) -> Floats:
    image_deg = project(world_deg[:, None], rng.uniform(0, 360, (len(world_deg), spins)))
    rate: Floats = ((image_deg > low_deg) & (image_deg <= high_deg)).mean(axis=1)
    if not rate.any():
        raise ValueError(f"None of {spins} spins came near that image angle. Use more spins.")
    return rate


def _fine_cells(
    low_deg: float, high_deg: float, prior_mean_deg: float, prior_sd_deg: float
) -> tuple[Floats, Floats]:
    """A point in each cell, and its width. Cells crowd wherever the posterior can."""
    # A prior beyond the possible angles presses the posterior into a thin layer at their end.
    layer_deg = prior_sd_deg / max(1, (prior_mean_deg - high_deg) / prior_sd_deg)
    crowded = np.linspace(0, 1, 100) ** 2
    every_edge = np.concatenate(
        [
            np.arange(0, 180 + GUESS_STEP_DEG / 2, GUESS_STEP_DEG),
            prior_mean_deg + min(prior_sd_deg, 180) * np.linspace(-6, 6, 121),
            high_deg - min(20 * layer_deg, high_deg) * crowded,
            low_deg + np.array([-1e-6, 0]),  # The likelihood of an interval peaks in a cusp here.
        ]
    )
    edges = np.unique(every_edge.clip(0, 180).round(10))
    # Midpoints in u = √(high − θ) integrate the density's 1/u divergence exactly.
    root = np.sqrt(np.abs(high_deg - edges))
    side = np.sign(edges[:-1] + edges[1:] - 2 * high_deg)
    points = high_deg + side * ((root[:-1] + root[1:]) / 2) ** 2
    return points, np.diff(edges)


def _expected_gain(guesses: Floats, world: Floats, belief: Floats, gain: Gain) -> Floats:
    # In batches, since one table of every guess against every cell would not fit the cache.
    batches = np.array_split(guesses, math.ceil(len(guesses) / 24))
    gains = np.concatenate([inference.expected_gain(part, world, belief, gain) for part in batches])
    if not np.isfinite(gains).all():
        raise ValueError("The gain function must give finite values.")
    return gains


def _check(
    image_deg: float, mode: str, prior_mean_deg: float, prior_sd_deg: float, seed: int, spins: int
) -> None:
    if mode not in MODES:
        raise ValueError(f"The mode must be one of {', '.join(MODES)}, not {mode!r}.")
    if not SMALLEST_DEG <= image_deg <= 180 - SMALLEST_DEG:
        raise ValueError(
            f"The image angle must be from {SMALLEST_DEG} to {180 - SMALLEST_DEG}°, "
            f"not {image_deg:g}."
        )
    check_prior_and_seed(prior_mean_deg, prior_sd_deg, seed)
    if not 1 <= spins <= MAX_SPINS:
        raise ValueError(f"The number of spins must be from 1 to {MAX_SPINS}, not {spins}.")


def check_prior_and_seed(prior_mean_deg: float, prior_sd_deg: float, seed: int) -> None:
    if not 0 <= prior_mean_deg <= 180:
        raise ValueError(f"The prior mean must be from 0 to 180°, not {prior_mean_deg:g}.")
    if not SMALLEST_DEG <= prior_sd_deg < math.inf:
        raise ValueError(
            f"The prior SD must be finite and at least {SMALLEST_DEG}°, not {prior_sd_deg:g}."
        )
    if seed < 0:
        raise ValueError(f"The seed must be 0 or more, not {seed}.")
