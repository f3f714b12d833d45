"""Finding the stimulus that another program means by a name or by a file's path."""

from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote


class StimulusNames:
    """A name may come in another letter case, with more or fewer folders, or as a download's file.

    It stands for a stimulus only if it could be no other.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._by_last_part: dict[str, list[str]] = defaultdict(list)
        for name in self._names:
            self._by_last_part[_parts(name)[-1]].append(name)

    def meant_by(self, given: str) -> str | None:
        if given in self._names:
            return given
        for spelling in (given, unquote(given).removesuffix(".png")):
            parts = _parts(spelling)
            alike = self._by_last_part.get(parts[-1], [])
            fitting = [name for name in alike if _end_alike(parts, _parts(name))]
            if fitting:
                return fitting[0] if len(fitting) == 1 else None
        return None


def _parts(path: str) -> list[str]:
    return path.casefold().replace("\\", "/").removeprefix("./").split("/")


def _end_alike(one: list[str], other: list[str]) -> bool:
    shared = min(len(one), len(other))
    return one[-shared:] == other[-shared:]
