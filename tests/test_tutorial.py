"""The tutorial runs as it is written, and shows what it says."""

import re
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from tests.support.programs import ROOT
from tests.support.server import VISAVIS, environment


def test_from_a_study_to_a_figure_and_a_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "toml":
            Path("study.toml").write_text(block)
        elif language == "python":
            exec(block, names)
        else:
            script = f'visavis() {{ "{VISAVIS}" "$@"; }}\n{block}'
            subprocess.run(["bash", "-e", "-c", script], env=environment(), check=True)
    plt.close(names["figure"])

    results, rival, curves = names["results"], names["rival"], names["by_length"].curves
    assert results.thresholds.subject[0] == "Mean of simulated subjects"
    assert len(results.thresholds) == 14 and (results.thresholds.slope < 0).all()
    rates = curves.query("measure == 'rate'").groupby("panel")["mean"].mean()
    assert rates["n=9.0"] > rates["n=4.0"] + 0.2
    assert "no reliable evidence" in results.conclusions["sufficiency"]
    assert rival.sufficiency.p[0] < 0.001
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    assert pd.read_csv("results/sufficiency.csv").p[0] == pytest.approx(results.sufficiency.p[0])
