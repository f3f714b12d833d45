import json
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from tests.support.labs import column, read_csv
from tests.support.programs import ROOT
from tests.support.server import environment
from visavis.accounts.logins import log_in
from visavis.cli import main
from visavis.cli.data import EXPORT_FORMATS
from visavis.errors import Refused
from visavis.exports.formats import FORMATS
from visavis.opening import open_lab
from visavis.settings import load_settings

ARRAYS = ROOT / "tests/data/detector"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, *more, fails=False, typed=None):
    result = CliRunner().invoke(
        main, [*line.split(), *map(str, more)], input=typed, catch_exceptions=False
    )
    assert (result.exit_code != 0) == fails, result.output
    return result.stderr if fails else result.stdout


def test_generate_then_detect_agree_on_tables_and_images(tmp_path):
    for folder in "ab":
        run(f"generate alignments-100 --seed 5 --out {folder}")
    trials = read_csv((tmp_path / "a/trials.csv").read_bytes())
    assert column(trials, "phase", str) == ["training"] * 15 + ["test"] * 126
    assert all(
        file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
        for file in (tmp_path / "a").iterdir()
    )
    tables = [f"a/{trial['stimulus']}.csv" for trial in trials]
    found = [json.loads(line) for line in run("detect --json", *tables).splitlines()]
    for trial, result in zip(trials, found, strict=True):
        elements = read_csv((tmp_path / result["file"]).read_bytes())
        assert elements[result["pick"]]["on_path"] == trial["model_correct"]
    seen = json.loads(run("detect --json --overlay out", tables[0].replace(".csv", ".png")))
    picks = [each["elements"][each["pick"]] for each in (seen, found[0])]
    assert picks[0] == pytest.approx(picks[1], abs=1)
    assert len(list((tmp_path / "out").glob("*.png"))) == 1


def test_detect_says_what_is_wrong_and_goes_on(tmp_path):
    Image.new("L", (300, 300), 128).save("blank.png")
    assert "No Gabor patches" in run("detect blank.png")
    assert json.loads(run("detect --json blank.png"))["chain"] == []
    for rows, cause in (
        ("1,1,0\n1,1,5\n2,5,0", "duplicates"),
        ("1,1,0", "3"),
        ("1,1,0\n2,two,0\n3,3,0", "line 3"),
    ):
        (tmp_path / "bad.csv").write_text(f"x,y,theta_deg\n{rows}")
        result = CliRunner().invoke(main, ["detect", "bad.csv", str(ARRAYS / "n100-easy.csv")])
        assert (result.exit_code, cause in result.stderr, "-9.21" in result.stdout) == (
            1,
            True,
            True,
        ), result.stderr
    assert len(run("detect --neighbours 4", ARRAYS).splitlines()) == 8


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        (["detect", ARRAYS / "n100-easy.csv"], ["sqlalchemy", "pydantic", "rich", "PIL"]),
        (["study", "preset", "light"], ["scipy.spatial", "scipy.sparse"]),
    ],
)
def test_a_command_loads_only_what_it_uses(command, unused, tmp_path):
    heavy = ["flask", "matplotlib", "pandas", *unused]
    script = (
        "import sys, visavis.cli as cli; cli.main(sys.argv[1:], standalone_mode=False); "
        f"print(set({heavy}) & set(sys.modules))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *command], text=True, env=environment(data=tmp_path)
    )
    assert printed.endswith("set()\n")


def test_false_alarms_stay_below_epsilon():
    rows = json.loads(run("false-alarms alignments-100 --arrays 210 --json"))["false_alarms"]
    assert [row["verdict"] for row in rows if row["epsilon"] >= 1] == ["holds"] * 3
    assert "alignment studies only" in run("false-alarms light", fails=True)


def test_simulate_export_analyze(tmp_path):
    assert "no lab" in run("export alignments-100 --out t.csv --data lab", fails=True)
    run("simulate alignments-100 --subjects 3 --data lab")
    run("export alignments-100 --out t.csv --data lab")
    assert set(column(read_csv((tmp_path / "t.csv").read_bytes()), "observer_kind", str)) == {
        "model"
    }
    run("export alignments-100 --out t.csv --simulated --data lab")
    result = json.loads(run("analyze t.csv --json --out results"))
    assert [each["trials"] for each in result["observers"]] == [126] * 4
    assert (len(result["agreement"]), "3 simulated" in result["included"]) == (6, True)
    assert {"curves.pdf", "agreement.svg", "thresholds.tex"} <= {
        file.name for file in (tmp_path / "results").iterdir()
    }
    assert "Detection rate" in run("analyze t.csv")
    assert tuple(FORMATS) == EXPORT_FORMATS


def test_analyze_needs_only_three_columns(tmp_path):
    (tmp_path / "t.csv").write_text(
        "Pilot data\nSubject;Stimulus;Correct\n"
        "007;a;TRUE\n007;b;FALSE\n\n7;a;TRUE\n7;b;FALSE\n[b];c;TRUE\n"
    )
    result = json.loads(run("analyze t.csv --json --out results"))
    assert [(each["subject"], each["rate"]) for each in result["observers"]] == [
        ("007", 0.5),
        ("7", 0.5),
        ("[b]", 1),
    ]
    assert result["agreement"] == [
        {"a": "007", "b": "7", "n": 2, "k": 2, "p": pytest.approx(0.5), "kappa": 1}
    ]
    assert "[b]" in run("analyze t.csv")


def test_analyze_pairs_repeats_in_order_and_refuses_contradictions(tmp_path):
    (tmp_path / "t.csv").write_text("subject,stimulus,correct\na,s,1\nb,s,1\na,s,0\nb,s,0\nb,s,1\n")
    (pair,) = json.loads(run("analyze t.csv --json"))["agreement"]
    assert (pair["n"], pair["k"]) == (2, 2)
    (tmp_path / "t.csv").write_text("subject,stimulus,correct,jitter_deg\na,s,1,4\nb,s,1,5\n")
    assert "line 3" in run("analyze t.csv", fails=True)


def test_fit_recovers_the_light_of_a_table_from_elsewhere(tmp_path):
    narrow_rate = [
        0.930,
        0.950,
        0.908,
        0.756,
        0.467,
        0.201,
        0.081,
        0.058,
        0.107,
        0.274,
        0.573,
        0.823,
    ]
    rows = [
        f"{subject};{sign * 30 * at};{'Narrow' if repeat < 100 * rate else 'WIDE'}"
        for subject, sign in (("left", 1), ("right", -1))
        for at, rate in enumerate(narrow_rate)
        for repeat in np.arange(100) + 0.5
    ]
    (tmp_path / "t.csv").write_text("\n".join(["Subject;Orientation_deg;Response", *rows]))
    left, right = json.loads(run("fit light t.csv --json --out results"))["fits"]
    assert (left["light_bias_deg"], right["light_bias_deg"], left["light_sd_deg"]) == pytest.approx(
        (25, -25, 40), abs=1
    )
    assert left["light_bias_deg_low"] < 25 < left["light_bias_deg_high"]
    assert (tmp_path / "results/priors.pdf").exists()
    assert "egg or saddle" in run("fit viewpoint t.csv", fails=True)


def test_demon():
    binned = json.loads(run("demon --image-angle 135 --binned --json"))
    assert (binned["ml"], binned["map"], binned["mean"]) == pytest.approx(
        (135, 125, 104.54), abs=0.01
    )
    assert "135.00" in run("demon --image-angle 135")
    assert "image angle" in run("demon --image-angle 200", fails=True)


def test_a_study_as_a_file(tmp_path):
    toml = run("study preset alignments-100").replace('name = "alignments-100"', 'name = "mine"')
    (tmp_path / "s.toml").write_text(toml)
    run("study add s.toml --data lab")
    run("study status mine open --data lab")
    shown = run("study show mine --data lab")
    assert tomllib.loads(shown) == tomllib.loads(toml)
    (tmp_path / "pinned.toml").write_text(shown.replace("# seed", "seed"))
    run("study add pinned.toml --name twin --data lab")
    for name in ("mine", "twin"):
        run(f"export {name} --format stimuli --out {name} --data lab")
    assert len({path.read_bytes() for path in tmp_path.glob("*/*-s1-141.png")}) == 1
    assert "seed" in tomllib.loads(run("study show twin --data lab"))
    (tmp_path / "s.toml").write_text(toml.replace("target_subjects = 0", "target_subjects = 9"))
    run("study update s.toml --data lab")
    assert "target_subjects = 9" in run("study show mine --data lab")
    assert "mine" in run("study list --data lab")
    for old, new, cause in (
        ("elements = 100", "elements = 40", "does not fit"),
        ("elements", "elments", "design.elments"),
        ("[design]", "[design", "line"),
    ):
        (tmp_path / "s.toml").write_text(toml.replace(old, new))
        assert cause in run("study update s.toml --data lab", fails=True)


def test_accounts_backup_and_restore(tmp_path):
    assert "no lab in" in run("admin add Ada --password password --data lab", fails=True)
    (tmp_path / "lab").mkdir()
    run("admin add Ada --data lab", typed="first password\n" * 2)
    assert "already" in run("admin add ada --data lab", typed="other password\n" * 2, fails=True)
    run("admin reset ada --data lab", typed="second password\n" * 2)
    run("backup lab.backup --data lab")
    run("restore lab.backup --data copy")
    lab = open_lab(load_settings(tmp_path / "copy"))
    assert [bool(log_in(lab, "ada", each)) for each in ("first password", "second password")] == [
        False,
        True,
    ]


def test_settings_come_from_defaults_then_the_folder_then_variables(tmp_path, monkeypatch):
    (tmp_path / "config.py").write_text("PORT = 9001\nPROXIES = 2\n")
    monkeypatch.setenv("VISAVIS_PORT", "9002")
    settings = load_settings(tmp_path)
    assert (settings.host, settings.proxies, settings.port) == ("127.0.0.1", 2, 9002)
    for content, cause in (
        ("import os", "only lines like"),
        ("PROT = 1", "prot"),
        ("PROXIES = 'a'", "proxies"),
    ):
        (tmp_path / "config.py").write_text(content)
        with pytest.raises(Refused, match=cause):
            load_settings(tmp_path)
