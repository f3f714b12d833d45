"""Group commit: requests that arrive together share one transaction and one wait for the disk."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from visavis.errors import Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    def __init__(self, commit: Callable[[list[Item]], Sequence[Result | Exception]]) -> None:
        """`commit` gives each item its result or its own refusal, or raises and stores nothing."""
        self._commit = commit
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()
        self._writer = ThreadPoolExecutor(1, "writer")

    def submit(self, item: Item) -> Future[Result]:
        """It is done only after the transaction that holds the item has been committed."""
        future: Future[Result] = Future()
        future.set_running_or_notify_cancel()  # A caller that gives up cannot then cancel it.
        self._waiting.append((item, future))
        self._writer.submit(self._drain)
        return future

    def _drain(self) -> None:
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not batch:
            return
        results = self._outcomes([item for item, _ in batch])
        for (_, future), result in zip(batch, results, strict=True):
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)

    def _outcomes(self, items: list[Item]) -> Sequence[Result | Exception]:
        try:
            return self._commit(items)
        except Exception as error:
            if isinstance(error, Unavailable) or len(items) == 1:
                return [error] * len(items)
        # The fault may lie with one item, which must not take the others with it.
        return [outcome for item in items for outcome in self._outcomes([item])]
