"""Which of a table's columns to read, and under what names."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from visavis.errors import Refused
from visavis_stimuli.words import say_list

NO_SUCH_COLUMN = "no_such_column"


def heading(cell: str) -> str:
    """The name that a heading stands for, in any letter case and with any kind of space."""
    return re.sub(r"[\s_-]+", "_", cell.strip().strip('\ufeff"').lower())


@dataclass(frozen=True)
class WantedColumns:
    required: Sequence[str]
    optional: Collection[str] | None = ()
    """None stands for every column."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """For some of those names, the table's own heading; or "" to pass over a column."""
    others: Callable[[Sequence[str]], Mapping[str, int]] = lambda _: {}
    """From the table's names: more to read, each given up beyond that many distinct cells."""

    @cached_property
    def needed(self) -> dict[str, str]:
        """The headings that the table must have, by the name that each stands for."""
        asked = [self.renamed.get(name) or name for name in self.required]
        return {heading(each): each for each in (*asked, *self.renamed.values()) if each}

    def likeness(self, row: Sequence[str]) -> tuple[int, bool, bool]:
        """To a header: how many needed headings it has, any optional one, and mostly distinct ones.

        The last two tell it from lines above it, such as "Subject, 12" or each column's type.
        """
        names = [heading(cell) for cell in row if cell]
        needed = len(self.needed.keys() & names)
        has_optional = not {*names}.isdisjoint(self.optional or ())
        return needed, has_optional, bool(needed) and 2 * len({*names}) > len(names)

    def is_in(self, row: Sequence[str]) -> bool:
        return self.likeness(row)[0] == len(self.needed)

    def places(self, header: Sequence[str], source: str) -> tuple[dict[str, int], dict[str, int]]:
        """Where in a row each column is; and the limits of those that may be given up."""
        names = [heading(cell) for cell in header]
        if missing := [each for name, each in self.needed.items() if name not in names]:
            found = say_list([cell.strip() for cell in header if cell.strip()]) or "none"
            raise Refused(
                f"{source} has no column named {' or '.join(missing)}. Its columns are: {found}.",
                NO_SUCH_COLUMN,
            )
        taken = {"", *self.renamed, *map(heading, self.renamed.values())} - {*self.required}
        wanted = {*self.required, *(names if self.optional is None else self.optional)} - taken
        limits = {
            name: most
            for name, most in self.others(names).items()
            if name not in wanted and name not in taken and names.count(name) == 1
        }
        own = {name: name for name in names if name in wanted or name in limits}
        places = {}
        for name, written in (own | dict(self.renamed)).items():
            alike = [at for at, each in enumerate(names) if each == heading(written)]
            if len(alike) > 1 and name in self.renamed:
                alike = [at for at in alike if header[at].strip() == written] or alike
            if written and len(alike) > 1:
                raise Refused(f"{source} has two columns named {written}.")
            if written:
                places[name] = alike[0]
        return places, limits
