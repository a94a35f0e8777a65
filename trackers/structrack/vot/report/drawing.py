"""Draws stored regions on a sequence's frames."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from structrack.media.images import read_image
from structrack.regions import Region
from structrack_core.arrays import Array, Image
from structrack_core.imaging.levels import Stretch

Colour = tuple[int, int, int]  # BGR
BLACK: Colour = (0, 0, 0)
TRUTH: Colour = (255, 255, 255)
SUBPIXEL_BITS = 4
FAR = 10**6  # pixels; OpenCV draws in 32 bits


class View(NamedTuple):
    """A picture shows the frame from this corner on, at this scale."""

    left: float = 0
    top: float = 0
    scale: float = 1


def read_frame(sequence: Any, index: int) -> Array:
    return read_image(sequence.frame(index).filename())


def as_bgr(image: Array, stretch: Stretch | None = None) -> Image:
    """8 bits, to draw on."""
    return np.array((stretch or Stretch(image)).bgr(image), order="C")


def outline(picture: Image, region: Region, colour: Colour, view: View, weight: int = 2) -> None:
    shapes = [region.points]
    if mask := region.mask:
        borders, _ = cv2.findContours(mask.pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        shapes = [border[:, 0] + (mask.x + 0.5, mask.y + 0.5) for border in borders]
    # OpenCV puts whole coordinates at the centres of pixels; ours lie on their corners.
    placed = (((shape - view[:2]) * view.scale - 0.5).clip(-FAR, FAR) for shape in shapes)
    lines = [(np.nan_to_num(shape) * 2**SUBPIXEL_BITS).round().astype(np.int32) for shape in placed]
    if colour == TRUTH:  # a dark edge, so that it shows on snow or sky
        cv2.polylines(picture, lines, True, BLACK, weight + 2, cv2.LINE_AA, SUBPIXEL_BITS)
    cv2.polylines(picture, lines, True, colour, weight, cv2.LINE_AA, SUBPIXEL_BITS)
