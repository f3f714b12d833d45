"""A study of the first release stays what it was. The fingerprints were made with its code."""

import json

import pytest

from tests.stimuli.alignments.fingerprints import DESIGNS, fingerprint
from tests.support.models import stimuli_of
from tests.support.programs import ROOT
from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.alignments.paradigm import PARADIGM


@pytest.mark.parametrize("name", DESIGNS)
def test_the_same_seed_gives_the_same_stimuli_pictures_scores_and_texts(name):
    released = json.loads((ROOT / "tests/data/released-alignments.json").read_text())[name]
    design = AlignmentDesign(**DESIGNS[name])
    stimuli = list(stimuli_of(PARADIGM, design, seed=7))
    today = fingerprint(PARADIGM, design, stimuli, PARADIGM.wording(design))
    assert today.pop("pictures") == pytest.approx(released.pop("pictures"), abs=5)
    assert today == released
    assert PARADIGM.version == 1


def test_a_single_number_stays_one_in_the_study_file():
    design = AlignmentDesign(elements=[150], presentation_ms=200)
    assert design == AlignmentDesign(elements=150, presentation_ms=[200])
    assert design.model_dump(include={"elements", "presentation_ms"}) == {
        "elements": 150,
        "presentation_ms": 200,
    }
