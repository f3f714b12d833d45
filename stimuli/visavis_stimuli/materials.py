"""A study's materials: the experimenter's own table of stimuli, and the image files that it names.

They are stored by hash. A design holds only their `contents`, which are small enough to be read
with every request.
"""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from visavis_stimuli.design import Design
from visavis_stimuli.paradigm import Files, Paradigm, no_files
from visavis_stimuli.stimulus import GeometryT, Stimulus
from visavis_stimuli.task import MASK, PICTURE_NAMES

FILE_COLUMNS = (*PICTURE_NAMES, MASK)
WORD_COLUMNS = ("stimulus", "answer", "phase", "block")
"""These and the file columns are always text. Any other column is of numbers if it can be."""

Value = str | float | None
Problem = tuple[int | None, str]
"""A row, from 0, or None for the table as a whole; and what is wrong with it."""


class ImageFile(NamedTuple):
    """A cleaned image. The measures leave out what is transparent."""

    hash: str
    width: int
    height: int
    opaque_share: float
    luminance: float
    """The mean, in linear light from 0 to 1."""
    contrast: float
    """The standard deviation of the luminance, over its mean."""


@dataclass(frozen=True)
class Materials:
    columns: dict[str, list[Value]]
    """There is always a `stimulus` and an `image`. An empty cell is None."""
    images: dict[str, ImageFile]
    """By the cell that names each."""

    @property
    def rows(self) -> range:
        return range(len(self.columns["stimulus"]))

    def cell(self, column: str, row: int) -> Any:
        return self.columns[column][row] if column in self.columns else None

    @cached_property
    def encoded(self) -> bytes:
        return json.dumps({"columns": self.columns, "images": self.images}).encode()

    @classmethod
    def decode(cls, encoded: bytes) -> "Materials":
        stored = json.loads(encoded)
        images = {path: ImageFile(*each) for path, each in stored["images"].items()}
        return cls(stored["columns"], images)


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def suffix_of(image_file: bytes) -> str:
    return ".png" if image_file.startswith(b"\x89PNG") else ".jpg"


class Contents(BaseModel):
    """A paradigm adds what its task and its plan need to know of the table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    hash: str = Field(pattern="^[0-9a-f]{64}$")
    """Of the encoded materials."""


class TableDesign(Design):
    """These fields have no title, so the study form carries them along unseen."""

    table: str = Field("", max_length=1000)
    """Its path from the study file. Without one, sub-folders are the categories."""
    columns: dict[str, str] = Field({}, max_length=100)
    """Our name for a column, and the table's own."""
    contents: Contents | None = None
    """Filled in by the import, and never written to a study file."""


TableDesignT = TypeVar("TableDesignT", bound=TableDesign)


@dataclass(frozen=True, kw_only=True)
class TableParadigm(Paradigm[TableDesignT, GeometryT]):
    """A paradigm whose stimuli are a study's materials. It has no presets."""

    files: Files = field(default=no_files, compare=False)
    keeps_drawings: bool = False
    known_conditions: tuple[str, ...] = ()
    """Those that mean something to it. They get this spelling, however the table has them."""

    @abstractmethod
    def problems(self, asked: TableDesignT, materials: Materials) -> Iterator[Problem]:
        """`asked` has no contents yet, and `materials` lack the images that cannot be read."""

    @abstractmethod
    def complete(self, asked: TableDesignT, materials: Materials, scaled: bool) -> dict[str, Any]:
        """The design's `contents`, and the fields that follow from the table if not asked for.

        If `scaled`, the study shows its pictures at a visual angle.
        """

    @abstractmethod
    def examples(self, design: TableDesignT) -> Iterator[Stimulus[GeometryT]]:
        """The test stimuli of all sequences in a random order, for the preview to choose from."""

    @abstractmethod
    def for_export(self, conditions: Mapping[str, Sequence[object]]) -> Self:
        """With the columns and curves of the study that had these distinct values in its tests."""

    def for_study(self, design: TableDesignT, files: Files) -> Self:
        return replace(self, files=files)

    def __post_init__(self) -> None:
        """There is no design yet to take defaults from."""
