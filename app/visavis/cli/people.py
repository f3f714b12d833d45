"""The lab's accounts, each study's members, and the history."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from visavis.cli.shared import data_option, json_option, lab_in, print_json, study_in
from visavis.cli.studies import study

if TYPE_CHECKING:
    from visavis.accounts.entries import Entry

ROLE = click.Choice(["administrator", "experimenter"])


@click.group()
def admin() -> None:
    """Manage the lab's accounts."""


@admin.command("list")
@data_option
def list_accounts(data: Path | None) -> None:
    """List the accounts with their roles."""
    from visavis.accounts.roster import roles

    for name, role in roles(lab_in(data, create=False)).items():
        click.echo(f"{name}\t{role}")


@admin.command()
@click.argument("name")
@click.password_option()
@click.option("--role", type=ROLE, default="administrator", show_default=True)
@data_option
def add(name: str, password: str, role: str, data: Path | None) -> None:
    """Add an account. An experimenter reaches only the studies that they are a member of."""
    from visavis.accounts.roster import Role, add_account

    # A mistyped folder does not exist. An empty one has been made for a new lab.
    is_empty = data is not None and data.is_dir() and not any(data.iterdir())
    add_account(lab_in(data, create=is_empty), name, password, Role(role))
    click.echo(f"Added {name}.")


@admin.command()
@click.argument("name")
@click.password_option()
@data_option
def reset(name: str, password: str, data: Path | None) -> None:
    """Set a new password, and end the account's logins."""
    from visavis.accounts.roster import reset_password

    reset_password(lab_in(data, create=False), name, password)
    click.echo(f"{name} has a new password.")


@admin.command("role")
@click.argument("name")
@click.argument("role", type=ROLE)
@data_option
def change_role(name: str, role: str, data: Path | None) -> None:
    """Make an account an administrator, or an experimenter."""
    from visavis.accounts.roster import Role, set_role

    set_role(lab_in(data, create=False), name, Role(role))
    click.echo(f"{name} is an {role}.")


@admin.command()
@click.argument("name")
@data_option
def remove(name: str, data: Path | None) -> None:
    """Remove an account, and end its logins. Its studies stay."""
    from visavis.accounts.roster import remove_account

    remove_account(lab_in(data, create=False), name)
    click.echo(f"Removed {name}.")


@admin.command("history")
@json_option
@data_option
def lab_history(as_json: bool, data: Path | None) -> None:
    """Print the history of the accounts and of every study, newest first."""
    from visavis.accounts.entries import entries

    _print_history(entries(lab_in(data, create=False)), as_json)


@study.command("history")
@click.argument("name")
@json_option
@data_option
def study_history(name: str, as_json: bool, data: Path | None) -> None:
    """Print who did what to a study, newest first. It may have been deleted."""
    from visavis.accounts.entries import deletions, entries
    from visavis.errors import NotFound
    from visavis.studies.records import find_study

    lab = lab_in(data, create=False)
    try:
        study_id: int | None = find_study(lab, name).id
    except NotFound:
        study_id = next((each.study_id for each in deletions(lab) if each.study_name == name), None)
        if study_id is None:
            raise
    _print_history(entries(lab, study_id), as_json)


@study.command("members")
@click.argument("name")
@click.option("--add", "added", multiple=True, metavar="ACCOUNT", help="May be repeated.")
@click.option("--remove", "removed", multiple=True, metavar="ACCOUNT", help="May be repeated.")
@data_option
def study_members(
    name: str, added: tuple[str, ...], removed: tuple[str, ...], data: Path | None
) -> None:
    """List a study's members, after adding or removing any."""
    from visavis.accounts.members import change_members, members_by_study

    lab, found = study_in(data, name)
    change_members(lab, found, added=added, removed=removed)
    for member in members_by_study(lab)[found.id]:
        click.echo(member)


def _print_history(listed: list["Entry"], as_json: bool) -> None:
    from visavis.accounts.entries import as_table

    if as_json:
        print_json(as_table(listed).records())
        return
    for each in listed:
        cells = (f"{each.time} UTC", each.study_name or "-", each.who, each.what)
        click.echo("\t".join(cell if cell.isprintable() else repr(cell) for cell in cells))
