"""The worker's threads run one at a time.

Left to the interpreter, a thread that reads or writes rows would wait for a busy one at every row:
a download would crawl, and a build would keep SQLite's lock from the subjects' saves meanwhile.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_TURN_S = 0.1
_LONGEST_TURN_S = 0.5
"""After this, the next in line stops waiting, and runs beside the step that is taking so long."""


class Turns:
    def __init__(self) -> None:
        self._line: deque[int] = deque()
        self._turn_began = 0.0
        self._changed = threading.Condition()

    @contextmanager
    def taking_part(self) -> Iterator[None]:
        self._wait_in_line()
        try:
            yield
        finally:
            self._leave()

    def give_way(self) -> None:
        """Call it between steps, while taking part."""
        with self._changed:
            if not self._is_my_turn() or time.monotonic() > self._turn_began + _TURN_S:
                self._leave()
                self._wait_in_line()

    def _wait_in_line(self) -> None:
        with self._changed:
            if not self._line:
                self._turn_began = time.monotonic()
            self._line.append(threading.get_ident())
            while threading.get_ident() in self._line and not self._is_my_turn():
                if (left_s := self._turn_began + _LONGEST_TURN_S - time.monotonic()) > 0:
                    self._changed.wait(left_s)
                else:
                    self._next_turn()

    def _leave(self) -> None:
        with self._changed:
            if self._is_my_turn():
                self._next_turn()

    def _is_my_turn(self) -> bool:
        return bool(self._line) and self._line[0] == threading.get_ident()

    def _next_turn(self) -> None:
        self._line.popleft()
        self._turn_began = time.monotonic()
        self._changed.notify_all()
