"""The frame loop of `fusion-mask`: `fusion` carries the target, and SAM 2.1 outlines it.

The segmenter runs every few frames, and on every frame while `fusion` is unsure or the two
disagree. Each checks the other: a mask that jumps away from both the last one and a sure `fusion`
is refused, and a sure mask that `fusion` has drifted from starts it again. The first `fusion`,
which alone knows the user's target, runs on beside the new one and can take over again.
"""

from collections.abc import Callable
from functools import partial
from typing import Self

from structrack.families.fusion.loop import DOUBTFUL_STRENGTH, FusionLoop
from structrack.families.fusion.options import FusionMaskOptions
from structrack.families.fusion.outliner import Candidate, Outliner
from structrack.families.loop import Estimate, Internals, Prompt
from structrack.models.segmenter import Segmenter
from structrack_core.arrays import Image
from structrack_core.geometry import RotatedBox, overlap

CALM_STRENGTH, CALM_AGREEMENT = 0.7, 0.7
# How good the segmenter must think a mask is: anywhere; near the target; right on it.
ANYWHERE, LIKELY, POSSIBLE = 0.5, 0.35, 0.2
CLEAR = 0.7  # the confidence of an unobstructed view
NEAR, ON = 0.2, 0.5  # overlaps
NEARNESS_WEIGHT = 0.3  # in the choice among masks
PATIENCE = 2  # looks for which a sure `fusion` can refuse a far mask
APPEAL_EVERY = 10  # frames; each appeal costs a run of the segmenter
# The share of `fusion`'s box in the answer: only the first one knows the user's box.
FIRST_BASE_SHARE, RESTARTED_BASE_SHARE = 0.6, 0.2
MEMORY_SPACING = 3  # remembered frames between the segmenter's older memories


def prepare(options: FusionMaskOptions) -> Callable[[Image, Prompt], "MaskLoop"]:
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
        self, options: FusionMaskOptions, segmenter: Segmenter, image: Image, region: Prompt
    ) -> None:
        self._options, self._kind = options, "mask" if region.mask else "box"
        self._segmenter = segmenter
        self._base = self._first_base = FusionLoop(options, image, region)
        self._anchor = region.box  # `fusion`'s box when the last mask was accepted
        self._last_clear = region.box
        self._outliner = Outliner(segmenter, image, region)
        self._accepted = self._outliner.first
        self._candidates: list[Candidate] = []
        self._to_remember: Candidate | None = None
        self._confidence = self._agreement = 1.0
        self._age = self._refusals = self._appeal_wait = 0

    def step(self, image: Image) -> Estimate:
        if self._to_remember:  # put off from the frame that segmented, which is the slow one
            self._outliner.remember(self._to_remember)
            self._to_remember = None
        base = self._base.step(image)
        if self._base is not self._first_base:
            base = self._appeal(image, base)
        self._age += 1
        calm = self._base.strength >= CALM_STRENGTH and self._agreement >= CALM_AGREEMENT
        calm = calm and self._confidence > LIKELY
        if self._kind == "mask" or self._age >= self._options.every or not calm:
            base = self._look(image, base)

        if self._refusals:
            return self._guess(base)
        outline = self._accepted.outline.carried(self._anchor, base.rotated)
        share = FIRST_BASE_SHARE if self._base is self._first_base else RESTARTED_BASE_SHARE
        rotated = outline.tight_box().blended(base.rotated, share)
        box = outline.box_at(0.0).blended(
            RotatedBox.from_box(base.box or base.rotated.bounds()), share
        )
        region = self._accepted.region.carried(self._anchor, base.rotated)
        mask = self._accepted.scores(region)
        if self._confidence > CLEAR:
            self._last_clear = rotated
        visible = self._confidence > (POSSIBLE if base.visible else CLEAR)
        return Estimate(rotated, self._confidence, visible, box.bounds(), mask)

    def corrected(self, image: Image, prompt: Prompt) -> Self:
        return type(self)(self._options, self._segmenter, image, prompt)

    def internals(self) -> Internals:
        candidates = [each.outline.tight_box().corners() for each in self._candidates]
        return self._base.internals()._replace(candidates=candidates)

    def _appeal(self, image: Image, base: Estimate) -> Estimate:
        """The answer of the first `fusion`, which takes over, if the segmenter sides with it."""
        first = self._first_base.step(image)
        self._appeal_wait -= 1
        is_sure = first.visible and first.confidence > ANYWHERE
        if not is_sure or self._appeal_wait > 0 or overlap(first.rotated, base.rotated) >= ON:
            return base
        self._appeal_wait = APPEAL_EVERY
        masks = self._outliner.masks_near(image, first.rotated, afresh=True)
        if not any(mask.confidence > LIKELY and mask.fit(first.rotated) > ON for mask in masks):
            return base
        self._base, self._agreement = self._first_base, 0.0  # so that this frame is segmented
        self._outliner.zoom_to(first.rotated)
        return first

    def _guess(self, base: Estimate) -> Estimate:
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
        return Estimate(rotated, confidence, visible, box, base.segment)

    def _look(self, image: Image, base: Estimate) -> Estimate:
        """Segment, and accept or refuse the best mask. Returns `fusion`'s answer after that."""
        self._age = 0
        base_is_sure = self._base.strength >= CALM_STRENGTH
        expected = self._accepted.outline.carried(self._anchor, base.rotated).box_at(0.0)
        last = expected if self._refusals else self._accepted.outline.box_at(0.0)
        centre = expected if base_is_sure else expected.blended(last, 0.5)
        self._candidates = self._outliner.masks_near(image, centre)

        def nearness(mask: Candidate) -> float:
            return max(overlap(mask.outline.box_at(0.0), place) for place in (expected, last))

        self._confidence, self._agreement = 0.0, float(base_is_sure)
        self._refusals += 1
        if self._candidates:
            best = max(self._candidates, key=lambda m: m.quality + NEARNESS_WEIGHT * nearness(m))
            self._confidence, near = best.confidence, nearness(best)
            may_leap = not base_is_sure or self._refusals > PATIENCE
            # Behind a veil the segmenter calls the target absent, yet often still outlines it.
            if (
                (near > ON and best.quality > POSSIBLE)
                or (near > NEAR and best.quality > LIKELY)
                or (may_leap and self._confidence > ANYWHERE)
            ):
                found = best.outline.box_at(0.0)
                self._agreement, expected = overlap(found, expected), found
                base = self._accept(image, best, base)

        self._outliner.zoom_towards(expected if self._confidence > ANYWHERE else self._last_clear)
        return base

    def _accept(self, image: Image, mask: Candidate, base: Estimate) -> Estimate:
        self._accepted, self._refusals = mask, 0
        if self._confidence > (ANYWHERE if base.visible else CLEAR):
            self._to_remember = mask
        has_drifted = mask.fit(base.rotated) < ON
        # A `fusion` that reports the target hidden is searching for it, and must not learn a cover.
        if has_drifted and self._confidence > (LIKELY if base.visible else CLEAR):
            box = mask.outline.tight_box()
            self._base = FusionLoop(self._options, image, Prompt(box))
            base = Estimate(box, 1.0, True, box.bounds())
        self._anchor = base.rotated
        return base
