"""Colours as 16 soft tones, which `cells` looks up."""

import math

import cv2
import numpy as np

from structrack_core.arrays import Array

TONE_WEIGHT = 0.5  # length of a pixel's tone vector; a cell's gradient vector is about 1


def _tone_table() -> Array:
    """For each colour of 5 bits a channel, its nearness to 4 greys and to 6 hues in 2 shades."""

    def unit(vectors: Array) -> Array:
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    colours = (np.indices((32, 32, 32)).reshape(3, 1, -1).T + 0.5) / 32
    light, a, b = (
        cv2.cvtColor(colours.astype(np.float32), cv2.COLOR_BGR2Lab).reshape(-1, 3, 1).swapaxes(0, 1)
    )
    greys = np.exp(-0.5 * ((light - np.linspace(5, 95, 4)) / 20) ** 2)
    shades = np.exp(-0.5 * ((light - np.array([25, 75])) / 25) ** 2)
    hues = np.exp(2.5 * np.cos(np.arctan2(b, a) - np.arange(6) * math.pi / 3))
    tints = (hues[:, :, None] * shades[:, None]).reshape(-1, 12)
    coloured = (a * a + b * b) / (a * a + b * b + 15**2)
    table = np.hstack([unit(greys) * np.sqrt(1 - coloured), unit(tints) * np.sqrt(coloured)])
    return np.ascontiguousarray(TONE_WEIGHT * table, np.float32)


TONES = _tone_table()
