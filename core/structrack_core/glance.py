"""Tells cheaply whether the picture round a box has changed."""

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import kernel
from structrack_core.geometry import RotatedBox, size_of
from structrack_core.imaging.pixels import Pixels
from structrack_core.patches import pixel_bounds

SAMPLES = 64  # a side
CONTEXT, MARGIN = 1.5, 8  # times the box's sides, and px more


class Glance:
    """A sample of the pixels in and round a box."""

    def __init__(self, image: Image, box: RotatedBox) -> None:
        rows, columns = pixel_bounds(box.scaled(CONTEXT), size_of(image), MARGIN)
        self._window = columns.start, rows.start, columns.stop, rows.stop
        self._seen = self._sample(image)

    def is_repeated_in(self, image: Image) -> bool:
        return self._sample(image) == self._seen

    def _sample(self, image: Image) -> bytes:
        return _sample(Pixels.of(image), *self._window).tobytes()


@kernel
def _sample(pixels: Pixels, left: int, top: int, right: int, bottom: int) -> Array:
    sample = np.empty((SAMPLES, SAMPLES, 3), np.uint8)
    across = (left + np.arange(SAMPLES) * (right - left) // SAMPLES) * pixels.column_step
    for y in range(SAMPLES):
        row = pixels.first + (top + y * (bottom - top) // SAMPLES) * pixels.row_step
        for x in range(SAMPLES):
            for channel in range(3):
                at = np.uint64(row + across[x] + channel * pixels.step)
                sample[y, x, channel] = pixels.memory[at]
    return sample
