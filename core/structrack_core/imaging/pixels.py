"""Any view of a frame as kernels read it: in place, so that no layout costs a copy of the frame."""

from typing import NamedTuple, Self

import numpy as np

from structrack_core.arrays import Array, Image


class Pixels(NamedTuple):
    """Channel c of pixel (x, y) is memory[first + y * row_step + x * column_step + c * step]."""

    memory: Array  # read-only bytes, from the view's lowest address to its highest
    first: int
    rows: int
    columns: int
    row_step: int
    column_step: int
    step: int  # 0 for grey, and -1 for `rgb[..., ::-1]`

    @classmethod
    def of(cls, image: Image) -> Self:
        """Of an HxW, HxWx1, HxWx3 or HxWx4 uint8 array."""
        if image.flags.c_contiguous:
            memory, first = image.reshape(-1), 0
        else:
            reaches = [(n - 1) * step for n, step in zip(image.shape, image.strides, strict=True)]
            lowest = image[tuple(slice(-1, None) if reach < 0 else slice(1) for reach in reaches)]
            memory = np.lib.stride_tricks.as_strided(lowest, [sum(map(abs, reaches)) + 1], [1])
            first = -sum(reach for reach in reaches if reach < 0)
        memory.flags.writeable = False  # of this view; one compiled kernel then serves all frames
        step = image.strides[2] if image.shape[2:] > (1,) else 0
        (rows, columns), (row_step, column_step) = image.shape[:2], image.strides[:2]
        return cls(memory, first, rows, columns, row_step, column_step, step)
