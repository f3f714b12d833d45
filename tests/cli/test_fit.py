import json
import threading

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support.programs import ROOT
from visavis.cli.fitting import fit
from visavis_stimuli.light.model import LightModel

ORIENTATIONS = np.tile(np.arange(0, 360, 15), 10)


def run(*arguments):
    result = CliRunner().invoke(fit, ["light", *map(str, arguments)], catch_exceptions=False)
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def write(path, kappas, contrasts=None):
    """A subject for each κ. One of 0 guesses."""
    rng, lines = np.random.default_rng(0), ["subject,orientation_deg,shading_contrast,response"]
    for at, kappa in enumerate(kappas):
        rate = LightModel().posterior(
            np.array([0.4, kappa, 0.5]), {"orientation_deg": ORIENTATIONS}
        )
        answers = np.where(rng.random(len(rate)) < rate[:, 0], "narrow", "wide")
        contrast = contrasts[at] if contrasts else 0.8
        lines += [f"P{at},{o},{contrast},{a}" for o, a in zip(ORIENTATIONS, answers, strict=True)]
    path.write_text("\n".join(lines))
    return path


def test_two_subjects_with_the_same_answers_keep_the_noise_of_their_trials():
    found = run(ROOT / "tests/data/pooled-interval.csv", "--json")
    (pooled,), own = found["pooled"], found["fits"][0]
    assert pooled["light_bias_deg"] == pytest.approx(18.3, abs=0.1)
    pooled_deg, own_deg = (
        each["light_bias_deg_high"] - each["light_bias_deg_low"] for each in (pooled, own)
    )
    assert pooled_deg > own_deg / 2
    # From 32 trials, a subject's own intervals of these are open, as lapses could hide much.
    assert pooled["light_sd_deg_low"] < 30 < 48 < pooled["light_sd_deg_high"]
    assert pooled["narrow_prior_low"] < 0.42 < 0.7 < pooled["narrow_prior_high"]
    assert pooled["light_bias_deg_spread"] is None


def test_guessers_have_nulls_and_stay_out_of_the_pool(tmp_path):
    alone = run(write(tmp_path / "a.csv", [12, 12, 12]), "--json")
    path = write(tmp_path / "b.csv", [12, 12, 12, 0, 0])
    mixed = run(path, "--json")
    assert mixed["pooled"] == alone["pooled"]
    assert mixed["pooled"][0]["light_sd_deg_subjects"] == 3
    assert "shading_contrast" not in mixed["pooled"][0]
    guesser = mixed["fits"][-1]
    assert [guesser[f"narrow_prior{part}"] for part in ("", "_low", "_high")] == [None] * 3
    assert (guesser["narrow_prior_flag"], guesser["lapse_rate"]) == ("not identifiable", None)
    assert guesser["guessing_p"] > 0.01 > mixed["fits"][0]["guessing_p"]


OWN_PARADIGM = """
from dataclasses import replace
from visavis_stimuli.light import model, paradigm

class Mirrored(model.LightModel):
    def observer(self, orientation_deg, variant):
        return super().observer(-orientation_deg, variant)

presets = [replace(paradigm.PARADIGM.presets[0], name="mirrored", built_in="no")]
PARADIGM = replace(paradigm.PARADIGM, name="mirrored", presets=presets, fitted_model=Mirrored())
"""


def test_new_processes_fit_a_labs_own_paradigm_in_the_subjects_order(tmp_path, monkeypatch):
    (tmp_path / "paradigms").mkdir()
    (tmp_path / "paradigms/mirrored.py").write_text(OWN_PARADIGM)
    path = write(tmp_path / "t.csv", [12] * 15 + [0])
    monkeypatch.setattr(threading, "active_count", lambda: 2)  # No fork then, as on macOS.
    line = ["mirrored", str(path), "--json", "--resamples", "0", "--data", str(tmp_path)]
    *seeing, guesser = json.loads(CliRunner().invoke(fit, line).stdout)["fits"]
    assert [each["light_bias_deg"] for each in seeing] == pytest.approx([-23] * 15, abs=8)
    assert (guesser["subject"], guesser["light_bias_deg"]) == ("P15", None)


def test_subjects_who_saw_different_contrasts_are_pooled_apart(tmp_path):
    found = run(write(tmp_path / "t.csv", [2, 2, 8, 8], [0.2, 0.2, 0.8, 0.8]), "--json")
    assert [each["shading_contrast"] for each in found["pooled"]] == [0.2, 0.8]
    assert [each["light_sd_deg"] for each in found["pooled"]] == pytest.approx([40, 20], abs=5)


def test_no_resamples_leaves_out_the_intervals_and_changes_no_value(tmp_path):
    path = write(tmp_path / "t.csv", [2, 3])
    full, bare = (run(path, "--json", "--resamples", count) for count in (50, 0))
    for kind in ("fits", "pooled"):
        for whole, part in zip(full[kind], bare[kind], strict=True):
            limits = [name for name in whole if name.endswith(("_low", "_high"))]
            assert whole["light_bias_deg_low"] is not None
            assert part == whole | dict.fromkeys(limits)


def test_the_table_says_a_bound_in_words(tmp_path):
    printed = run(write(tmp_path / "t.csv", [300, 0]))
    assert "8.1° or less [0.0, " in printed
    assert "not identifiable" in printed
    assert "on a bound" not in printed
