"""A Python function as a model. Only a command or a script gets here, and never a page."""

import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from visavis.errors import Refused
from visavis.lab import Lab
from visavis.observers import unfinished
from visavis.observers.fingerprints import files_read, fingerprint_of
from visavis.observers.models import Candidate, Origin, check_may_add, models_in
from visavis.observers.running import (
    ModelFailed,
    Taker,
    answer_first_batch,
    answers_as_before,
    take_trials,
)
from visavis.studies.built_in_models import check_model_name
from visavis.studies.records import Study, locked_unchanged
from visavis_stimuli.model_replies import BadReply
from visavis_stimuli.observer import View

MAX_BATCH_SIZE = 4096


@dataclass(frozen=True)
class Function:
    call: Callable[[Any], Any]
    name: str
    """Empty if it has none that could serve as the model's."""
    source: str
    file: Path | None = None
    """The one that it has just been loaded from, whose top level may choose the weights."""
    is_one_of_a_kind: bool = True
    """An object, a method or a closure may be one of many models that go by the same name."""

    @classmethod
    def given(cls, call: Callable[[Any], Any]) -> "Function":
        inner: Any = call
        while isinstance(inner, partial):
            inner = inner.func
        named = inner if hasattr(inner, "__qualname__") else type(inner)
        name = named.__name__ if named.__name__.isidentifier() else ""
        module = sys.modules.get(named.__module__)
        source = f"{getattr(module, '__file__', None) or named.__module__}:{named.__qualname__}"
        return cls(call, name, source, None, getattr(module, name, None) is call)

    @classmethod
    def load(cls, source: str) -> "Function":
        """From file.py:function or module:function."""
        place, _, path = source.rpartition(":")
        is_file = place.lower().endswith(".py")
        if is_file:
            place = str(Path(place).expanduser().resolve())
        module = _load(place, is_file)
        found: Any = module
        for name in path.split("."):
            found = getattr(found, name, None)
        if not callable(found):
            own = inspect.getmembers(module, inspect.isfunction)
            names = [name for name, each in own if each.__module__ == module.__name__]
            raise Refused(
                f"{place} has no function {path!r}. It has: {', '.join(names) or 'none'}."
            )
        return cls(found, name, f"{place}:{path}", Path(getattr(module, "__file__", None) or ""))

    def fingerprint(self, read: list[Path]) -> str:
        own = [self.file] if self.file else []
        return fingerprint_of(self.call, own + read, is_fresh=bool(own))


def run_function(
    lab: Lab,
    study: Study,
    function: Function,
    name: str,
    *,
    batch_size: int | None = None,
    replace: bool = False,
    notify: Callable[[str], None] = lambda _: None,
) -> Iterator[float]:
    """Yields the share done. It goes on where a run of the same function stopped."""
    if batch_size is not None and not 1 <= batch_size <= MAX_BATCH_SIZE:
        raise Refused(f"A batch can have 1 to {MAX_BATCH_SIZE:,} trials.")
    name = check_model_name(name)
    reply_to = partial(_replies, function.call, batch_size is not None)
    taker = Taker(name, reply_to, name, batch_size or 1)
    unknown = Candidate(name, Origin.FUNCTION, function.source, "")
    with lab.database.read() as connection:
        check_may_add(connection, study, unknown, replace=replace)
    with files_read() as read:
        first_rows = answer_first_batch(lab, study, taker)
    candidate = Candidate(name, Origin.FUNCTION, function.source, function.fingerprint(read))
    with lab.database.read() as connection:
        earlier = unfinished.earlier_run(connection, study, candidate)
        begun = [each.name for each in models_in(connection, study) if each.finished_at is None]
    stored = unfinished.gathered(lab, earlier.id) if earlier else {}
    if earlier and stored and answers_as_before(lab, study, taker, stored, first_rows):
        notify(f"Going on after the {len(stored):,} trials that {name} has answered.")
        model_id = earlier.id
    else:
        if stored:
            notify(
                f"Starting again: {name} now answers otherwise than in its unfinished run. "
                "If it is noisy, take the noise from trial.rng."
            )
        elif not earlier and name in begun:
            notify(
                "Starting again: the code, the weights or the design may have changed since "
                f"{name} stopped."
            )
        with locked_unchanged(lab, study) as connection:
            check_may_add(connection, study, candidate, replace=replace)
            model_id = unfinished.begin(connection, study, candidate)
    unfinished.gather(lab, study, model_id, first_rows)
    yield from take_trials(lab, study, model_id, taker)


def _replies(call: Callable[[Any], Any], takes_batches: bool, views: list[View]) -> list[Any]:
    given = call(list(views)) if takes_batches else [call(views[0])]
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise BadReply("It was given a list of trials, and must return a list of answers.")
    replies = list(given)
    if len(replies) != len(views):
        raise BadReply(f"It gave {len(replies)} answers to a batch of {len(views)}.")
    # A forgotten `return` must not pass for a model that is always wrong.
    if any(reply is None for reply in replies):
        raise BadReply("It returned None, and must give a choice, probabilities or (x, y).")
    return replies


def _load(place: str, is_file: bool) -> ModuleType:
    """As Python would run it: what lies beside the file, or in this folder, can be imported."""
    if is_file and not Path(place).is_file():
        raise Refused(f"There is no file {place}.")
    folder = str(Path(place).parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return _run_file(Path(place)) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise Refused(f"There is no module {place}. A file's name ends in .py.") from None
        cause = f"{type(error).__name__}: {error}".rstrip(":. ")
        raise ModelFailed(f"{place} could not be loaded. {cause}.", "failed") from error


def _run_file(path: Path) -> ModuleType:
    # Pickle and dataclasses look a module up by its name, which must not hide another's.
    name = path.stem if path.stem not in sys.modules else f"visavis_model_{path.stem}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    # From the source: cached bytecode can miss an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
