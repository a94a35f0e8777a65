"""Rendered clips of any size and length, for timing. No tracker was tuned on them."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from skimage import data

from structrack.media.images import write_image
from structrack.regions import Region
from structrack.vot.datasets.layouts import ONLY_OBJECT, Sequence
from structrack_core.geometry import Box, Size
from structrack_core.imaging.masks import MaskPatch

LOOP = 16  # distinct frames; each target goes once round a circle


class Clip(NamedTuple):
    """Oval copies of one photograph that circle over another."""

    frame: Size
    side: int = 60  # of a target
    targets: int = 1
    masks: bool = False  # whether the first regions are masks or boxes

    def __str__(self) -> str:
        regions = f"{self.targets} targets" if self.targets > 1 else "mask" * self.masks
        return ", ".join(filter(None, ["{}x{}".format(*self.frame), f"{self.side} px", regions]))

    def background(self) -> np.ndarray:
        return cv2.resize(data.coffee()[..., ::-1], self.frame)

    def images(self) -> list[np.ndarray]:
        background = self.background()
        face = data.astronaut()[30:220, 140:310, ::-1]
        face = cv2.resize(face, (self.side, self.side), interpolation=cv2.INTER_AREA)
        images, oval = [background.copy() for _ in range(LOOP)], self._oval()
        for index, image in enumerate(images):
            for x, y, _, _ in self._boxes(index):
                cv2.copyTo(face, oval, image[y : y + self.side, x : x + self.side])
        return images

    def regions(self) -> list[Region]:
        """The first region of each target."""
        return [
            Region.from_mask(MaskPatch(self._oval(), *box[:2]))
            if self.masks
            else Region.from_box(box)
            for box in self._boxes(0)
        ]

    def sequence(self, folder: Path, length: int) -> Sequence:
        """The clip repeated to this length, with its JPEG files written into the folder."""
        files = [folder / f"{number}.jpg" for number in range(LOOP)]
        for file, image in zip(files, self.images(), strict=True):
            write_image(file, image)
        rows = [[region] for region in self.regions()]
        names = map(str, range(self.targets)) if self.targets > 1 else [ONLY_OBJECT]
        frames = [files[index % LOOP] for index in range(length)]
        return Sequence("clip", frames, dict(zip(names, rows, strict=True)))

    def _oval(self) -> np.ndarray:
        return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (self.side, self.side))

    def _boxes(self, index: int) -> list[Box]:
        """The targets stand in a grid."""
        columns = math.ceil(math.sqrt(self.targets))
        grid = (columns, math.ceil(self.targets / columns))
        centres = (np.indices(grid).reshape(2, -1).T[: self.targets] + 0.5) * self.frame / grid
        turn = np.exp(2j * np.pi * index / LOOP) * max(self.side / 8, 3)
        corners = np.rint(centres - self.side / 2 + (turn.real, turn.imag)).astype(int)
        return [(x, y, self.side, self.side) for x, y in corners.tolist()]
