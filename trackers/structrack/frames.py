"""Checks the images that a tracker is given."""

from typing import Any

import numpy as np

from structrack_core.arrays import Image
from structrack_core.geometry import Size, size_of


class Footage:
    """The frames of one run: all of one size."""

    def __init__(self, first: Any) -> None:
        self.size = _checked_size(first)

    def take(self, image: Any) -> Image:
        """The image as the families read it."""
        size = _checked_size(image)
        if size != self.size:
            change = "the frame size changed from {}x{} to {}x{}".format(*self.size, *size)
            raise ValueError(f"{change}; start the targets again")
        return np.asarray(image)


def _checked_size(image: Any) -> Size:
    if not isinstance(image, np.ndarray):
        found = "None" if image is None else type(image).__name__
    elif image.dtype != np.uint8:
        found = f"{image.dtype} values"
    elif image.size == 0 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        found = f"shape {image.shape}"
    else:
        return size_of(image)
    raise ValueError(
        f"an image is a uint8 array: HxW or HxWx1 grey, HxWx3 BGR or HxWx4 BGRA; got {found}"
    )
