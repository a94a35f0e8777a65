"""Outlines the target for `fusion-mask`: cuts a crop round it, and asks SAM 2.1 for masks."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from structrack.families.loop import Prompt
from structrack.models.segmenter import Prediction, Segmenter
from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, overlap, size_of
from structrack_core.imaging.masks import (
    MaskScores,
    crop_mask,
    fill_box,
    snap_to_edges,
)
from structrack_core.imaging.outlines import Outline, find_outline
from structrack_core.patches import crop

FIRST_MASK_OVERLAP = 0.6  # a first mask that fits the given box worse gives way to the filled box
# The crop is the target plus this many times its side. A mask's outline gains more from detail than
# from reach, so its crop is cut closer, down to where the segmenter sees every pixel.
CONTEXT, MASK_CONTEXT = 2.5, 0.8
GROWTH, SHRINKAGE = 0.7, 0.25  # how far the crop's size follows the target's, per look
SMALLEST_CROP = 32  # px


class Candidate(NamedTuple):
    """One of the segmenter's masks."""

    logits: Array
    patch: Image
    region: RotatedBox
    outline: Outline
    quality: float = 1.0  # the segmenter's estimate of its overlap with the truth
    confidence: float = 1.0  # that, times its belief that the target is present
    source: tuple[Prediction, int] | None = None  # what `Segmenter.remember` takes

    def fit(self, box: RotatedBox) -> float:
        """The overlap of a box with the mask's own at the same angle."""
        return overlap(self.outline.box_at(box.angle), box)

    def scores(self, region: RotatedBox) -> MaskScores:
        return MaskScores.of(snap_to_edges(self.logits, self.patch), region)


class Outliner:
    def __init__(self, segmenter: Segmenter, image: Image, given: Prompt) -> None:
        self._segmenter, self._is_close = segmenter, given.mask is not None
        self._frame_size, self._crop_size = size_of(image), (segmenter.size, segmenter.size)
        self._span = self._wanted_span(given.box)
        self.first = self._start(image, given)

    def masks_near(self, image: Image, box: RotatedBox, afresh: bool = False) -> list[Candidate]:
        """With `afresh`, in a crop that suits this box rather than the target of late."""
        region = self._region(box, self._wanted_span(box) if afresh else self._span)
        patch = crop(image, region, self._crop_size)
        return list(_candidates(self._segmenter.predict(patch), patch, region))

    def remember(self, mask: Candidate) -> None:
        if mask.source:
            self._segmenter.remember(*mask.source)

    def zoom_to(self, box: RotatedBox) -> None:
        self._span = self._wanted_span(box)

    def zoom_towards(self, box: RotatedBox) -> None:
        wanted = self._wanted_span(box)
        self._span *= (wanted / self._span) ** np.where(wanted > self._span, GROWTH, SHRINKAGE)

    def _start(self, image: Image, given: Prompt) -> Candidate:
        """Teach the segmenter the given mask, or its own that best fits the given box."""
        box, region = given.box, self._region(given.box, self._span)
        patch = crop(image, region, self._crop_size)
        covered = crop_mask(given.mask or fill_box(box, self._frame_size), region, self._crop_size)
        logits, best = covered - min(0.5, covered.max() - 1e-3), FIRST_MASK_OVERLAP
        bounds = RotatedBox.from_box(box.bounds())
        prompts = [bounds.blended(box.upright(), 0.4), bounds, bounds.scaled(1.1)]
        for prompt in [] if given.mask else prompts:
            corner, opposite = (region.to_fractions(prompt.corners()[::2]) + 0.5) * self._crop_size
            prediction = self._segmenter.start(patch, np.concatenate([corner, opposite - corner]))
            for candidate in _candidates(prediction, patch, region):
                if (fit := candidate.fit(box)) > best:
                    logits, best = candidate.logits, fit
        self._segmenter.start(patch, logits > 0)
        outline = find_outline(logits > 0, region) or Outline(box.corners())
        return Candidate(logits, patch, region, outline)

    def _wanted_span(self, box: RotatedBox) -> Array:
        bounds = RotatedBox.from_box(box.bounds())
        span = np.add(bounds[2:4], CONTEXT * bounds.side)
        if self._is_close:
            span = np.clip(self._crop_size, np.add(bounds[2:4], MASK_CONTEXT * bounds.side), span)
        return np.asarray(np.minimum(np.maximum(span, SMALLEST_CROP), self._frame_size))

    def _region(self, box: RotatedBox, span: Array) -> RotatedBox:
        """Round the box, but inside the frame: the model knows nothing of padding."""
        centre = np.clip(box[:2], span / 2, self._frame_size - span / 2)
        return RotatedBox(*centre.tolist(), *span.tolist())


def _candidates(prediction: Prediction, patch: Image, region: RotatedBox) -> Iterator[Candidate]:
    presence = 0.5 + 0.5 * math.tanh(prediction.object_score / 2)  # the sigmoid
    for choice in range(len(prediction.ious)):
        logits = prediction.crop_logits(choice)
        if outline := find_outline(logits > 0, region):
            quality = min(max(float(prediction.ious[choice]), 0.0), 1.0)
            source = (prediction, choice)
            yield Candidate(logits, patch, region, outline, quality, quality * presence, source)
