"""A training sample that shows the target on another background."""

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import kernel


@kernel
def transplant(maps: Array, silhouette: Array, shift: int) -> Array:
    """A sample with the target in place and all else rolled `shift` cells down and right."""
    rows, columns, channels = maps.shape
    mean = np.zeros(channels, np.float32)
    for cell in maps.reshape(-1, channels):
        for channel in range(channels):
            mean[channel] += cell[channel] * np.float32(1 / (rows * columns))
    sample = np.empty_like(maps)
    for y in range(rows):
        for x in range(columns):
            from_y, from_x = (y - shift) % rows, (x - shift) % columns
            own, other, blend = maps[y, x], maps[from_y, from_x], sample[y, x]
            kept = silhouette[y, x]
            brought = (np.float32(1) - kept) * (np.float32(1) - silhouette[from_y, from_x])
            for channel in range(channels):
                blend[channel] = kept * (own[channel] - mean[channel])
                blend[channel] += brought * (other[channel] - mean[channel])
    return sample
