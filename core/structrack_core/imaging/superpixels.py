"""SLIC superpixels of a patch."""

import cv2
import numpy as np
import skimage  # loads `segmentation`, which takes 0.15 s, only when it is used

from structrack_core.arrays import Array, Image

COMPACTNESS = 10.0


def segment(patch: Image, count: int, iterations: int = 10) -> Array:
    """HxW int32 labels, from 0, of about `count` superpixels of a BGR patch."""
    lab = cv2.cvtColor(patch.astype(np.float32) / 255, cv2.COLOR_BGR2Lab)
    # scikit-image scales the values to a range of 1; the compactness is in Lab units.
    compactness = COMPACTNESS / max(float(np.ptp(lab)), 1.0)
    labels = skimage.segmentation.slic(
        lab, count, compactness, iterations, convert2lab=False, start_label=0
    )
    return np.asarray(labels, np.int32)


def outlines(labels: Array) -> list[Array]:
    """One Nx2 outline per connected superpixel, as fractions of the patch from its centre."""
    found = []
    for label in np.unique(labels):
        inside = (labels == label).view(np.uint8)
        contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        found += [(contour[:, 0] + 0.5) / labels.shape[::-1] - 0.5 for contour in contours]
    return found
