"""Tells cheaply whether the picture round a box has changed."""

import cv2
import numpy as np

from structrack_core.arrays import Image
from structrack_core.geometry import RotatedBox, size_of
from structrack_core.patches import pixel_bounds

SAMPLES = (64, 64)
CONTEXT, MARGIN = 1.5, 8  # times the box's sides, and px more


class Glance:
    """A sample of the pixels in and round a box."""

    def __init__(self, image: Image, box: RotatedBox) -> None:
        self._window = pixel_bounds(box.scaled(CONTEXT), size_of(image), MARGIN)
        self._seen = self._sample(image)

    def is_repeated_in(self, image: Image) -> bool:
        return np.array_equal(self._sample(image), self._seen)

    def _sample(self, image: Image) -> Image:
        return cv2.resize(image[self._window], SAMPLES, interpolation=cv2.INTER_NEAREST)
