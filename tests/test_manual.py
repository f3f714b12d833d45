"""The manual is complete, and its examples run."""

import json
import re
import subprocess
import sys
import tomllib

import click
import pytest

from tests.support.browser import finish, log_in
from tests.support.labs import delete_studies_still_building, read_csv
from tests.support.programs import ROOT
from tests.support.server import PASSWORD, VISAVIS, Server, environment
from visavis.cli import main
from visavis.exports.columns import Columns
from visavis.settings import Settings, load_settings
from visavis.studies.definition import Definition, Display, Recruitment, from_toml
from visavis.studies.exclusion import Exclusion, Flag
from visavis.studies.questions import Question
from visavis_stimuli.design import Design
from visavis_stimuli.registry import paradigms

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", read(name), re.DOTALL)


def defined(heading, *pages):
    """Each name in the first column of the tables with that heading, and the cell after it."""
    found = {}
    for page in pages:
        for table in re.findall(
            rf"^\| (?:{heading}).*\n.*\n((?:\|.*\n)+)", read(f"docs/{page}.md"), re.M
        ):
            for row in table.splitlines():
                names, beside = (cell.strip() for cell in row.split("|")[1:3])
                found |= dict.fromkeys(re.findall("`(.*?)`", names), beside)
    return found


def wrong_defaults(stated, fields):
    """Among those stated as one plain number or truth value; the others are sentences."""
    plain = {
        name: json.loads(cell.lower())
        for name, cell in stated.items()
        if re.fullmatch(r"[\d.]+|true|false", cell, re.I)
    }
    assert plain
    return {
        name: (value, fields[name].default)
        for name, value in plain.items()
        if name in fields and fields[name].default not in (value, [value], None)
    }


def test_the_table_of_settings_has_each_with_its_default():
    stated = {name.lower(): cell for name, cell in defined("Setting", "reference").items()}
    assert stated.keys() == Settings.model_fields.keys() - {"data_folder"}
    assert load_settings(ROOT / "no lab", **stated) == load_settings(ROOT / "no lab")


@pytest.mark.parametrize(
    ("page_name", "models"),
    [("studies", [Definition, Recruitment, Display]), ("texts", [Question])],
)
def test_a_table_of_fields_has_each_with_its_default(page_name, models):
    fields = {name: field for model in models for name, field in model.model_fields.items()}
    stated = defined("Field", page_name)
    assert stated.keys() == fields.keys() - {"design", "recruitment", "display"}
    assert wrong_defaults(stated, fields) == {}


def test_the_tables_of_flags_and_rules_have_each():
    assert defined("Flag", "quality").keys() == set(Flag)
    assert defined("Field", "quality").keys() == Exclusion.model_fields.keys()


@pytest.mark.parametrize(
    ("page_name", "names"),
    [
        ("alignments", ["alignments"]),
        ("bayesian-observers", ["light", "viewpoint", "interaction"]),
        ("images", ["images"]),
    ],
)
def test_the_tables_of_a_design_have_each_field_with_its_default(page_name, names):
    designs = [paradigms()[name].design_type.model_fields for name in names]
    fields = {name: field for design in designs for name, field in design.items()}
    own, shared = defined("Field|Design field", page_name), defined("Field", "tasks", "adaptive")
    # `contents` is never in a study file.
    assert own.keys() | shared.keys() == fields.keys() - {"contents"}
    assert wrong_defaults(own, fields) == wrong_defaults(shared, Design.model_fields) == {}


def test_the_tables_of_columns_have_those_of_the_exports():
    conditions = {each.name: "" for paradigm in paradigms().values() for each in paradigm.columns}
    exported = {
        name
        for choices in ((), ("a", "b"))
        for name in Columns(conditions, choices, True, True, True).all
    }
    assert defined("Column", "data").keys() - {"q_NAME", "stimulus_variant"} == exported


def commands_under(command, name="visavis"):
    """The options of each command, by its full name."""
    if not isinstance(command, click.Group):
        options = [each for each in command.params if isinstance(each, click.Option)]
        return {name: {flag for each in options for flag in each.opts + each.secondary_opts}}
    return {
        full_name: options
        for own, each in command.commands.items()
        for full_name, options in commands_under(each, f"{name} {own}").items()
    }


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[\w-]+", text))


def test_the_reference_has_every_option_in_its_commands_row():
    rows = re.findall(r"^\| `visavis.*", read("docs/reference.md"), re.M)
    for name, options in commands_under(main).items():
        (row,) = [row for row in rows if re.search(f"`{name}[ `]", row)]
        assert options - {"--data"} - options_in(row) == set(), name


@pytest.mark.parametrize("page_file", PAGES, ids=lambda path: path.name)
def test_the_commands_and_options_that_a_page_shows_exist(page_file):
    scripts = "".join(examples(page_file, "sh")).replace("\\\n", "")
    shown = re.findall(r"^(?:\S*/)?(visavis [^#\n]*)", scripts, re.M)
    shown += re.findall(r"`(visavis \w[^`]*)`", read(page_file))
    known = commands_under(main)
    for line in shown:
        command = " ".join(line.split()) + " "
        # A sentence may name only a group, such as `visavis admin`.
        meant = [
            name for name in known if command.startswith(f"{name} ") or name.startswith(command)
        ]
        assert meant, line
        assert options_in(line) <= known[meant[0]] | {"--help"}, line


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


@pytest.mark.parametrize("page_name", ["studies", "contours", "texts"])
def test_a_study_file_of_the_manual_can_be_saved(page_name):
    (example,) = examples(f"docs/{page_name}.md", "toml")
    definition = from_toml(example.encode(), "example")
    definition.check_before_saving()
    assert (
        tomllib.loads(example).get("design", {}).items() <= definition.design.model_dump().items()
    )


def test_the_quality_example():
    (example,) = examples("docs/quality.md", "toml")
    definition = from_toml(example.encode(), "example")
    definition.check_before_saving()
    assert definition.design.training_answers_needed == 6


def test_the_readmes_commands(tmp_path, page):
    start, commands = examples("README.md", "sh")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    with Server(tmp_path / "data", command=[ROOT / start.strip()], admin_password="") as server:
        delete_studies_still_building(tmp_path / "data")
        page.goto(re.search(r"http\S+/setup\S+", server.log.read_text())[0])
        page.fill("[name=password]", PASSWORD)
        page.click("button")
        page.wait_for_selector("#studies")
        shell = ["bash", "-e", "-c", commands]
        printed = subprocess.check_output(
            shell, cwd=tmp_path, env=environment(data=tmp_path / "data"), text=True
        )
        page.click("text=Results")
        page.wait_for_url("**/results")  # And for its script, which acts on the choice.
        page.select_option("[name=who]", label="Simulated subjects")
        page.wait_for_selector("#table-observers >> text=simulated012")
    assert "The best chain is significant" in printed
    assert (tmp_path / "results/curves.pdf").exists()


@pytest.mark.long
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
