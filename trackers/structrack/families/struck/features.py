"""Pairs each choice of Struck's features with its kernel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.features.haar import haar_features
from structrack_core.features.histogram import CELLS, histogram_features
from structrack_core.features.hog import hog_features
from structrack_core.features.raw import raw_features
from structrack_core.learners.kernels import Gaussian, Intersection, Kernel, MeanOf


class Feature(NamedTuple):
    describe: Callable[[Image, Array], Array]  # a grey patch and Nx4 boxes to NxD
    kernel: Kernel
    length: int


FEATURES = {
    "haar": Feature(haar_features, Gaussian(0.2), 192),
    "raw": Feature(raw_features, Gaussian(0.1), 256),
    "histogram": Feature(histogram_features, Intersection(1 / (255 * CELLS)), 480),
    "hog": Feature(hog_features, Intersection(1 / 255), 512),
}


def choose_features(names: str) -> Feature:
    """Several features take the mean of their kernels, as in Struck.

    MBestStruck's own pair, HOG and histograms, is one vector under one unweighted kernel.
    """
    parts = [FEATURES[name] for name in names.split("+")]
    if len(parts) == 1:
        return parts[0]
    ends = np.cumsum([part.length for part in parts]).tolist()
    spans = [(p.kernel, slice(end - p.length, end)) for p, end in zip(parts, ends, strict=True)]
    is_papers_pair = set(names.split("+")) == {"hog", "histogram"}
    return Feature(
        lambda grey, boxes: np.hstack([part.describe(grey, boxes) for part in parts]),
        Intersection(1 / 255) if is_papers_pair else MeanOf(spans),
        ends[-1],
    )
