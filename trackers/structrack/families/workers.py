"""Spreads the work on a frame's targets over threads."""

from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Workers:
    """The caller's thread is one of them. The others start when first needed, and end with this."""

    def __init__(self, threads: int) -> None:
        self._others = threads - 1
        self._pool = ThreadPoolExecutor(self._others, "structrack") if self._others else None

    def map(self, work: Callable[[Item], Outcome], items: Collection[Item]) -> list[Outcome]:
        if not self._pool or len(items) < 2:
            return list(map(work, items))
        waiting, outcomes = deque(enumerate(items)), {}

        # Each thread is woken once for all the items, not once for each.
        def drain() -> None:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                outcomes[index] = work(item)

        others = [self._pool.submit(drain) for _ in range(min(self._others, len(items) - 1))]
        try:
            drain()
        finally:
            wait(others)
        for other in others:
            other.result()
        return [outcomes[index] for index in range(len(items))]
