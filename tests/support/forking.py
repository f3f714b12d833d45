"""Servers that start at once, for tests of something other than starting.

Each is a process of its own that runs `visavis serve`. It is forked from one that has done the
imports, which are most of a start.
"""

import multiprocessing
import os
from dataclasses import replace

from tests.support.server import Server, environment
from visavis.cli import main
from visavis_stimuli.registry import paradigms

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.warmed_up"])


class ForkedServer(Server):
    has_short_presets = False

    def launch(self):
        _, *arguments = self.command
        self.log.touch()
        self.process = _Process(
            target=_run,
            args=(arguments, environment(**self.settings), self.log, self.has_short_presets),
        )
        self.process.start()
        return self


class ShortPresetsServer(ForkedServer):
    """Its alignment presets have one length of target, so its first start takes a quarter."""

    has_short_presets = True


class _Process(_forks.Process):
    """With `subprocess.Popen`'s names."""

    def poll(self):
        return self.exitcode

    def wait(self, timeout=None):
        self.join(timeout)
        return self.exitcode


def _run(arguments, variables, log, has_short_presets):
    if has_short_presets:
        alignments = paradigms()["alignments"]
        vars(alignments)["presets"] = [  # It is frozen.
            replace(each, design=each.design.model_copy(update={"lengths": [6]}))
            for each in alignments.presets
        ]
    multiprocessing.set_start_method("fork", force=True)  # For granian's own process.
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(log.parent)
    with log.open("a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    main(arguments)
