"""Mask images."""

from pathlib import Path

import cv2
import numpy as np

from structrack.media.images import read_image
from structrack_core.arrays import Array


def read_mask(path: Path) -> Array:
    """HxW uint8, 1 where the picture is neither black nor transparent."""
    if path.suffix.lower() in (".jpg", ".jpeg"):  # compression leaves specks round the object
        grey = read_image(path, cv2.IMREAD_GRAYSCALE)
        return np.asarray(grey > grey.max() / 2, np.uint8)
    image = np.atleast_3d(read_image(path, cv2.IMREAD_UNCHANGED))
    if image.shape[2] == 4 and not image[..., 3].all():
        return np.asarray(image[..., 3] != 0, np.uint8)
    return np.asarray(image[..., :3].any(axis=2), np.uint8)
