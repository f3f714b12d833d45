"""Running a lab: the server and backups."""

from functools import partial
from pathlib import Path

import click

from visavis.cli.shared import EXISTING_FILE, PATH, built, data_option, lab_in, say
from visavis.errors import Refused


@click.command()
@data_option
@click.option("--host", help="The address to listen on. Default: this computer only.")
@click.option("--port", type=int, help="Default: 8000.")
def serve(data: Path | None, host: str | None, port: int | None) -> None:
    """Serve the studies and the experimenter's pages."""
    from visavis.accounts import roster
    from visavis.jobs.building import needed_at_start
    from visavis.jobs.running import restart_failed
    from visavis.opening import open_lab, tidy_up
    from visavis.settings import load_settings
    from visavis.web import server

    settings = load_settings(data, host=host, port=port)
    address = server.resolve_free_address(settings)
    lab = open_lab(settings)
    roster.add_configured_account(lab)
    restart_failed(lab)
    for study in needed_at_start(lab):
        try:
            built(lab, study)
        except Refused as refusal:  # The other studies are still served.
            say(f"{study.name} was not built. {refusal}")
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    place = f"[{host}]:{settings.port}" if ":" in host else f"{host}:{settings.port}"
    url = settings.public_url.rstrip("/") or f"http://{place}"
    greeting = f"visavis is at {url}/admin (stop it with Ctrl+C)"
    greeting += f"\nData folder: {settings.data_folder}"
    if token := roster.setup_token(lab):
        greeting += f"\nCreate your account with this one-time link: {url}/setup?token={token}"
    lab.close()  # Connections must not cross into the serving process.
    try:
        server.run(settings, address, partial(click.echo, greeting))
    finally:
        tidy_up(settings)


@click.command()
@click.argument("file", type=PATH)
@data_option
def backup(file: Path, data: Path | None) -> None:
    """Copy the whole lab into one new FILE. Subjects can go on meanwhile."""
    from visavis.accounts.history import Action, record_reading
    from visavis.opening import back_up

    lab = lab_in(data, create=False)
    back_up(lab, file)
    record_reading(lab, None, Action.DOWNLOADED, "a backup of the whole lab")
    click.echo(f"Wrote {file}. It holds recruitment IDs and the lab's secret: keep it private.")


@click.command()
@click.argument("file", type=EXISTING_FILE)
@data_option
def restore(file: Path, data: Path | None) -> None:
    """Bring a backup into a new data folder or an empty Postgres database."""
    from visavis import opening
    from visavis.settings import load_settings

    opening.restore(load_settings(data), file)
    click.echo(f"Restored {file}.")
