"""Adding a model to a study, and keeping its list of models."""

from pathlib import Path

import click

from visavis.cli.shared import (
    built,
    data_option,
    json_option,
    print_json,
    print_table,
    say,
    study_in,
)


def _as_parameters(_context: object, _option: object, pairs: tuple[str, ...]) -> dict[str, str]:
    if lacking := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{lacking[0]!r} must be like turn_sd_deg=5.")
    return {name.strip(): value.strip() for name, value in (pair.split("=", 1) for pair in pairs)}


@click.command()
@click.argument("study_name", metavar="STUDY")
@click.argument("source")
@click.option("--name", help="Default: the function's, the built-in model's or the table's.")
@click.option(
    "--batch-size", type=int, help="Give the function a list of up to this many trials at once."
)
@click.option(
    "--set",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_as_parameters,
    help="A parameter of a built-in model.",
)
@click.option("--replace", is_flag=True, help="Take the place of another model of that name.")
@data_option
def observe(
    study_name: str,
    source: str,
    name: str | None,
    batch_size: int | None,
    parameters: dict[str, str],
    replace: bool,
    data: Path | None,
) -> None:
    """Add a model, which takes the study's trials.

    SOURCE is file.py:function, module:function, a built-in model's name, or a table with the
    columns stimulus and response (or x and y), and subject if it holds several models.
    """
    from visavis.api.observing import Observing
    from visavis.observers.running import ModelFailed

    lab, study = study_in(data, study_name)
    study = built(lab, study)
    try:
        Observing(lab, study, say, name, batch_size, parameters, replace).add(source)
    except ModelFailed as failure:
        if failure.__cause__:
            _show_models_own_frames(failure.__cause__)
        raise


def _show_models_own_frames(error: BaseException) -> None:
    from itertools import dropwhile
    from traceback import extract_tb, format_list

    import visavis

    ours = (str(Path(visavis.__file__).parent), "<frozen importlib")
    frames = dropwhile(lambda each: each.filename.startswith(ours), extract_tb(error.__traceback__))
    if lines := format_list(list(frames)):
        say("".join(lines).rstrip())


@click.group()
def model() -> None:
    """List, rename and remove a study's models, or select the stimuli that part two."""


@model.command("list")
@click.argument("study_name", metavar="STUDY")
@json_option
@data_option
def list_models(study_name: str, as_json: bool, data: Path | None) -> None:
    """List the models, with their sources and times."""
    from visavis.observers.listing import models_table

    table = models_table(*study_in(data, study_name))
    if as_json:
        print_json({"models": table.records()})
    else:
        print_table(table)


@model.command()
@click.argument("study_name", metavar="STUDY")
@click.argument("name")
@click.argument("new_name")
@data_option
def rename(study_name: str, name: str, new_name: str, data: Path | None) -> None:
    """Give a model another name."""
    from visavis.observers.models import rename_model

    say(f"{name} is now {rename_model(*study_in(data, study_name), name, new_name)}.")


@model.command()
@click.argument("study_name", metavar="STUDY")
@click.argument("name")
@data_option
def remove(study_name: str, name: str, data: Path | None) -> None:
    """Delete a model with its answers."""
    from visavis.observers.models import remove_model

    remove_model(*study_in(data, study_name), name)
    say(f"Removed {name}.")


@model.command()
@click.argument("pool_name", metavar="POOL")
@click.argument("models", nargs=2, metavar="ONE OTHER")
@click.option("--name", required=True, help="Of the new study.")
@click.option("--trials", default=126, show_default=True, help="The most test trials to select.")
@data_option
def select(
    pool_name: str, models: tuple[str, str], name: str, trials: int, data: Path | None
) -> None:
    """Make a draft study of the stimuli of POOL on which two models differ."""
    from visavis.jobs.running import prepare_here
    from visavis.observers.selecting import create_selected
    from visavis.progress import follow_shares

    lab, pool = study_in(data, pool_name)
    study = create_selected(lab, built(lab, pool), models, name, trials)
    prepare_here(lab, study, follow_shares)
    count = study.experiment.trial_count - study.design.training_trials
    say(f"{name} is a draft, with {count} selected test trials.")
