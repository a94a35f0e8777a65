"""The papers' loop over a set of targets, which know nothing of one another."""

from collections.abc import Callable, Hashable
from typing import Protocol, Self

from structrack.families.loop import Estimate, Internals, Prompt
from structrack.families.workers import Workers
from structrack_core.arrays import Image


class Target(Protocol):
    def step(self, image: Image) -> Estimate: ...

    def corrected(self, image: Image, prompt: Prompt) -> Self: ...

    def internals(self) -> Internals: ...


class IndependentTargets:
    def __init__(self, start: Callable[[Image, Prompt], Target], workers: Workers) -> None:
        self._start, self._workers = start, workers
        self._targets: dict[Hashable, Target] = {}

    def add(self, key: Hashable, image: Image, prompt: Prompt) -> None:
        self._targets[key] = self._start(image, prompt)

    def step(self, image: Image) -> dict[Hashable, Estimate]:
        estimates = self._workers.map(lambda target: target.step(image), self._targets.values())
        return dict(zip(self._targets, estimates, strict=True))

    def correct(self, key: Hashable, image: Image, prompt: Prompt) -> None:
        self._targets[key] = self._targets[key].corrected(image, prompt)

    def remove(self, key: Hashable) -> None:
        del self._targets[key]

    def internals(self, key: Hashable) -> Internals:
        return self._targets[key].internals()
