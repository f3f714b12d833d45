"""Telling whether a function is the one that an unfinished run was started with."""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType

import numpy as np


def fingerprint_of(function: object) -> str:
    """Of its code, of its module's functions that it calls, and of the constants that they use.

    Lists, dicts and other libraries' objects are left out, as they may change with every call.
    """
    digest = hashlib.sha256()
    for part in _Walk(function).parts(function):
        digest.update(part if isinstance(part, bytes) else part.encode(errors="replace"))
        digest.update(b"\0")
    return digest.hexdigest()


class _Walk:
    def __init__(self, function: object) -> None:
        self._seen: dict[int, object] = {}
        while isinstance(function, partial):
            function = function.func
        self._module = getattr(function, "__module__", None)

    def parts(self, value: object) -> Iterator[str | bytes]:
        if isinstance(value, str | bytes | Number | np.generic | PurePath | None):
            yield repr(value)
        elif isinstance(value, frozenset):
            yield from sorted(map(repr, value))
        elif isinstance(value, np.ndarray):
            yield b"" if value.dtype.hasobject else value.tobytes()
        elif id(value) not in self._seen:
            self._seen[id(value)] = value  # Held, so that its id is not given to another.
            yield type(value).__qualname__
            for each in self._inside(value):
                yield from self.parts(each)

    def _inside(self, value: object) -> list[object]:
        match value:
            case tuple():
                return list(value)
            case partial():
                return [value.func, value.args, *value.keywords.items()]
            case MethodType():
                return [value.__func__, value.__self__]
            case CodeType():
                return [value.co_code, value.co_names, value.co_consts]
            case FunctionType() if value.__module__ == self._module:
                defaults = [value.__defaults__, *(value.__kwdefaults__ or {}).items()]
                used = [value.__globals__.get(name) for name in _names_in(value.__code__)]
                return [value.__code__, *defaults, *_enclosed(value), *used]
            case FunctionType():
                return [value.__module__, value.__code__]
            case type() if value.__module__ == self._module:
                return [*value.__bases__, *vars(value).values()]
        if not inspect.isclass(value) and type(value).__module__ == self._module:
            return [type(value), *getattr(value, "__dict__", {}).items()]
        return []


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _enclosed(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents
