"""A network's tokens on and off an object, and whether another object's are the same ones."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from structrack_core.arrays import Array
from structrack_core.features.views import correlations


class Tokens(NamedTuple):
    """Unit vectors, measured from `mean`."""

    figure: Array
    ground: Array
    mean: Array

    @classmethod
    def of(cls, features: Array, logits: Array, mean: Array | None = None) -> Self:
        """From 1xNxC tokens in raster order and a finer mask's logits; by default, their mean."""
        tokens = features[0]
        scale = (len(tokens) / logits.size) ** 0.5
        shape = tuple(round(side * scale) for side in logits.shape[::-1])
        inside = (logits > 0).astype(np.float32)
        shares = cv2.resize(inside, shape, interpolation=cv2.INTER_AREA).ravel()
        mean = tokens.mean(axis=0) if mean is None else mean
        units = tokens - mean
        units /= np.linalg.norm(units, axis=1, keepdims=True) + 1e-9
        return cls(units[shares >= shares.max() / 2], units[shares < 0.1], mean)

    def margin(self, known: Sequence["Tokens"]) -> float:
        """By how much the figure's tokens are nearer to known figure than to known ground."""
        some = self.figure[:: 1 + len(self.figure) // 16]  # a few tell as much as all
        figure, ground = (np.vstack(each) for each in zip(*(k[:2] for k in known), strict=True))
        return float(
            np.mean(
                [
                    correlations(t, figure).max() - correlations(t, ground).max(initial=0)
                    for t in some
                ]
            )
        )
