"""Signal detection against the values of metadpy, psyphy and scikit-learn."""

import json

import numpy as np
import pytest

from tests.support.programs import ROOT
from visavis.analysis.detection import d_prime_from_rate, many_choices, two_choices, type2_auc

REFERENCE = json.loads((ROOT / "tests/data/sdt.json").read_text())


def cells(*counts):
    return [np.array([[count]], float) for count in counts]


@pytest.mark.parametrize("case", REFERENCE["yes_no"])
def test_two_choices(case):
    hits, alarms = case["hits"], case["false_alarms"]
    counts = cells(hits, hits + case["misses"], alarms, alarms + case["correct_rejections"])
    for pictures, name in ((1, "d_loglinear"), (2, "d_as_2ifc")):
        d_prime, criterion = two_choices(*counts, pictures=pictures)
        assert d_prime.value.item() == pytest.approx(case[name], abs=1e-12)
        assert criterion.value.item() == pytest.approx(case["c_loglinear"], abs=1e-12)


def test_many_choices():
    for case in REFERENCE["m_afc"]:
        assert d_prime_from_rate(case["p"], case["m"]) == pytest.approx(case["d"], abs=2e-4)
    # (7 + ½)/(9 + 1) is 0.75.
    assert many_choices(*cells(7, 9), 4).value.item() == pytest.approx(1.682178, abs=2e-4)
    assert d_prime_from_rate(1 / 20, 20) == pytest.approx(0, abs=1e-5)


def test_type2_auc_of_each_cell_and_none_without_errors():
    cases = [
        (each["correct_by_confidence"], each["wrong_by_confidence"]) for each in REFERENCE["type2"]
    ]
    cases.insert(1, ([1, 2, 3, 4], [0, 0, 0, 0]))
    cell, is_wrong, rating = np.repeat(
        np.indices((3, 2, 4)).reshape(3, -1), np.ravel(cases), axis=1
    )
    first, never_wrong, last = type2_auc(cell, (3, 1), is_wrong == 0, rating).value.ravel()
    assert [first, last] == pytest.approx([each["auc_sklearn"] for each in REFERENCE["type2"]])
    assert np.isnan(never_wrong)
