"""A confidence for trackers whose own scores have no absolute meaning."""

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import kernel
from structrack_core.geometry import RotatedBox
from structrack_core.patches import crop_grey

THUMBNAIL = (16, 16)
CONTEXT = 1.2  # takes in the outline, which is all that a plain target has
SMALLEST_SIDE = 8.0  # px
RATE = 0.15
VISIBLE_ABOVE = 0.3


class AppearanceCheck:
    """Correlates the tracked box with a running thumbnail of the target."""

    def __init__(self, image: Image, box: RotatedBox) -> None:
        self._template = _standardise(_thumbnail(image, box))

    def confidence(self, image: Image, box: RotatedBox) -> float:
        """0 to 1. The thumbnail learns from the box in proportion to the square of this value."""
        return _match_and_learn(self._template, _thumbnail(image, box))


def _thumbnail(image: Image, box: RotatedBox) -> Image:
    return crop_grey(image, box.scaled(CONTEXT).at_least(SMALLEST_SIDE), THUMBNAIL)


@kernel
def _standardise(pixels: Array) -> Array:
    values = pixels.ravel().astype(np.float64)
    values -= values.mean()
    values /= np.sqrt((values * values).sum()) + 1e-6
    return values


@kernel
def _match_and_learn(template: Array, thumbnail: Image) -> float:
    values = _standardise(thumbnail)
    correlation = (values * template).sum() / (np.sqrt((template * template).sum()) + 1e-6)
    confidence: float = min(max(correlation, 0.0), 1.0)
    template += RATE * confidence**2 * (values - template)
    return confidence
