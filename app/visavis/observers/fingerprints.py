"""Telling whether a function is the one that an unfinished run was started with, weights and all.

Where that cannot be told, it counts as another: starting again costs only time.
"""

import gc
import hashlib
import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_CACHED_FUNCTION = type(cache(print))
_PLAIN = (str, float, int, type(None))
_IMPLICIT = re.compile("__|_abc_")
_watching: list[dict[str, bool]] = []


def fingerprint_of(function: object, files: Iterable[Path] = (), *, is_fresh: bool = True) -> str:
    """Of its code, of all the data that it can reach, and of the files that it has read.

    Take it after a first call, which may load the weights. Unless the function has just been
    loaded, the whole numbers in its lists and dicts are taken for tallies of earlier calls.
    """
    digest = hashlib.sha256()
    try:
        for part in _parts(function, is_fresh):
            digest.update(part)
            digest.update(b"\0")
        for path in files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except Exception:  # It holds what Python cannot look into, such as a connection.
        return secrets.token_hex(32)
    return digest.hexdigest()


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """Once the block ends, the list has those that Python read and did not write, but for code."""
    _listen()
    found: list[Path] = []
    is_written: dict[str, bool] = {}
    _watching.append(is_written)
    try:
        yield found
    finally:
        _watching.pop()
    read = (Path(name) for name in sorted(is_written) if not is_written[name])
    # The system's own files, as in /proc, have no size.
    found += [
        path
        for path in read
        if path.suffix not in (".py", ".pyc") and path.is_file() and path.stat().st_size
    ]


@cache
def _listen() -> None:
    """Once, since an audit hook cannot be removed."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if _watching and event == "open" and not isinstance(arguments[0], int):
            name, _, flags = arguments
            name, is_written = os.fsdecode(name), _watching[-1]
            is_written[name] = is_written.get(name) or bool(flags & (os.O_WRONLY | os.O_RDWR))

    sys.addaudithook(note)


def _parts(function: object, is_fresh: bool) -> Iterator[bytes]:
    own_module = getattr(function, "__module__", None)
    seen: dict[int, object] = {}  # Each is held, so that its id is not given to another.
    waiting = [function]
    while waiting:
        value = waiting.pop()
        if isinstance(value, bytes):
            yield value
        elif isinstance(value, _PLAIN):
            yield ascii(value).encode()
        elif id(value) not in seen:
            seen[id(value)] = value
            yield type(value).__qualname__.encode()
            waiting += _inside(value if is_fresh else _without_tallies(value), own_module)


def _without_tallies(value: object) -> object:
    if isinstance(value, dict):
        return {key: each for key, each in value.items() if not isinstance(each, int)}
    if isinstance(value, list):
        return [each for each in value if not isinstance(each, int)]
    return value


def _inside(value: Any, own_module: str | None) -> list[object]:
    match value:
        case np.ndarray() if not value.dtype.hasobject:
            return [value.shape, value.tobytes()]
        case tuple() | list():
            return list(value)
        case dict():
            return list(value.items())
        case set() | frozenset():
            return sorted(value, key=repr)
        case CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case MethodType():
            return [value.__func__, value.__self__]
        case FunctionType():
            used = _globals_used(value) if _is_users(value.__module__, own_module) else []
            defaults = [value.__defaults__, *(value.__kwdefaults__ or {}).items()]
            return [value.__code__, *defaults, *_enclosed(value), *used]
        case type() if _is_users(value.__module__, own_module):
            members = vars(value).items()
            own = (each for name, each in members if callable(each) or not _IMPLICIT.match(name))
            return [*value.__bases__, *own]
        case type() | ModuleType():
            return [value.__name__]
        case property() | staticmethod() | classmethod() | _CACHED_FUNCTION():
            return gc.get_referents(value)
        case _ if hasattr(type(value), "requires_grad"):  # PyTorch would pickle its address too.
            return _inside(value.detach().cpu().float().numpy(), own_module)
    # As pickle takes any object apart. It raises for those that it cannot.
    parts = value.__reduce_ex__(4)
    if isinstance(parts, str):
        return [parts]
    _, arguments, *state = parts
    attributes = [tuple(each.items()) if isinstance(each, dict) else each for each in state]
    return [type(value), arguments, *attributes]


def _is_users(module_name: str | None, own_module: str | None) -> bool:
    """As against a library's."""
    file = getattr(sys.modules.get(module_name or ""), "__file__", None) or ""
    is_standard = (module_name or "").partition(".")[0] in sys.stdlib_module_names
    return module_name == own_module or not (is_standard or "-packages" in file)


def _globals_used(function: FunctionType) -> list[object]:
    """With what it takes from modules of the user's own."""
    names = list(_names_in(function.__code__))
    used = [function.__globals__.get(name) for name in names]
    modules = (each for each in used if isinstance(each, ModuleType))
    own = [each for each in modules if _is_users(each.__name__, None)]
    return used + [vars(module).get(name) for module in own for name in names]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _enclosed(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents
