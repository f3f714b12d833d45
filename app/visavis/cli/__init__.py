"""The `visavis` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import signal
import sys
from typing import Any

import click

from visavis import __version__
from visavis.cli import analysis, data, fitting, models, people, power, serving, studies
from visavis.cli.tools import demon, detector
from visavis.errors import Refused, Unavailable
from visavis.interpreter import tune_interpreter


class _Commands(click.Group):
    def __call__(self, *args: Any, **options: Any) -> Any:
        # Python would spend a seventh of a short command on freeing its modules as it exits.
        atexit.register(gc.freeze)
        return super().__call__(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        from visavis.accounts.actors import Via, acting_as, system_user

        try:
            with acting_as(system_user(Via.COMMAND)):
                return super().invoke(ctx)
        except (Refused, Unavailable) as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has seen enough.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error


@click.group(
    cls=_Commands,
    commands=[
        *(serving.serve, people.admin, serving.backup, serving.restore),
        *(models.observe, models.model),
        *(studies.study, studies.generate, power.power, data.simulate, data.export),
        *(analysis.analyze, fitting.fit, detector.detect, detector.false_alarms, demon.demon),
    ],
)
@click.version_option(__version__)
def main() -> None:
    """Psychophysics in the browser, with model observers taking the same trials."""
    tune_interpreter()
    # As for Ctrl+C, so that half-written files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console has κ.
