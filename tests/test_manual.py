"""The manual is complete, and its examples run."""

import re
import subprocess
import sys

import click
import pytest

from tests.support.browser import finish, log_in
from tests.support.labs import read_csv
from tests.support.programs import ROOT
from tests.support.server import PASSWORD, VISAVIS, Server, environment
from visavis.cli import main
from visavis.exports.columns import Columns
from visavis.settings import Settings
from visavis.studies.definition import Definition, Display, Recruitment, from_toml
from visavis.studies.exclusion import Exclusion, Flag
from visavis.studies.questions import Question
from visavis_stimuli.registry import paradigms

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", read(name), re.DOTALL)


def undocumented(names, *pages):
    text = "".join(read(f"docs/{page}.md") for page in pages)
    return [name for name in names if f"`{name}`" not in text]


def test_every_setting_column_and_field_is_documented():
    settings = [name.upper() for name in Settings.model_fields if name != "data_folder"]
    assert undocumented(settings, "reference") == []
    for model in (Definition, Recruitment, Display):
        assert undocumented(model.model_fields.keys() - {"recruitment", "display"}, "studies") == []
    assert undocumented([*Exclusion.model_fields, *Flag], "quality") == []
    for paradigm in paradigms().values():
        conditions = dict.fromkeys(each.name for each in paradigm.columns)
        for choices in ((), ("a", "b")):
            assert undocumented(Columns(conditions, choices, True, True, True).all, "data") == []
        pages = ("tasks", "alignments", "bayesian-observers", "images", "adaptive")
        assert undocumented(paradigm.design_type.model_fields, *pages) == []


def test_every_command_and_option_is_documented():
    def leaves(command, name):
        if not isinstance(command, click.Group):
            return [(name, command)]
        return [
            leaf for own, each in command.commands.items() for leaf in leaves(each, f"{name} {own}")
        ]

    for name, command in leaves(main, "visavis"):
        (row,) = [
            line
            for line in read("docs/reference.md").splitlines()
            if line.startswith("|") and f"`{name}" in line
        ]
        options = {each.opts[0] for each in command.params if isinstance(each, click.Option)}
        assert [option for option in options - {"--data"} if option not in row] == [], name


@pytest.mark.parametrize("page_file", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page_file):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", read(page_file)):
        text = read(page_file.parent / path if path else page_file)
        headings = [
            re.sub(r"\W+", "-", each.lower()) for each in re.findall(r"^#+ (.*)", text, re.M)
        ]
        assert not anchor or anchor in headings, (path, anchor)


def test_the_example_of_texts_and_questions():
    (example,) = examples("docs/texts.md", "toml")
    assert [each.max for each in from_toml(example.encode(), "example").questions] == [None, 7]
    assert undocumented(Question.model_fields, "texts") == []


def test_the_study_file_example():
    (example,) = examples("docs/studies.md", "toml")
    assert from_toml(example.encode(), "example").design.turns_deg == [0, 20, 40]


def test_the_quality_example():
    (example,) = examples("docs/quality.md", "toml")
    definition = from_toml(example.encode(), "example")
    definition.check_before_saving()
    assert definition.design.training_answers_needed == 6


def test_the_readmes_commands(tmp_path, page):
    start, commands = examples("README.md", "sh")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    with Server(tmp_path / "data", command=[ROOT / start.strip()], admin_password="") as server:
        page.goto(re.search(r"http\S+/setup\S+", server.log.read_text())[0])
        page.fill("[name=password]", PASSWORD)
        page.click("button")
        page.wait_for_selector("#studies")
        shell = ["bash", "-e", "-c", commands]
        printed = subprocess.check_output(
            shell, cwd=tmp_path, env=environment(data=tmp_path / "data"), text=True
        )
        page.click("text=Results")
        page.select_option("[name=who]", label="Simulated subjects")
        page.wait_for_selector("#table-observers >> text=simulated012")
    assert "The best chain is significant" in printed
    assert (tmp_path / "results/curves.pdf").exists()


def test_one_file_is_enough_for_a_new_paradigm(tmp_path, page):
    (example, *_) = examples("docs/adding-a-paradigm.md", "python")
    assert len(example.splitlines()) <= 30
    (tmp_path / "data/paradigms").mkdir(parents=True)
    (tmp_path / "data/paradigms/spot.py").write_text(example)
    with Server(tmp_path / "data", built_in_studies=False) as server:
        log_in(page, server.url)
        page.click("text=New study")
        page.click("a:text-is('Spot')")
        page.wait_for_selector("#preview >> text=One of 20 test trials")
        page.click("text=Create the study")
        page.click("text=Open the study")
        page.goto(f"{server.url}/s/spot")
        assert finish(page) == 35
        study = f"{server.url}/admin/studies/spot"
        paths = (
            "results",
            "agreement",
            "subjects",
            "trials/1/5",
            "figures/psychometric.pdf",
            "data/bids",
            "data/report",
        )
        assert [path for path in paths if not page.request.get(f"{study}/{path}").ok] == []
        (tmp_path / "t.csv").write_bytes(page.request.get(f"{study}/data/csv").body())
    assert read_csv((tmp_path / "t.csv").read_bytes())[0]["answer"] in ("left", "right")
    assert b"Thresholds: Contrast" in subprocess.check_output(
        [VISAVIS, "analyze", tmp_path / "t.csv", "--data", tmp_path / "data"]
    )
