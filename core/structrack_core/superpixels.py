"""SLIC superpixels of a patch."""

import cv2
import numpy as np
from skimage.segmentation import slic

from structrack_core.arrays import Array, Image


def segment(patch: Image, count: int, compactness: float = 10.0) -> Array:
    """HxW int32 labels, from 0, of about `count` superpixels of a BGR patch."""
    rgb = cv2.cvtColor(patch, cv2.COLOR_BGR2RGB)
    labels = slic(rgb, n_segments=count, compactness=compactness, start_label=0)
    return np.asarray(labels, np.int32)


def outlines(labels: Array) -> list[Array]:
    """One Nx2 outline per connected superpixel, as fractions of the patch from its centre."""
    found = []
    for label in np.unique(labels):
        inside = (labels == label).view(np.uint8)
        contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        found += [(contour[:, 0] + 0.5) / labels.shape[::-1] - 0.5 for contour in contours]
    return found
