"""VOT's run-length form of a mask."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from structrack_core.arrays import Array
from structrack_core.imaging.masks import MaskPatch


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
        inside = patch.pixels.ravel() != 0
        changes = (inside[1:] != inside[:-1]).nonzero()[0] + 1
        ends = np.concatenate(([0, 0] if inside[0] else [0], changes, [inside.size]))
        return cls(patch.x, patch.y, width, height, ends[1:] - ends[:-1])

    def decode(self) -> MaskPatch:
        pixels = np.zeros(self.width * self.height, np.uint8)
        pixels[: self.runs.sum()] = np.repeat(np.arange(len(self.runs)) % 2 == 1, self.runs)
        return MaskPatch(pixels.reshape(self.height, self.width), self.x, self.y)

    def __str__(self) -> str:
        numbers = [self.x, self.y, self.width, self.height, *self.runs.tolist()]
        return "m" + ",".join(map(str, numbers))
