"""Work that every test and every forked server would repeat, and that few of them are about.

`deployment/test_defaults.py` checks the real hashing and syncing.
"""

import sys
from functools import cache, partial
from importlib.metadata import entry_points
from unittest.mock import patch

from jinja2 import Environment
from werkzeug.routing import Rule

from visavis.accounts import logins
from visavis.figures import drawing
from visavis.store import database
from visavis.store.database import _configure_sqlite
from visavis_stimuli import registry


def take_shortcuts():
    """For the rest of this process. Servers and commands that are not forked take none."""
    for shortcut in (
        # Hashing is slow on purpose, and most tests only need somebody to be logged in.
        patch.object(logins, "generate_password_hash", _quick_hash),
        # A server keeps the last few. Here both databases ask for the same ones, further apart.
        patch.object(drawing, "_render", cache(drawing._render.__wrapped__)),
        # These two are nearly all of the time that a new app takes.
        _once(Rule, "_compile_builder", lambda rule: (rule.rule, repr(rule.defaults))),
        _once(Environment, "compile", lambda each: (each.autoescape is True, each.trim_blocks)),
        # Each data folder makes the registry look through every installed package.
        patch.object(registry, "entry_points", lambda group: _entry_points(group, *sys.path)),
        patch.object(database, "_configure_sqlite", _without_fsync),
    ):
        shortcut.start()


_quick_hash = partial(logins.generate_password_hash, method="pbkdf2:sha256:1")


def _without_fsync(foreign_keys, connection, record):
    """As for the tests' Postgres: a killed process loses nothing, and no test cuts the power."""
    _configure_sqlite(foreign_keys, connection, record)
    connection.execute("PRAGMA synchronous=OFF")


@cache
def _entry_points(group, *_path):
    return entry_points(group=group)


def _once(owner, name, key_of):
    method, made = getattr(owner, name), {}

    def once(self, *arguments):
        key = key_of(self), *arguments
        if key not in made:
            made[key] = method(self, *arguments)
        return made[key]

    return patch.object(owner, name, once)
