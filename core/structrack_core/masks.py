"""Masks of a target: between a frame's pixels and a patch's scores."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, Size, size_of
from structrack_core.patches import patch_to_frame, pixel_bounds

EDGE_WINDOW, EDGE_NOISE = (7, 7), 50.0  # px; variance in grey levels squared


class MaskPatch(NamedTuple):
    """The part of a frame's mask that may be set, and where its top left pixel lies."""

    pixels: Array  # uint8, 0 or 1, C-contiguous
    x: int
    y: int


def crop_mask(mask: MaskPatch, region: RotatedBox, size: Size) -> Array:
    """The mask's coverage of each patch pixel, float32 from 0 to 1."""
    matrix = patch_to_frame(region, size, (mask.x, mask.y))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(mask.pixels.astype(np.float32), matrix, size, flags=flags)


def paste_mask(scores: Array, region: RotatedBox, frame_size: Size) -> MaskPatch:
    """The frame pixels at which a float32 patch of the region, interpolated, is positive."""
    rows, columns = pixel_bounds(region, frame_size)
    matrix = patch_to_frame(region, size_of(scores), (columns.start, rows.start))
    size = (columns.stop - columns.start, rows.stop - rows.start)
    pasted = cv2.warpAffine(scores, matrix, size)
    return MaskPatch((pasted > 0).view(np.uint8), columns.start, rows.start)


def fill_box(box: RotatedBox, frame_size: Size) -> MaskPatch:
    """The frame pixels whose centres lie in the box."""
    rows, columns = pixel_bounds(box, frame_size)
    x = np.arange(columns.start, columns.stop, dtype=np.float32) + (0.5 - box.cx)
    y = np.arange(rows.start, rows.stop, dtype=np.float32)[:, None] + (0.5 - box.cy)
    cos, sin = math.cos(box.angle), math.sin(box.angle)
    along, across = (x * cos + y * sin, y * cos - x * sin) if box.angle else (x, y)
    inside = (abs(along) <= box.width / 2) & (abs(across) <= box.height / 2)
    return MaskPatch(inside.view(np.uint8), columns.start, rows.start)


def snap_to_edges(logits: Array, patch: Image) -> Array:
    """Scores of the same sign but near the patch's edges: a guided filter on each colour."""
    guide, scores = patch.astype(np.float32), cv2.merge([np.tanh(logits / 2)] * 3)

    def local(values: Array) -> Array:
        return cv2.blur(values, EDGE_WINDOW)

    mean_guide, mean_score = local(guide), local(scores)
    variance = local(guide * guide) - mean_guide * mean_guide
    slope = (local(guide * scores) - mean_guide * mean_score) / (variance + EDGE_NOISE)
    fitted = local(slope) * guide + local(mean_score - slope * mean_guide)
    return np.asarray(fitted[..., 0] + fitted[..., 1] + fitted[..., 2])
