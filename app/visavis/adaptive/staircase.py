"""The n-down-1-up staircase (Levitt, 1971)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Staircase:
    down: int
    """This many right answers in a row make it harder. An error makes it easier."""
    steps: Sequence[float]
    """The size at first, from the first reversal on, from the second on, and so on."""
    hurries: bool = True
    """Whether one right answer is enough until the first reversal."""

    def moves(self, correct: Iterable[bool]) -> Iterator[float]:
        """After each answer, how much easier the level gets: below 0 for harder, 0 for no step."""
        reversals = right_in_a_row = heading = 0
        for is_right in correct:
            right_in_a_row = right_in_a_row + 1 if is_right else 0
            needed = 1 if self.hurries and not reversals else self.down
            if is_right and right_in_a_row < needed:
                yield 0
                continue
            way = -1 if is_right else 1
            reversals += way == -heading
            heading, right_in_a_row = way, 0
            yield way * self.steps[min(reversals, len(self.steps) - 1)]
