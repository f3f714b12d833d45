"""An image is read rightly or refused: never given a verdict on part of its elements."""

import io

import numpy as np
import pytest

from tests.stimuli.alignments.displays import PAPER, display
from tests.stimuli.alignments.figures import READABLE, SPOILT, outcome
from tests.support.programs import ROOT
from visavis_stimuli.alignments.images import Unreadable, detect_image


def made(make, seed):
    return make(np.random.default_rng(seed))


@pytest.mark.parametrize("name", READABLE)
def test_labels_apertures_and_contrasts_are_read(name):
    assert [outcome(made(READABLE[name], seed)) for seed in range(2)] == ["right"] * 2


@pytest.mark.parametrize("name", SPOILT)
def test_a_spoilt_display_is_refused_or_read_rightly(name):
    assert {outcome(made(SPOILT[name], seed)) for seed in range(2)} <= {"right", "refused"}


def test_leftovers_that_fill_the_display_do_not_pass_for_noise():
    assert outcome(made(SPOILT["two frequencies, mixed"], 1020)) == "refused"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (SPOILT["contour of another frequency"], "one size and frequency"),
        (SPOILT["contour of bars"], "elements of another kind"),
        (SPOILT["two panels"], "several panels"),
        (display(noise=40, **PAPER), "noise"),
    ],
)
def test_a_refusal_says_why(make, cause):
    with pytest.raises(Unreadable, match=f"could not be read reliably: .*{cause}"):
        detect_image(io.BytesIO(made(make, 0).file))


@pytest.mark.parametrize(
    ("name", "elements", "chain", "log10_nfa", "marks"),
    [
        ("panel-labelled", 143, 8, -14.2, 1),
        ("aperture", 90, 10, -13.6, 0),
        ("faint-contour", 165, 10, -13.2, 0),
        ("mixed-contrasts", 165, 10, -13.2, 0),
    ],
)
def test_stored_displays(name, elements, chain, log10_nfa, marks):
    seen = detect_image(ROOT / f"tests/data/displays/{name}.png")
    assert (len(seen.xy), len(seen.best.chain), seen.marks) == (elements, chain, marks)
    assert seen.best.log10_nfa == pytest.approx(log10_nfa, abs=0.1)
