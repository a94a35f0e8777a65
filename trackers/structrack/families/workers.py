"""Spreads the work on a frame's targets over threads."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Workers:
    """The threads start when they are first needed, and end with this object."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "structrack") if threads > 1 else None

    def map(self, work: Callable[[Item], Outcome], items: Collection[Item]) -> list[Outcome]:
        return list((self._pool.map if self._pool and len(items) > 1 else map)(work, items))
