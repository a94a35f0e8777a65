"""Where one more key would help most."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

REACH = 25  # frames on each side of a key in which it mends errors
LONGEST = 200  # frames that get one piece of advice
COUNT = 10  # of frames to name


class Advice(NamedTuple):
    frame: int
    target: Hashable
    gain: float  # the frames' worth of overlap that is in doubt round it
    reason: str


def describe(advice: list[Advice]) -> str:
    lines = [f"  frame {each.frame}, target {each.target}: {each.reason}" for each in advice]
    return "\n".join(["one more key would help most at", *lines]) if advice else ""


class Adviser:
    """Hears of each frame between keys in turn, and keeps the best frame of the worst stretches."""

    def __init__(self) -> None:
        self.best: list[Advice] = []
        self._heard: dict[Hashable, list[tuple[int, float, str]]] = defaultdict(list)

    def hear(self, target: Hashable, frame: int, doubt: float, reason: str) -> None:
        self._heard[target].append((frame, doubt, reason))
        if len(self._heard[target]) == LONGEST:
            self.conclude(target)

    def conclude(self, target: Hashable) -> None:
        """The target's stretch has ended."""
        if not (heard := self._heard.pop(target, None)):
            return
        frames, doubts, reasons = zip(*heard, strict=True)
        gains = np.convolve(doubts, np.bartlett(2 * REACH + 1))[REACH:-REACH]
        at = int(gains.argmax())
        self.best.append(Advice(frames[at], target, float(gains[at]), reasons[at]))
        self.best = sorted(self.best, key=lambda advice: -advice.gain)[:COUNT]
