"""A folder or a zip, read alike. Paths are found as Windows and macOS would, and never lead out."""

import os
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath

from visavis.errors import NotFound, Refused

Place = tuple[str, ...]
"""A path from the top, spelled as it is stored."""

_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
_DEEPEST = 40
_LITTER = ("__macosx", "thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Limits:
    files: int
    unpacked_bytes: int
    pixels: int
    """Of all images together."""
    advice: str = ""

    def check(self, name: str, count: int, unit: str) -> None:
        if count > (limit := getattr(self, name)):
            raise Refused(f"There are more than {limit:,} {unit}, which is the limit.{self.advice}")


COMMAND_LIMITS = Limits(files=200_000, unpacked_bytes=200 * 10**9, pixels=10**12)
PAGE_LIMITS = Limits(
    files=10_000,
    unpacked_bytes=10**9,
    pixels=10**9,
    advice=" The command visavis study add takes far more than this page.",
)


def is_litter(name: str) -> bool:
    """Hidden files, what file managers leave, and the lock of a workbook that is open."""
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def _folded(name: str) -> str:
    """NFKC also finds a name with a no-break space, as macOS gives its screenshots."""
    return unicodedata.normalize("NFKC", name).casefold()


class Source(ABC):
    def __init__(self, label: str) -> None:
        self.label = label
        self._spellings = cache(self._read_spellings)

    @abstractmethod
    def children(self, folder: Place) -> list[str]:
        """Empty for a file."""

    @abstractmethod
    def is_file(self, place: Place) -> bool: ...

    @abstractmethod
    def size(self, place: Place) -> int: ...

    @abstractmethod
    def _read(self, place: Place, count: int) -> bytes: ...

    def read(self, place: Place, limit_bytes: int) -> bytes:
        """A refusal is the end of a sentence that starts with the file's name, as in `find`."""
        if self.size(place) > limit_bytes:
            raise Refused(f"is larger than {limit_bytes:,} bytes, which is the limit")
        return self._read(place, self.size(place))

    def find(self, path: str, start: Place) -> Place:
        if PureWindowsPath(path).anchor:
            raise Refused(f"is an absolute path. Give it from within {self.label}")
        place = start
        for part in path.replace("\\", "/").split("/"):
            if part == "..":
                if not place:
                    raise Refused(f"leads outside {self.label}")
                place = place[:-1]
            elif part not in ("", "."):
                place = (*place, self._spelling(place, part))
        return place

    def files_under(self, folder: Place) -> Iterator[Place]:
        for name in sorted(self.children(folder), key=_folded):
            if not is_litter(name):
                place = (*folder, name)
                yield from [place] if self.is_file(place) else self.files_under(place)

    def _spelling(self, folder: Place, part: str) -> str:
        found = self._spellings(folder).get(_folded(part), [])
        if not found:
            raise NotFound("is missing")
        if len(found) > 1:
            found = [name for name in found if unicodedata.normalize("NFC", name) == part]
        if len(found) != 1:
            raise Refused("could be either of two files, whose names differ only in spelling")
        return found[0]

    def _read_spellings(self, folder: Place) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.children(folder):
            spellings.setdefault(_folded(name), []).append(name)
        return spellings


class Folder(Source):
    def __init__(self, path: Path) -> None:
        super().__init__("the study's folder")
        self._top = path.resolve()

    def children(self, folder: Place) -> list[str]:
        path = self._top.joinpath(*folder)
        above = (self._top.joinpath(*folder[:depth]) for depth in range(len(folder)))
        if not path.is_dir() or any(map(path.samefile, above)):  # A link may lead in a circle.
            return []
        return [each.name for each in path.iterdir()]

    def is_file(self, place: Place) -> bool:
        return self._top.joinpath(*place).is_file()

    def size(self, place: Place) -> int:
        return self._top.joinpath(*place).stat().st_size

    def _read(self, place: Place, count: int) -> bytes:
        path = self._top.joinpath(*place).resolve()
        if not path.is_relative_to(self._top):
            raise Refused(f"is a link that leads outside {self.label}")
        try:
            return path.read_bytes()
        except OSError as error:
            raise Refused(f"cannot be read: {os.strerror(error.errno or 0)}") from None


class Zip(Source):
    """Nothing is unpacked to a path that the zip names."""

    def __init__(self, archive: zipfile.ZipFile, limits: Limits) -> None:
        super().__init__("the zip")
        self._archive = archive
        self._files: dict[Place, zipfile.ZipInfo] = {}
        self._folders: dict[Place, dict[str, None]] = {}
        unpacked_bytes = 0
        for entry in archive.infolist():
            name = _entry_name(entry)
            place = tuple(part for part in name.split("/") if part not in ("", "."))
            if ".." in place or PureWindowsPath(name).drive:
                raise Refused(f"The zip has {name[:200]!r}, which leads outside it.")
            if len(place) > _DEEPEST:
                raise Refused(f"The zip has folders more than {_DEEPEST} deep, which is the limit.")
            if name.endswith("/") or not place or is_litter(place[-1]) or "__MACOSX" in place:
                continue
            if entry.flag_bits & _ENCRYPTED:
                raise Refused("The zip has a password. Make it again without one.")
            if place in self._files:
                raise Refused(f"The zip has {name[:200]!r} twice.")
            self._files[place] = entry
            for depth, part in enumerate(place):
                self._folders.setdefault(place[:depth], {})[part] = None
            unpacked_bytes += entry.file_size
            limits.check("files", len(self._files), "files in the zip")
            limits.check("unpacked_bytes", unpacked_bytes, "bytes in the unpacked zip")

    def children(self, folder: Place) -> list[str]:
        return list(self._folders.get(folder, ()))

    def is_file(self, place: Place) -> bool:
        return place in self._files

    def size(self, place: Place) -> int:
        return self._files[place].file_size

    def _read(self, place: Place, count: int) -> bytes:
        entry = self._files[place]
        # Only for these does zipfile bound what it unpacks at once.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refused("is packed by an unusual method. Make the zip again, with Deflate")
        try:
            with self._archive.open(entry) as file:
                return file.read(count)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError):
            raise Refused("is damaged in the zip") from None


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """With no mark on it, a name is in UTF-8 from macOS, and in a DOS code page from Windows."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAMES:
        with suppress(UnicodeEncodeError):  # zipfile has found a Unicode name in an extra field.
            raw = name.encode("cp437")
            name = raw.decode("cp850")
            with suppress(UnicodeDecodeError):
                name = raw.decode()
    return name.replace("\\", "/")


@contextmanager
def open_zip(path: Path, name: str, limits: Limits) -> Iterator[Zip]:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, UnicodeError, NotImplementedError):
        raise Refused(f"{name} is not a zip, or is damaged.") from None
    with archive:
        yield Zip(archive, limits)
