"""Choosing the axis, the function and chance on the Results page; and the same from an export."""

import re
from html import unescape

import pandas as pd
import pytest

import visavis
from tests.support.labs import add_study, read_csv
from tests.support.materials import add, pngs, table, write
from visavis.exports.formats import export
from visavis.observers.simulating import simulate_subjects
from visavis.results.catalogue import Results
from visavis.review.datasets import load_dataset
from visavis.studies.definition import from_preset

pytestmark = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


def test_a_contour_study_gives_its_threshold_in_degrees_of_turn(lab, admin, tmp_path):
    design = from_preset("field-1993").design.model_dump() | {"training_runs": []}
    study = add_study(lab, design=design | {"turns_deg": [0, 25, 50, 75]})
    sum(simulate_subjects(lab, study, 4, seed=1))
    address = f"/admin/studies/{study.name}"

    def mean(query=""):
        return read_csv(admin.get(f"{address}/tables/thresholds.csv?who=simulated&{query}").data)[0]

    def page(query=""):
        return unescape(admin.get(f"{address}/results?who=simulated&{query}").text)

    assert "Thresholds: Turning angle (deg)" in page()
    assert mean()["direction"] == "falls" and 25 < float(mean()["threshold"]) < 75
    export(lab, study, "csv", tmp_path / "t.csv", simulated=True)
    for query, options in (
        ("", {}),
        ("family=weibull&guess=0.4", {"family": "weibull", "guess": 0.4}),
    ):
        own = visavis.analyze(tmp_path / "t.csv", **options).thresholds.threshold[0]
        assert own == pytest.approx(float(mean(query)["threshold"]))
    assert "The axis of Turning angle (deg) is logarithmic" in page("log=on")

    negative = page("x=target_log10_nfa&family=weibull&log=on")
    assert "has negative numbers. So the axis is linear" in negative
    assert re.search(r"not plotted here: Turning angle \(deg\)\.", negative)
    for query in ("guess=0.9", "guess=half", "guess=nan", "family=probit"):
        assert admin.get(f"{address}/results?{query}").status_code // 100 == 4, query


def test_the_export_of_an_images_study_keeps_its_own_conditions(lab, tmp_path):
    rows = [(f"{at}.png", "ab"[at % 2], at // 4, "xy"[at // 2 % 2], 3) for at in range(12)]
    write(tmp_path / "own", pngs(12) | {"trials.csv": table("image,answer,n,kind,elements", rows)})
    study = add(lab, tmp_path / "own")
    sum(simulate_subjects(lab, study, 4, seed=1))
    export(lab, study, "csv", tmp_path / "t.csv", simulated=True)
    found, page = (
        visavis.analyze(tmp_path / "t.csv"),
        Results([load_dataset(lab, study, "simulated")]),
    )
    assert set(found.curves.against) == {"n", "kind"}
    assert [each.x_label for each in page.figure("curves").panels[:2]] == ["n", "kind"]
    assert found.unused_columns == []
    assert visavis.analyze(pd.read_csv(tmp_path / "t.csv").assign(own=1)).unused_columns == ["own"]
    for name in ("summary", "curves", "agreement-pairs"):
        pd.testing.assert_frame_equal(found.table(name), pd.DataFrame(page.table(name).records()))
