"""VOT's run-length form of a mask."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from structrack_core.arrays import Array
from structrack_core.patches import MaskPatch


@dataclass(frozen=True)
class EncodedMask:
    """A window at (x, y), read row by row as runs of background and object in turn."""

    x: int
    y: int
    width: int
    height: int
    runs: Array

    @classmethod
    def encode(cls, patch: MaskPatch) -> Self:
        height, width = patch.pixels.shape
        changes = np.flatnonzero(np.diff(patch.pixels.ravel() != 0, prepend=False))
        runs = np.diff(changes, prepend=0, append=width * height)
        return cls(patch.x, patch.y, width, height, runs)

    def decode(self) -> MaskPatch:
        pixels = np.zeros(self.width * self.height, np.uint8)
        pixels[: self.runs.sum()] = np.repeat(np.arange(len(self.runs)) % 2 == 1, self.runs)
        return MaskPatch(pixels.reshape(self.height, self.width), self.x, self.y)

    def __str__(self) -> str:
        numbers = [self.x, self.y, self.width, self.height, *self.runs.tolist()]
        return "m" + ",".join(map(str, numbers))
