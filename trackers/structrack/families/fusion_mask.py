"""The frame loop of `fusion-mask`: `fusion` carries the target, and SAM 2.1 outlines it.

The segmenter runs every few frames, and on every frame while `fusion` is unsure or the two
disagree. Each checks the other: a mask that jumps away from both the last one and a sure `fusion`
is refused, and a sure mask that `fusion` has drifted from starts it again.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from structrack.families.fusion import DOUBTFUL_STRENGTH, FusionLoop
from structrack.models.segmenter import Prediction, Segmenter
from structrack.options import FusionMaskOptions
from structrack.regions import Region
from structrack.result import Internals, Result
from structrack.tracker import Start
from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, Size, overlap, size_of
from structrack_core.masks import MaskPatch, crop_mask, fill_box, paste_mask, snap_to_edges
from structrack_core.outlines import Outline, find_outline
from structrack_core.patches import crop

CALM_STRENGTH, CALM_AGREEMENT = 0.7, 0.7
# How good the segmenter must think a mask is: anywhere; near the target; right on it.
ANYWHERE, LIKELY, POSSIBLE = 0.5, 0.35, 0.2
CLEAR = 0.7  # the confidence of an unobstructed view
NEAR, ON = 0.2, 0.5  # overlaps
NEARNESS_WEIGHT = 0.3  # in the choice among masks
PATIENCE = 2  # looks for which a sure `fusion` can refuse a far mask
FIRST_MASK_OVERLAP = 0.6  # a first mask that fits the given box worse gives way to the filled box
# The share of `fusion`'s box in the answer: until it is first restarted, it knows the user's box.
FIRST_BASE_SHARE, RESTARTED_BASE_SHARE = 0.6, 0.2
# The crop is the target plus this many times its side. A mask's outline gains more from detail than
# from reach, so its crop is cut closer, down to where the segmenter sees every pixel.
CONTEXT, MASK_CONTEXT = 2.5, 0.8
GROWTH, SHRINKAGE = 0.7, 0.25  # how far the crop's size follows the target's, per look
SMALLEST_CROP = 32  # px
MEMORY_SPACING = 3  # remembered frames between the segmenter's older memories


class Candidate(NamedTuple):
    """One of the segmenter's masks."""

    choice: int
    quality: float  # the segmenter's estimate of its overlap with the truth
    logits: Array
    patch: Image
    region: RotatedBox
    outline: Outline

    def paste(self, region: RotatedBox, frame_size: Size) -> MaskPatch:
        return paste_mask(snap_to_edges(self.logits, self.patch), region, frame_size)


def prepare(options: FusionMaskOptions) -> Start:
    segmenter = partial(
        Segmenter,
        options.provider,
        options.threads,
        memories=options.memories,
        spacing=MEMORY_SPACING,
        precision=options.precision,
    )
    segmenter()  # finds or makes the export now; later ones share its sessions
    return lambda image, region: MaskLoop(options, segmenter(), image, region)


class MaskLoop:
    def __init__(
        self, options: FusionMaskOptions, segmenter: Segmenter, image: Image, region: Region
    ) -> None:
        self._options, self._segmenter, self._kind = options, segmenter, region.kind
        self._frame_size = size_of(image)
        self._crop_size = (segmenter.size, segmenter.size)
        self._base, self._base_share = FusionLoop(options, image, region), FIRST_BASE_SHARE
        self._anchor = region.rotated  # `fusion`'s box when the last mask was accepted
        self._last_clear = region.rotated
        self._span = self._wanted_span(region.rotated)
        self._accepted = self._start(image, region)
        self._candidates: list[Candidate] = []
        self._to_remember: tuple[Prediction, int] | None = None
        self._confidence = self._agreement = 1.0
        self._age = self._refusals = 0

    def step(self, image: Image) -> Result:
        if self._to_remember:  # put off from the frame that segmented, which is the slow one
            self._segmenter.remember(*self._to_remember)
            self._to_remember = None
        base = self._base.step(image)
        self._age += 1
        calm = self._base.strength >= CALM_STRENGTH and self._agreement >= CALM_AGREEMENT
        calm = calm and self._confidence > LIKELY
        if self._kind == "mask" or self._age >= self._options.every or not calm:
            base = self._look(image, base)

        if self._refusals:
            return self._guess(base)
        outline = self._accepted.outline.carried(self._anchor, base.rotated)
        rotated = outline.tight_box().blended(base.rotated, self._base_share)
        box = outline.box_at(0.0).blended(RotatedBox.from_box(base.box), self._base_share)
        region = self._accepted.region.carried(self._anchor, base.rotated)
        mask = partial(self._accepted.paste, region, self._frame_size)
        if self._confidence > CLEAR:
            self._last_clear = rotated
        visible = self._confidence > (POSSIBLE if base.visible else CLEAR)
        return Result(rotated, self._frame_size, self._confidence, visible, box.bounds(), mask)

    def internals(self) -> Internals:
        candidates = [each.outline.tight_box().corners() for each in self._candidates]
        return self._base.internals()._replace(candidates=candidates)

    def _guess(self, base: Result) -> Result:
        """The answer without a mask."""
        visible = self._base.strength >= CALM_STRENGTH and base.confidence > CLEAR
        rotated, box = base.rotated, base.box
        if not visible:
            # The last masks showed only a remnant, and a weak `fusion` may be wandering.
            share = 1.0 if self._base.strength > DOUBTFUL_STRENGTH else 0.5
            cx, cy = self._accepted.outline.box_at(0.0).blended(rotated, share)[:2]
            rotated = self._last_clear._replace(cx=cx, cy=cy)
            box = rotated.ellipse_bounds()
        confidence = (self._confidence + visible * base.confidence) / 2
        return Result(rotated, self._frame_size, confidence, visible, box, lambda: base.mask_patch)

    def _start(self, image: Image, given: Region) -> Candidate:
        """Teach the segmenter the given mask, or its own that best fits the given box."""
        box, region = given.rotated, self._region(given.rotated)
        patch = crop(image, region, self._crop_size)
        covered = crop_mask(given.mask or fill_box(box, self._frame_size), region, self._crop_size)
        logits, best = covered - min(0.5, covered.max() - 1e-3), FIRST_MASK_OVERLAP
        bounds = RotatedBox.from_box(box.bounds())
        prompts = [bounds.blended(box.upright(), 0.4), bounds, bounds.scaled(1.1)]
        for prompt in [] if given.mask else prompts:
            corner, opposite = (region.to_fractions(prompt.corners()[::2]) + 0.5) * self._crop_size
            prediction = self._segmenter.start(patch, np.concatenate([corner, opposite - corner]))
            for candidate in _candidates(prediction, patch, region):
                if (fit := overlap(candidate.outline.box_at(box.angle), box)) > best:
                    logits, best = candidate.logits, fit
        self._segmenter.start(patch, logits > 0)
        outline = find_outline(logits > 0, region) or Outline(box.corners())
        return Candidate(0, 1.0, logits, patch, region, outline)

    def _look(self, image: Image, base: Result) -> Result:
        """Segment, and accept or refuse the best mask. Returns `fusion`'s answer after that."""
        self._age = 0
        base_is_sure = self._base.strength >= CALM_STRENGTH
        expected = self._accepted.outline.carried(self._anchor, base.rotated).box_at(0.0)
        last = expected if self._refusals else self._accepted.outline.box_at(0.0)
        region = self._region(expected if base_is_sure else expected.blended(last, 0.5))
        patch = crop(image, region, self._crop_size)
        prediction = self._segmenter.predict(patch)
        self._candidates = list(_candidates(prediction, patch, region))

        def nearness(mask: Candidate) -> float:
            return max(overlap(mask.outline.box_at(0.0), place) for place in (expected, last))

        self._confidence, self._agreement = 0.0, float(base_is_sure)
        self._refusals += 1
        if self._candidates:
            best = max(self._candidates, key=lambda m: m.quality + NEARNESS_WEIGHT * nearness(m))
            presence = 0.5 + 0.5 * math.tanh(prediction.object_score / 2)  # the sigmoid
            self._confidence, near = best.quality * presence, nearness(best)
            may_leap = not base_is_sure or self._refusals > PATIENCE
            # Behind a veil the segmenter calls the target absent, yet often still outlines it.
            if (
                (near > ON and best.quality > POSSIBLE)
                or (near > NEAR and best.quality > LIKELY)
                or (may_leap and self._confidence > ANYWHERE)
            ):
                found = best.outline.box_at(0.0)
                self._agreement, expected = overlap(found, expected), found
                base = self._accept(image, prediction, best, base)

        wanted = self._wanted_span(expected if self._confidence > ANYWHERE else self._last_clear)
        self._span *= (wanted / self._span) ** np.where(wanted > self._span, GROWTH, SHRINKAGE)
        return base

    def _accept(
        self, image: Image, prediction: Prediction, mask: Candidate, base: Result
    ) -> Result:
        self._accepted, self._refusals = mask, 0
        if self._confidence > (ANYWHERE if base.visible else CLEAR):
            self._to_remember = prediction, mask.choice
        has_drifted = overlap(mask.outline.box_at(base.rotated.angle), base.rotated) < ON
        # A `fusion` that reports the target hidden is searching for it, and must not learn a cover.
        if has_drifted and self._confidence > (LIKELY if base.visible else CLEAR):
            box = mask.outline.tight_box()
            self._base = FusionLoop(self._options, image, Region("polygon", box, box.bounds()))
            self._base_share, base = RESTARTED_BASE_SHARE, Result(box, self._frame_size)
        self._anchor = base.rotated
        return base

    def _wanted_span(self, box: RotatedBox) -> Array:
        bounds = RotatedBox.from_box(box.bounds())
        span = np.add(bounds[2:4], CONTEXT * bounds.side)
        if self._kind == "mask":
            span = np.clip(self._crop_size, np.add(bounds[2:4], MASK_CONTEXT * bounds.side), span)
        return np.asarray(np.minimum(np.maximum(span, SMALLEST_CROP), self._frame_size))

    def _region(self, box: RotatedBox) -> RotatedBox:
        """Round the box, but inside the frame: the model knows nothing of padding."""
        centre = np.clip(box[:2], self._span / 2, self._frame_size - self._span / 2)
        return RotatedBox(*centre.tolist(), *self._span.tolist())


def _candidates(prediction: Prediction, patch: Image, region: RotatedBox) -> Iterator[Candidate]:
    for choice in range(len(prediction.ious)):
        logits = prediction.crop_logits(choice)
        if outline := find_outline(logits > 0, region):
            quality = min(max(float(prediction.ious[choice]), 0.0), 1.0)
            yield Candidate(choice, quality, logits, patch, region, outline)
