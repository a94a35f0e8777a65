"""A box's colours, band by band: what stays the same when its target turns, bends or blurs."""

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import kernel
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.pixels import Pixels
from structrack_core.imaging.resampling import resample
from structrack_core.patches import patch_to_frame

SIDE = 32  # px of the patch
BANDS, LIGHTS, HUES = 3, 8, 9  # bins: from top to bottom, of brightness, of each colour difference
BINS = BANDS * LIGHTS * HUES**2
DARK = 30  # grey levels added to the brightness that colour differences are divided by


def palette(pixels: Pixels, box: RotatedBox) -> Array:
    """A unit vector; the product of two is their histograms' Bhattacharyya coefficient."""
    return _palette(pixels, patch_to_frame(box, (SIDE, SIDE)), (SIDE, SIDE))


@kernel
def _palette(pixels: Pixels, matrix: Array, size: tuple[int, int]) -> Array:
    patch, counts = resample(pixels, matrix, size), np.zeros(BINS, np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            blue, green, red = float(patch[y, x, 0]), float(patch[y, x, 1]), float(patch[y, x, 2])
            light = (blue + 2 * green + red) / 4
            place = y * BANDS // SIDE * LIGHTS + int(light * LIGHTS / 256)
            for difference in (red - green, blue - (red + green) / 2):
                hue = HUES / 2 + (HUES - 1) * difference / (light + DARK)
                place = place * HUES + int(min(max(hue, 0), HUES - 1))
            squared_radius = ((2 * x + 1 - SIDE) ** 2 + (2 * y + 1 - SIDE) ** 2) / SIDE**2
            counts[place] += max(1 - 0.8 * squared_radius, 0)  # the corners are background
    return np.asarray(np.sqrt(counts / counts.sum()))
