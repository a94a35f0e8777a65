"""What depends on a crop's shape: the order of its tokens, and the encodings of their positions.

The graphs take these tables as inputs, so one export serves every shape.
"""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from structrack.models.runtime import Floats

GREY = 115  # pads a crop, and is the zero of the pixels in the first layer
WAVE_BASE = 10000  # the ratio of the longest wave to the shortest, in every encoding
IMAGE_WIDTH, MEMORY_WIDTH = 256, 64  # channels of a token at stride 16, and of a remembered one


def nested_order(rows: int, columns: int, levels: int) -> NDArray[np.int64]:
    """Raster indices of a grid, ordered so that each 2x2, 4x4, ... cell is a run of tokens.

    Windows, pooling and upscaling then need only a reshape.
    """
    order = np.arange(rows * columns, dtype=np.int64).reshape(rows, columns, 1)
    for _ in range(levels):
        rows, columns = rows // 2, columns // 2
        order = order.reshape(rows, 2, columns, 2, -1).swapaxes(1, 2)
    return order.ravel()


def frequencies(count: int) -> NDArray[np.float64]:
    return np.power(WAVE_BASE, -np.arange(count) / count)


class Grid:
    """The tables for crops of `shape`, (height, width), from an export's `embeddings`."""

    def __init__(self, embeddings: Mapping[str, Floats], shape: tuple[int, int]) -> None:
        rows, columns = shape[0] // 4, shape[1] // 4
        order4 = nested_order(rows, columns, levels=3)
        order16 = nested_order(rows // 4, columns // 4, levels=1)
        first_cells = order4 + order4 // columns  # in a grid with one more row and column
        self._cells = first_cells[:, None] + [0, 1, columns + 1, columns + 2]

        background = cv2.resize(
            embeddings["background"], (columns, rows), interpolation=cv2.INTER_CUBIC
        )
        position = background + np.tile(embeddings["window"], (rows // 8, columns // 8, 1))
        inside = self.patches(np.full((*shape, 3), GREY + 1, np.uint8)) - GREY
        offset = inside @ embeddings["grey_response"]  # SAM pads with its mean colour, not GREY

        size = np.array([columns // 4, rows // 4])
        xy = np.argwhere(np.ones(size[::-1]))[:, ::-1]  # (N, 2), in raster order
        turns = (xy[..., None] * frequencies(IMAGE_WIDTH // 4)).reshape(len(xy), -1)
        phases = (2 * (xy + 0.5) / size - 1) @ embeddings["waves"]
        floats = {
            "patch_position": position.reshape(rows * columns, -1)[order4] + offset,
            "image_position": 0.1 * _sines((xy + 1) / size, IMAGE_WIDTH),
            "memory_position": _sines((xy + 1) / size, MEMORY_WIDTH),
            "decoder_position": np.hstack([np.sin(phases), np.cos(phases)]),
            "cos": np.cos(turns)[None],
            "sin": np.sin(turns)[None],
        }
        self.tables: dict[str, np.ndarray] = {
            **{name: np.ascontiguousarray(table, np.float32) for name, table in floats.items()},
            "nested16": order16,
            "raster16": order16.argsort(),
            "raster4": order4.argsort().reshape(rows, columns),
            "planes16": np.array([1, -1, *size[::-1]], np.int64),
        }

    def patches(self, crop: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The 8x8 pixels that end with each 4x4 cell, as four cells: (N, 192), in nested order."""
        padded = cv2.copyMakeBorder(crop, 4, 0, 4, 0, cv2.BORDER_CONSTANT, value=(GREY,) * 3)
        runs = padded.reshape(len(padded) // 4, 4, -1).view("V12")  # four pixels move as one item
        cells = np.ascontiguousarray(runs.swapaxes(1, 2)).view(np.uint8).reshape(-1, 48)
        return np.asarray(cells.take(self._cells, axis=0)).reshape(len(self._cells), -1)


def _sines(fractions: NDArray[np.float64], width: int) -> NDArray[np.float64]:
    """Interleaved sines and cosines of y, then of x, for `fractions` (N, 2) of (x, y)."""
    phases = 2 * np.pi * fractions[:, ::-1, None] * frequencies(width // 4)
    return np.stack([np.sin(phases), np.cos(phases)], axis=-1).reshape(-1, width)
