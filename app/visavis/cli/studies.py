"""Studies as TOML files, and their stimuli without a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from visavis.cli.shared import (
    PATH,
    SEED,
    built,
    data_option,
    follow,
    lab_in,
    paradigms_option,
    print_table,
    say,
    study_in,
)
from visavis.progress import follow_shares

if TYPE_CHECKING:
    from visavis.imports.drafts import Draft
    from visavis.studies.definition import Definition

EXISTING_PATH = click.Path(exists=True, path_type=Path)


def definition_from(source: str) -> "Definition":
    """A preset's name, or a study file that needs no other."""
    from visavis.studies.definition import from_preset, from_toml
    from visavis.studies.toml_text import MAX_FILE_BYTES

    if not _is_a_path(source):
        return from_preset(source)
    with Path(source).open("rb") as file:
        return from_toml(file.read(MAX_FILE_BYTES + 1), source)


def _is_a_path(source: str) -> bool:
    """A folder that is named after a preset is likely its earlier output."""
    from visavis_stimuli.registry import presets

    path = Path(source)
    is_folder = path.is_dir() and source not in presets()
    return is_folder or path.is_file() or path.suffix.lower() in (".toml", ".zip")


@contextmanager
def draft_from(source: str) -> Iterator["Draft"]:
    """A preset's name, or a study file, a zip or a folder."""
    from visavis.imports.drafts import Draft, Reader

    if _is_a_path(source):
        with Reader(follow=follow).read(Path(source), source) as draft:
            yield draft
    else:
        yield Draft(definition_from(source))


@click.group()
def study() -> None:
    """List, read and write studies."""


@study.command("list")
@data_option
def list_studies(data: Path | None) -> None:
    """List the lab's studies with their progress."""
    from visavis.sessions.progress import progress_of
    from visavis.studies.records import all_studies
    from visavis.tabular.writing import Heading, Table

    lab = lab_in(data, create=False)
    every = [progress_of(lab, each) for each in all_studies(lab)]
    rows = [(each.study.name, each.state, each.finished, each.under_way) for each in every]
    headings = [
        Heading("study", "Study"),
        Heading("state", "State"),
        Heading("finished", "Finished", "d"),
        Heading("under_way", "Under way", "d"),
    ]
    print_table(Table("Studies", headings, rows))
    for each in every:
        if each.study.problem:
            say(f"{each.study.name} is unavailable, but can be exported. {each.study.problem}")


@study.command()
@click.argument("name")
@paradigms_option
def preset(name: str) -> None:
    """Print a preset as TOML, to start a study from."""
    from visavis.studies.definition import from_preset

    click.echo(from_preset(name).to_toml().encode(), nl=False)


@study.command()
@click.argument("name")
@data_option
def show(name: str, data: Path | None) -> None:
    """Print one of the lab's studies as TOML."""

    _, found = study_in(data, name)
    click.echo(found.to_toml().encode(), nl=False)


@study.command()
@click.argument("file", type=EXISTING_PATH)
@click.option("--name", help="Instead of the file's own, to put it beside its original.")
@data_option
def add(file: Path, name: str | None, data: Path | None) -> None:
    """Create a draft study from FILE: a study file in TOML, or a zip, folder or table of images."""
    from visavis.imports.drafts import Reader
    from visavis.imports.storing import materials_stored, warnings_of
    from visavis.jobs.sizing import check_room
    from visavis.studies.lifecycle import create_study
    from visavis.studies.records import find_study

    lab = lab_in(data)
    reader = Reader(lab, name, follow=follow, must_be_new=True, on_reuse=say)
    with reader.read(file, str(file)) as draft, materials_stored(lab, draft, follow):
        definition = draft.definition
        say(str(check_room(lab, definition)))
        create_study(lab, definition)
    built(lab, find_study(lab, definition.name))
    for warning in warnings_of(lab, definition):
        say(f"Warning: {warning}")
    click.echo(
        f"{definition.name} is a draft. Open it with: visavis study status {definition.name} open"
    )


@study.command()
@click.argument("file", type=EXISTING_PATH)
@click.option("--discard-pilots", is_flag=True, help="Allow a new design to delete pilot sessions.")
@data_option
def update(file: Path, discard_pilots: bool, data: Path | None) -> None:
    """Change the study that a TOML FILE names."""
    from visavis.imports.drafts import Reader
    from visavis.imports.storing import materials_stored
    from visavis.jobs.running import prepare_here, work_off
    from visavis.jobs.sizing import check_room
    from visavis.studies.lifecycle import needs_new_stimuli, update_study
    from visavis.studies.records import find_study

    lab = lab_in(data, create=False)
    reader = Reader(lab, follow=follow, on_reuse=say)
    with reader.read(file, str(file)) as draft, materials_stored(lab, draft, follow):
        definition = draft.definition
        stored = find_study(lab, definition.name)
        if needs_new_stimuli(stored, definition):
            say(str(check_room(lab, definition)))
        update_study(lab, stored, definition, discard_pilots=discard_pilots)
    work_off(lab, "clear")
    prepare_here(lab, find_study(lab, definition.name), follow_shares)
    click.echo(f"Updated {definition.name}.")


@study.command()
@click.argument("name")
@click.argument("new", type=click.Choice(["open", "closed"]))
@data_option
def status(name: str, new: Literal["open", "closed"], data: Path | None) -> None:
    """Open or close a study."""
    from visavis.studies.lifecycle import set_status

    set_status(*study_in(data, name), new)
    click.echo(f"{name} is {new}.")


@click.command()
@click.argument("source", metavar="STUDY")
@click.option("--out", type=PATH, required=True, help="A new or empty folder.")
@click.option(
    "--seed", type=SEED, help="Default: the file's or a fresh one, recorded in trials.csv."
)
@paradigms_option
def generate(source: str, out: Path, seed: int | None) -> None:
    """Write one sequence as images and tables. STUDY is a preset, a TOML file or a zip."""
    from visavis.exports.stimulus_files import write_fresh
    from visavis.files import whole_or_nothing
    from visavis.studies.lifecycle import new_seed

    with draft_from(source) as draft, whole_or_nothing(out, is_folder=True) as folder:
        definition = draft.definition
        seed = next(each for each in (seed, definition.seed, new_seed()) if each is not None)
        total = definition.experiment.trial_count
        steps = write_fresh(definition, seed, folder, draft.spool.read)
        follow(f"Drawing {definition.name}", steps, total)
    say(f"Wrote {total} trials to {out}, from seed {seed}.")
