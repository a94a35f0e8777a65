"""A mask of the target from its colours and its shape in the tracked box."""

from typing import NamedTuple

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.fourier import centred
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.masks import MaskPatch, crop_mask
from structrack_core.learners.colour import ColourModel
from structrack_core.patches import crop, patch_to_frame

SIZE, CONTEXT = (64, 64), 2.2  # the patch, and its sides over the box's
COLOUR_RATE, SHAPE_RATE = 0.04, 0.05
SUREST = 0.95  # the most that one pixel's colour can say
SHAPE_WEIGHT = 4.0  # log-odds between the inside and the outside of the remembered shape

_ACROSS = np.abs(centred(SIZE[0], 2 * CONTEXT / SIZE[0])).astype(np.float32)  # 1 at the box's edge
_RADIUS = (_ACROSS**4 + _ACROSS[:, None] ** 4) ** 0.25  # 1 on a box with rounded corners
CORE = np.maximum(1 - _RADIUS**2, 0)
SURROUND = (np.maximum(_ACROSS, _ACROSS[:, None]) > 1.1).astype(np.float32)
BOX_LOG_ODDS = np.clip(4 * (1 - _RADIUS), -9, 0)


class Segment(NamedTuple):
    log_odds: Array  # per patch pixel
    region: RotatedBox
    fitted: RotatedBox  # the box, moved and stretched as the mask has since the first frame


class ColourSegmenter:
    def __init__(self, image: Image, box: RotatedBox, mask: MaskPatch | None) -> None:
        self.colours = ColourModel()
        self._exact = mask is not None
        self._shape: Array = np.full(SIZE, 0.5, np.float32)
        region = box.scaled(CONTEXT)
        patch = crop(image, region, SIZE)
        if mask is None:
            inside = np.ones(SIZE, np.float32)
            for _ in range(3):
                self._learn_colours(patch, inside, 1.0)
                inside = _probability(self._log_odds(patch))
        else:
            inside = crop_mask(mask, region, SIZE)
            self.colours.learn(patch, np.stack([inside, 1 - inside]), 1.0)
        self._shape = self._first_shape = _soften(inside)
        self._first_moments = _moments(_probability(self._log_odds(patch)))

    def update(self, image: Image, box: RotatedBox) -> Segment:
        """Segment the target in this box, and learn from the result."""
        region = box.scaled(CONTEXT)
        patch = crop(image, region, SIZE)
        log_odds = self._log_odds(patch)
        inside = _probability(log_odds)
        self._learn_colours(patch, inside, COLOUR_RATE)
        self._shape = self._shape + SHAPE_RATE * (
            _soften(inside) + self._first_shape - 2 * self._shape
        )

        (x, y, width, height), first = _moments(inside), self._first_moments
        fitted = box.moved((x - first[0]) * region.width, (y - first[1]) * region.height)
        fitted = fitted.resized(box.width * width / first[2], box.height * height / first[3])
        return Segment(log_odds, region, fitted)

    def silhouette(self, target: tuple[float, float], cells: int) -> Array:
        """The remembered shape, 0 to 1, on a square map in which the box is `target` cells."""
        region = RotatedBox(SIZE[0] / 2, SIZE[1] / 2, *(np.divide(SIZE, target) * cells / CONTEXT))
        matrix = cv2.invertAffineTransform(patch_to_frame(region, (cells, cells)))
        shrunk = cv2.warpAffine(cv2.blur(self._shape, (3, 3)), matrix, (cells, cells))
        return np.asarray(np.minimum(1.3 * shrunk, 1))  # undoes what the blurs took off the inside

    def _log_odds(self, patch: Image) -> Array:
        posterior = self.colours.posterior(patch).clip(1 - SUREST, SUREST)
        colour = cv2.GaussianBlur(np.log(posterior / (1 - posterior)), (7, 7), 1.5)
        return np.asarray(colour + BOX_LOG_ODDS + SHAPE_WEIGHT * (self._shape - 0.5))

    def _learn_colours(self, patch: Image, inside: Array, rate: float) -> None:
        # A first mask shows which parts of the box are background; a first box leaves it a guess.
        if self._exact:
            weights = [inside * (1 - SURROUND), np.maximum(SURROUND, (1 - inside) ** 4)]
        else:
            weights = [inside * CORE, SURROUND]
        self.colours.learn(patch, np.array(weights), rate)


def _probability(log_odds: Array) -> Array:
    """Twice as steep as the odds imply, so that doubtful pixels teach little."""
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds))


def _soften(inside: Array) -> Array:
    return cv2.GaussianBlur(inside, (9, 9), 2)


def _moments(inside: Array) -> tuple[float, float, float, float]:
    """Centre and standard deviations in x and y, as fractions of the patch."""
    moments = cv2.moments(inside)
    mass = moments["m00"] + 1e-6
    x, y = (moments[key] / mass / SIZE[0] for key in ("m10", "m01"))
    width, height = ((moments[key] / mass + 1) ** 0.5 / SIZE[0] for key in ("mu20", "mu02"))
    return x, y, width, height
