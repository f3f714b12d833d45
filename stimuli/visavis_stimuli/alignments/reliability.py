"""Are the fitted patches real, and precise enough to judge a contour by?"""

import math

import numpy as np
from scipy.spatial import cKDTree

from visavis_stimuli.alignments.patch_fit import PatchFit, Unreadable, X, Y
from visavis_stimuli.alignments.patch_search import PatchSearch

MAX_TYPICAL_MISFIT = 0.2
# A few objects in a photograph can resemble patches by luck, so fewer than this must fit better.
MANY_PATCHES = 20
# Patches any closer than this could as well be the pieces of one grating.
MIN_TYPICAL_GAP_SIGMAS = 2.9
MISFIT_MARGIN = 0.08
MAX_ERROR_DEG = 2.2
MIN_SIGNAL_TO_NOISE = 8
# Too few to be a chain.
MAX_DOUBTFUL = 2
MIN_WHOLE_SHARE = 0.8
# A contour may well be drawn at this share of the background's contrast.
MAX_UNSEEN = 0.25


def looks_like_patches(fit: PatchFit) -> bool:
    """Noise, photographs and dots give ill-fitting patches, and lines give patches run together."""
    # The share of a patch's energy that tells it from itself turned by a right angle.
    oriented = math.tanh((2 * math.pi * fit.shape.cycles_per_sigma) ** 2 / 2) ** 2
    whole = np.count_nonzero(fit.visible_shares() > MIN_WHOLE_SHARE)
    most_misfit = MAX_TYPICAL_MISFIT * oriented * min(whole / MANY_PATCHES, 1)
    return bool(
        whole >= 3
        and typical_misfit(fit) < most_misfit
        and typical_gap_px(fit) > MIN_TYPICAL_GAP_SIGMAS * fit.shape.sigma_px
    )


def trusted_patches(found: PatchSearch) -> PatchFit:
    """Without what fits far worse than the rest, such as parts of marks, and without specks.

    Patches near the noise have wrong orientations and tell of others that it hides, so more than a
    stray one or two raise Unreadable.
    """
    fit = found.fit.only(found.fit.misfits() < MISFIT_MARGIN + 4 * typical_misfit(found.fit))
    noise_to_signal = found.noise_sd / np.sqrt(fit.energies())
    # The standard error of a least-squares orientation.
    error_deg = np.degrees(noise_to_signal / (math.sqrt(2) * math.pi * fit.shape.cycles_per_sigma))
    is_faint = noise_to_signal > 1 / MIN_SIGNAL_TO_NOISE
    is_whole = fit.visible_shares() > MIN_WHOLE_SHARE
    doubtful = np.count_nonzero(((error_deg > MAX_ERROR_DEG) | is_faint) & is_whole)
    if doubtful > MAX_DOUBTFUL:
        raise Unreadable(
            f"noise leaves the place or orientation of {doubtful:,} of its "
            f"{len(fit.patches):,} patches in doubt, and may hide others. Give a cleaner image"
        )
    if found.lost_in_noise > MAX_UNSEEN:
        raise Unreadable(
            f"noise would hide any patch with under {found.lost_in_noise:.0%} of the contrast of "
            "those that show. Give a cleaner image"
        )
    return fit.only(~is_faint)


def typical_misfit(fit: PatchFit) -> float:
    return max(float(np.median(fit.misfits())), 0)


def typical_gap_px(fit: PatchFit) -> float:
    centres = fit.patches[:, [X, Y]]
    return float(np.median(cKDTree(centres).query(centres, [2])[0]))
