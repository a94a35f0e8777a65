"""Checks the images that a tracker is given, and brings them to 8 bits."""

from typing import Any

import cv2
import numpy as np
import PIL.Image

from structrack_core.arrays import Image
from structrack_core.geometry import Size, size_of
from structrack_core.imaging.levels import Stretch


class Footage:
    """The frames of one run: all of one size."""

    def __init__(self, first: Any) -> None:
        first = as_array(first)
        self.size = checked_size(first)
        self._stretch = Stretch(np.asarray(first))

    def take(self, image: Any) -> Image:
        """The image as the families read it. Changes no state, so a refused call leaves none."""
        image = as_array(image)
        size = checked_size(image)
        if size != self.size:
            change = "the frame size changed from {}x{} to {}x{}".format(*self.size, *size)
            raise ValueError(f"{change}; start the targets again")
        return self._stretch(np.asarray(image))


def as_array(image: Any) -> Any:
    """A PIL image as OpenCV would hold it: BGR, or grey of its own depth. Else unchanged."""
    if not isinstance(image, PIL.Image.Image):
        return image
    if image.mode in ("L", "I", "F") or image.mode.startswith("I;16"):
        grey = np.asarray(image)
        return grey.astype(grey.dtype.newbyteorder("="))
    colour = image if image.mode == "RGB" else image.convert("RGBA")
    return cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR)


def checked_size(image: Any) -> Size:
    if not isinstance(image, np.ndarray):
        found = "None" if image is None else type(image).__name__
    elif image.dtype.kind not in "uif":
        found = f"{image.dtype} values"
    elif image.size == 0 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        found = f"shape {image.shape}"
    else:
        return size_of(image)
    raise ValueError(
        "an image is an array of integers or floats: HxW or HxWx1 grey, HxWx3 BGR or HxWx4 BGRA; "
        f"or a PIL image; got {found}"
    )
