"""Stretches frames of more than 8 bits, or of floats, to the 256 levels that trackers read."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from structrack_core.arrays import Array, Image

SAMPLE_PIXELS = 640 * 512  # all of a thermal camera's frame, so that a small target is seen
THINNING = 17  # quantiles need fewer pixels than extremes; a prime, to avoid a column pattern
REACH = 6  # how far a glare may widen the range, in spans of the middle 98% of the values
NOISE_MARGIN = 16  # room for a target as small as a hot pixel, in median deviations of the noise
MARGIN = 1 / 8  # of the range; keeps the nearest depth apart from "no depth"
OPENCV_TYPES = (np.uint16, np.int16, np.float32, np.float64)


class Levels(NamedTuple):
    """Of one frame, in its own units."""

    black: float
    white: float
    dark: float  # the 10% quantile
    middle: float
    bright: float  # the 90% quantile


def measure_levels(image: Array) -> Levels:
    """The range worth showing: without hot pixels, fill values, NaN, infinity or much of a glare.

    The very lowest and highest value count for little, since that is how a sensor says "invalid" or
    "saturated".
    """
    step = math.ceil(math.sqrt(image.shape[0] * image.shape[1] / SAMPLE_PIXELS))
    with np.errstate(over="ignore"):
        sample = np.atleast_3d(image)[::step, ::step, :3].astype(np.float32, order="C")
    finite = np.isfinite(sample)
    if not finite.all():
        sample[~finite] = sample[finite].min() if finite.any() else 0
    least, most = float(sample.min()), float(sample.max())
    pixels = sample.reshape(-1, sample.shape[2])
    smooth = cv2.medianBlur(sample, 3).reshape(pixels.shape)
    measured = (smooth > least) & (smooth < most)
    few = smooth[::THINNING][measured[::THINNING]]
    if few.size == 0 or few.min() == few.max():  # a drawing in two or three tones
        return Levels(least, most, least, least, least)
    shares = (0.01, 0.1, 0.5, 0.9, 0.99)
    low, dark, middle, bright, high = np.quantile(few, shares, method="inverted_cdf").tolist()
    reach = REACH * (high - low) or math.inf
    values = smooth[measured]
    low, high = max(float(values.min()), low - reach), min(float(values.max()), high + reach)
    noise = np.abs(pixels[::THINNING][measured[::THINNING]].astype(np.float64) - few)
    margin = max(MARGIN * (high - low), NOISE_MARGIN * float(np.median(noise)))
    return Levels(max(least, low - margin), min(most, high + margin), dark, middle, bright)


class Stretch:
    """Gives the same thing the same grey level throughout a video, as far as that can be known.

    A frame's picture depends on that frame and the first alone, so frames may be repeated or left
    out. uint8 frames pass unchanged.
    """

    def __init__(self, first: Array) -> None:
        self._first = None if first.dtype == np.uint8 else measure_levels(first)

    def __call__(self, image: Array) -> Image:
        """HxW or HxWxC numbers as uint8 of that shape. NaN is black."""
        if image.dtype == np.uint8:
            return image
        now = measure_levels(image)
        black, white = _steady_range(self._first or now, now)
        gain = 255 / (white - black) if white > black else 0.0
        values = image if image.dtype in OPENCV_TYPES else image.astype(np.float32)
        return cv2.addWeighted(values, gain, values, 0, -gain * black, dtype=cv2.CV_8U)

    def bgr(self, image: Array) -> Image:
        """HxWx3 uint8, of a grey or BGR frame."""
        picture = self(image)
        return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture


def _steady_range(first: Levels, now: Levels) -> list[float]:
    """The median of three opinions on black and white, each of which one kind of change misleads.

    The frame's own range is misled by a hot thing that comes or goes; the first range moved by the
    drift, by a change of gain; and the first range fitted to the bulk of the values, by a pan.
    """
    start, own = np.array(first[:2]), np.array(now[:2])
    drifted = start + np.median([*(own - start), now.middle - first.middle])
    fitted = own
    if first.bright > first.dark and now.bright > now.dark:
        gain = (now.bright - now.dark) / (first.bright - first.dark)
        fitted = now.dark + gain * (start - first.dark)
    return list(np.median([own, drifted, fitted], axis=0))
