"""How likely each colour is to belong to the target rather than to its surroundings."""

from typing import NamedTuple, Self

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import inline, subkernel

BINS = 16**3
RARE = 1e-4  # a colour with a smaller share of both histograms stays near UNSEEN
UNSEEN = 0.4
NEGLIGIBLE = 1e-12  # keeps decayed bins out of the slow denormal range


class ColourModel(NamedTuple):
    histograms: Array  # of the target, and of its surroundings
    posterior: Array  # each bin's probability of being target

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros((2, BINS), np.float32), np.full(BINS, UNSEEN, np.float32))


@inline
def _bin(patch: Image, y: int | np.uint64, x: int | np.uint64) -> np.uint64:
    return np.uint64(patch[y, x, 0] // 16 * 256 + patch[y, x, 1] // 16 * 16 + patch[y, x, 2] // 16)


@subkernel
def learn_colours(model: ColourModel, patch: Image, weights: Array, rate: float) -> None:
    """Blend in a BGR patch whose pixels count 2xHxW float32: for target, and for surround."""
    histograms, posterior = model
    for label in range(2):
        histogram, counts = histograms[label], weights[label]
        for i in range(BINS):
            histogram[i] = max(histogram[i] * np.float32(1 - rate), np.float32(NEGLIGIBLE))
        scale = np.float32(rate / (counts.sum() + 1e-6))
        for y in range(counts.shape[0]):
            for x in range(counts.shape[1]):
                if counts[y, x] > 0:
                    histogram[_bin(patch, y, x)] += counts[y, x] * scale
    for i in range(BINS):
        target, surround = histograms[0, i], histograms[1, i]
        posterior[i] = (target + np.float32(UNSEEN * RARE)) / (target + surround + np.float32(RARE))


@subkernel
def colour_posterior(model: ColourModel, patch: Image, step: int) -> Array:
    """The float32 probability of being target, for every `step`-th row and column."""
    posterior = model.posterior
    values = np.empty((patch.shape[0] // step, patch.shape[1] // step), np.float32)
    for y in range(values.shape[0]):
        for x in range(values.shape[1]):
            values[y, x] = posterior[_bin(patch, np.uint64(y * step), np.uint64(x * step))]
    return values
