"""What the whole picture did between two frames: a shift, or a cut to another shot."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, Size, size_of
from structrack_core.patches import crop

THUMBNAIL = (64, 64)
WINDOW = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)
CLEAR_PEAK = 0.2  # of the phase correlation; below it the frames share too little
SAME_COLOURS = 0.8  # Bhattacharyya coefficient; below it, and with no clear peak, a shot is new


class CameraMotion(NamedTuple):
    shift: tuple[float, float] = (0.0, 0.0)  # px
    is_cut: bool = False


@dataclass(frozen=True, eq=False)
class Thumbnail:
    green: Array  # windowed
    colours: Array  # square roots of a histogram's shares
    frame_size: Size

    @classmethod
    def of(cls, image: Image) -> Self:
        small = crop(image, RotatedBox.from_box((0, 0, *size_of(image))), THUMBNAIL)
        counts = cv2.calcHist([small], [0, 1, 2], None, [8] * 3, [0, 256] * 3)
        return cls(small[..., 1] * WINDOW, np.sqrt(counts.ravel() / WINDOW.size), size_of(image))

    def motion_since(self, earlier: "Thumbnail") -> CameraMotion:
        (x, y), peak = cv2.phaseCorrelate(earlier.green, self.green)
        if peak > CLEAR_PEAK:
            width, height = self.frame_size
            return CameraMotion((x * width / THUMBNAIL[0], y * height / THUMBNAIL[1]))
        return CameraMotion(is_cut=float(self.colours @ earlier.colours) < SAME_COLOURS)
