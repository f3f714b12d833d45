import re

import pytest
from click.testing import CliRunner

from tests.support.programs import ROOT
from visavis.cli import main

SPOT = re.search(r"```python\n(.*?)```", (ROOT / "docs/adding-a-paradigm.md").read_text(), re.S)[1]
OTHER = SPOT.replace('name="spot"', 'name="other"')


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab/paradigms").mkdir(parents=True)
    (tmp_path / "lab/config.py").write_text("BUILT_IN_STUDIES = False")
    (tmp_path / "lab/paradigms/spot.py").write_text(SPOT)
    return lambda command: CliRunner().invoke(main, [*command.split(), "--data", "lab"])


def test_commands_find_a_paradigm_in_the_data_folder(run, tmp_path):
    (tmp_path / "spot.toml").write_text(run("study preset spot").stdout)
    commands = ["generate spot --out made", "study add spot.toml", "simulate spot --subjects 2"]
    assert [run(command).exit_code for command in commands] == [0] * 3
    assert len(list(tmp_path.glob("made/*.png"))) == 35


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def broken(:", "SyntaxError"),
        ("x = 1\nimport not_installed", "'not_installed' (line 2)"),
        ("raise SystemExit", "SystemExit"),
        ("x = 1", "needs PARADIGM"),
        (SPOT, "paradigm named 'spot' already"),
        (OTHER.replace("def task", "def timing"), "abstract method"),
        (OTHER.replace('"left", "right"]', '"left"]'), "2 to 20 labels"),
        (OTHER.replace('"other"', '"My Other"'), "lower-case"),
        (
            OTHER.replace('"other"', '"other", presets=(base.Preset("light", "", base.Design()),)'),
            "preset named 'light' already",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_one_is_reported_by_name_and_harms_nothing_else(run, tmp_path, source, cause):
    (tmp_path / "lab/paradigms/wrong.py").write_text(source)
    for preset in ("spot", "light"):
        result = run(f"study preset {preset}")
        assert f'paradigm = "{preset}"' in result.stdout
        assert "wrong.py was not loaded" in result.stderr and cause in result.stderr
