"""Finds, checks and cleans the images that a table names, and keeps them in one passing file."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import BinaryIO

from visavis.errors import Refused
from visavis.imports import cleaning
from visavis.imports.sheets import Sheet
from visavis.imports.sources import Limits, Place, Source
from visavis.processes import core_count, made_ahead
from visavis_stimuli.materials import FILE_COLUMNS, ImageFile, Materials, Value
from visavis_stimuli.task import MASK, PICTURE_NAMES

_MOST_THREADS = 4
_WAITING_AT_ONCE = 64


class Spool:
    """Files by hash, each once."""

    def __init__(self, file: BinaryIO) -> None:
        self.spans: dict[str, tuple[int, int]] = {}
        """Each file's start and length."""
        self._file = file
        self._turn = threading.Lock()

    def add(self, file_hash: str, content: bytes) -> None:
        with self._turn:
            if file_hash not in self.spans:
                self.spans[file_hash] = self._file.seek(0, os.SEEK_END), len(content)
                self._file.write(content)

    def read(self, file_hash: str) -> bytes:
        start, length = self.spans[file_hash]
        with self._turn:
            self._file.seek(start)
            return self._file.read(length)


class Gatherer:
    """Adds what it finds wrong to the sheet's problems."""

    def __init__(self, source: Source, sheet: Sheet, limits: Limits) -> None:
        self._source, self._sheet, self._limits = source, sheet, limits
        self._images: dict[str, ImageFile] = {}
        self._paths: dict[Place, str] = {}
        """Each file's first spelling in the table, which then stands for all."""
        self._uses: dict[Place, list[tuple[int, str]]] = {}
        for column in (name for name in FILE_COLUMNS if name in sheet.columns):
            cells = sheet.columns[column]
            sheet.columns[column] = [self._find(*each, column) for each in enumerate(cells)]
        limits.check("files", len(self._paths), "images")
        limits.check("unpacked_bytes", sum(map(source.size, self._paths)), "bytes of images")
        self._name_stimuli()

    @property
    def file_count(self) -> int:
        return len(self._paths)

    @property
    def materials(self) -> Materials:
        return Materials(self._sheet.columns, self._images)

    def clean_into(self, spool: Spool, check_room: Callable[[], None]) -> Iterator[int]:
        """Yields 1 for each file."""
        self._count_pixels()

        def clean(place: Place) -> ImageFile:
            cleaned, image = cleaning.clean(self._source.read(place, cleaning.MAX_FILE_BYTES))
            spool.add(image.hash, cleaned)
            return image

        threads = min(core_count(), _MOST_THREADS)
        cleaned = made_ahead(clean, self._paths, threads=threads, ahead=_WAITING_AT_ONCE)
        with closing(cleaned):
            for done, (place, result) in enumerate(zip(self._paths, cleaned, strict=True)):
                try:
                    self._images[self._paths[place]] = result.result()
                except Refused as refusal:
                    for row, column in self._uses[place]:
                        self._note(row, column, self._paths[place], refusal)
                if done % _WAITING_AT_ONCE == 0:
                    check_room()
                yield 1

    def _count_pixels(self) -> None:
        """From the headers, before any work: a small file can hold a vast image."""
        if self.file_count * cleaning.MAX_PIXELS <= self._limits.pixels:
            return
        pixels = 0
        for place in self._paths:
            try:
                image = cleaning.opened(self._source.read(place, cleaning.MAX_FILE_BYTES))
            except Refused:
                continue  # Cleaning it will say why.
            pixels += image.width * image.height
            self._limits.check("pixels", pixels, "pixels in the images together")

    def _find(self, row: int, path: Value, column: str) -> Value:
        if path is None:
            if column != MASK:
                self._sheet.problems.append((row, f"{column} is empty."))
            return None
        try:
            place = self._source.find(str(path), self._sheet.folder)
            if not self._source.is_file(place):
                raise Refused("is not a file")
        except Refused as refusal:
            self._note(row, column, str(path), refusal)
            return path
        self._uses.setdefault(place, []).append((row, column))
        return self._paths.setdefault(place, str(path))

    def _note(self, row: int, column: str, path: str, refusal: Refused) -> None:
        shown = path if path.isprintable() else repr(path)
        self._sheet.problems.append((row, f"{column} {shown[:200]} {refusal}."))

    def _name_stimuli(self) -> None:
        """By their paths, unless the table names them. One name is always the same images."""
        columns = self._sheet.columns
        shown = list(
            zip(*(columns[name] for name in PICTURE_NAMES if name in columns), strict=True)
        )
        given = columns.get("stimulus", [None] * len(shown))
        names: list[Value] = [
            name or " + ".join(map(str, paths)) for name, paths in zip(given, shown, strict=True)
        ]
        first: dict[Value, tuple[Value, ...]] = {}
        for row, (name, paths) in enumerate(zip(names, shown, strict=True)):
            if first.setdefault(name, paths) != paths:
                said = f"stimulus {name!r} is the name of another image in an earlier row."
                self._sheet.problems.append((row, said))
        columns["stimulus"] = names
