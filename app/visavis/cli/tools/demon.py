"""The Demon's puzzle."""

from typing import Any

import click

from visavis.cli.shared import json_option, print_json


@click.command()
@click.option("--image-angle", type=float, required=True, help="The angle seen, in degrees.")
@click.option(
    "--binned", is_flag=True, help="Bins of 10°, as in the chapter; short for --mode binned."
)
@click.option(
    "--mode",
    type=click.Choice(["exact", "interval", "binned", "simulated"]),
    help="Default: exact.",
)
@click.option("--prior-mean", type=float, help="Default: 90.")
@click.option("--prior-sd", type=float, help="Default: 30.")
@click.option(
    "--gain", type=click.Choice(["within", "squared", "absolute"]), help="Default: within."
)
@click.option("--tolerance", type=float, help="A guess this near wins. Default: 5.")
@click.option("--seed", type=int, help="For the simulated spins and the matching draw.")
@json_option
def demon(binned: bool, as_json: bool, **options: Any) -> None:
    """Infer the angle that the Demon drew from its projection."""
    from visavis.tools.demon import RULES, DemonPuzzle, ask_demon
    from visavis.validation import check

    if binned and options["mode"] not in (None, "binned"):
        raise click.UsageError("--binned and --mode disagree.")
    given = {name: value for name, value in options.items() if value is not None}
    solved = ask_demon(check(DemonPuzzle, given | ({"mode": "binned"} if binned else {})))
    if as_json:
        print_json({name: getattr(solved, name) for name in (*RULES, "best_gain")})
        return
    for name, rule in RULES.items():
        gain = f" (gain {solved.best_gain:.1f})" if name == "best_guess" else ""
        click.echo(f"{rule.label:<30}{getattr(solved, name):7.2f}°{gain}")
