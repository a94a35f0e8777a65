"""One target as SAM 2.1 knows it: where to look, the mask found there, and the memory of it."""

import math
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from structrack.families.fusion.crops import Crop, Networks, Request, encode_crops, inside_frame
from structrack.families.fusion.decision import Candidate, logistic, ramp, weighed
from structrack.families.fusion.identity import Identity
from structrack.families.fusion.parameters import Merit, Parameters
from structrack.families.loop import Prompt
from structrack_core.arrays import Array
from structrack_core.features.tokens import Tokens
from structrack_core.geometry import Box, RotatedBox, Size, overlap, size_of
from structrack_core.imaging.hulls import Hull, find_hull
from structrack_core.imaging.masks import (
    MaskScores,
    carry_along,
    crop_mask,
    fill_box,
    reshaping,
    snap_to_edges,
)
from structrack_core.imaging.pixels import Pixels
from structrack_core.imaging.resampling import resample
from structrack_core.patches import patch_to_frame

if TYPE_CHECKING:
    from structrack.models.dino import Describer
    from structrack.models.sam.memory import MemoryBank
    from structrack.models.sam.network import Prediction

SMALLEST_CROP = 32  # px of the frame
CERTAIN = 8.0  # the span of a given mask's logits


class Models(NamedTuple):
    sam: Networks
    describer: "Describer"


class Mask(NamedTuple):
    """One of SAM's."""

    hull: Hull
    box: RotatedBox  # lies round it as the user's did round the first
    quality: float  # SAM's estimate of its overlap with the truth
    crop: Crop
    prediction: "Prediction"
    choice: int
    tokens: Tokens
    match: float = 0.0


class Segmentation:
    def __init__(self, parameters: Parameters, models: Models, frame_size: Size) -> None:
        self._parameters, self._networks, self._frame_size = parameters, models.sam, frame_size
        self.identity = Identity(parameters, models.describer)
        self._bank: MemoryBank | None = None
        self.is_fresh = False  # whether the mask is SAM's of this very frame
        self._recent: deque[Tokens] = deque(maxlen=parameters.views)

    def learn_given(self, pixels: Pixels, prompt: Prompt, base: RotatedBox) -> None:
        """The given mask, or SAM's own that best fits the given box. `base` is the filter's."""
        self.is_exact, box = prompt.mask is not None, prompt.box
        (crop,) = encode_crops(self._networks, pixels, [self._request(box, 1.0)])
        given = prompt.mask or fill_box(box, self._frame_size)
        covered = crop_mask(given, crop.region, size_of(crop.patch))
        logits = CERTAIN * (covered - min(0.5, covered.max() - 1e-3))
        if not self.is_exact:
            logits = _mask_in_box(crop, box, logits, self._parameters.first_fit)
        prediction, memory = crop.network.introduce(crop.encoding, logits > 0)
        if self._bank:
            self._bank.pin(memory)
        else:
            spacing = self._parameters.memory_spacing
            self._bank = crop.network.new_bank(memory, self._parameters.memories, spacing)
        hull = find_hull(logits, crop.region) or Hull(box.corners())
        own = hull.box_at(box.angle)
        self._given = (own, own.blended(box, self._parameters.relation))
        self._first = Tokens.of(prediction.features, logits)
        self._usual_match, self._lessons = self._parameters.first_match, 0
        self._usual_presence = self._parameters.surest / 2
        self._merit, self._unrest = 0.5, 2 * self._parameters.calm
        self.identity.learn_given(pixels, base)
        mask = Mask(hull, box, 1.0, crop, prediction, prediction.best, self._first)
        self._take(mask, logits, base)

    def forget(self) -> None:
        """Keep only the user's frames."""
        assert self._bank
        self._bank.forget()
        self._recent.clear()

    def is_due(self, clock: int) -> bool:
        """The intervals double, so that targets with different ones still meet in a frame."""
        parameters, every = self._parameters, self._parameters.every[self.is_exact]
        if self.is_exact and self._unrest > parameters.restless:
            every = math.ceil(every / 2)
        elif not self.is_exact and self._unrest < parameters.calm and every > 1:
            every *= 2
        return clock % every == 0

    def request(self, base: RotatedBox, chance: float) -> Request:
        """A crop for the filter's box; wider the less sure that is."""
        return self._request(self._hull(base).box_at(0.0) if self.is_exact else base, chance)

    def find(self, crop: Crop, near: RotatedBox) -> Mask | None:
        """The best mask in a crop."""
        assert self._bank
        prediction, found = crop.network.predict(crop.encoding, self._bank), []
        for choice, quality in enumerate(prediction.ious):
            if hull := find_hull(prediction.logits[choice], crop.region):
                box = self._as_given(hull.box_at(near.angle))
                score = quality + self._parameters.by_overlap[self.is_exact] * overlap(box, near)
                found.append((score, choice, hull, box))
        if not found:
            return None
        _, choice, hull, box = max(found, key=lambda each: each[0])
        tokens = Tokens.of(prediction.features, prediction.logits[choice], self._first.mean)
        match = tokens.margin([self._first, *self._recent])
        quality = float(prediction.ious[choice])
        return Mask(hull, box, quality, crop, prediction, choice, tokens, match)

    def judge(self, candidate: Candidate, crop: Crop, mask: Mask | None) -> Candidate:
        """With SAM's evidence, if it lies in the crop."""
        box = candidate.box
        centre = np.clip(box[:2], 1, np.subtract(self._frame_size, 1))  # as the crop is kept in
        if np.abs(crop.region.to_fractions(centre)).max() > 0.5:
            return candidate
        if mask:
            agreement = self._agreement(mask, box)
            expected = self._parameters.by_usual[self.is_exact] * self._usual_presence
            candidate = candidate.with_evidence(
                agreement=agreement,
                presence=agreement * self._presence(mask) - expected,
                match=agreement * (mask.match - self._usual_match),
                mask_agreement=(2 * agreement - 1) * self.is_exact,
            )
        return candidate._replace(is_segmented=True)

    def follow(
        self, pixels: Pixels, base: RotatedBox, mask: Mask | None, likeness: float, is_sure: bool
    ) -> RotatedBox:
        """Take a mask that shows the object in the filter's box, or carry the last one there.

        Returns that box, moved towards a mask that it has drifted from.
        """
        parameters, self.is_fresh = self._parameters, False
        if not mask or self._agreement(mask, base) < parameters.least_agreement:
            if self.is_exact:
                self._carry(pixels, base)
            return base
        pull, is_astray = parameters.mask_feedback, False
        if not self.is_exact:
            # A box that fits is left alone, so that its errors stay independent of the mask's.
            gap = ramp(overlap(mask.box, base), *parameters.drift)
            self._merit = self._merit_of(pixels, mask, base, likeness, gap > 0)
            pull = parameters.feedback * gap * self._merit
            is_astray = gap > 0 and self._merit <= parameters.least_merit
        base, self.is_fresh = base.blended(mask.box, pull), True
        logits, region = mask.prediction.crop_logits(mask.choice), mask.crop.region
        change = reshaping(self.scores(base), logits, region)
        self._unrest += parameters.unrest_rate * (change - self._unrest)
        self._take(mask._replace(hull=find_hull(logits, region) or mask.hull), logits, base)
        if is_sure and mask.quality > parameters.poor_mask and not is_astray:
            self._remember(mask)
        return base

    def scores(self, base: RotatedBox) -> MaskScores:
        return self._scores._replace(region=self._scores.region.carried(self._anchor, base))

    def answer(self, base: RotatedBox, own: RotatedBox, change: float) -> tuple[RotatedBox, Box]:
        """A rotated and an upright box, between the mask's and the tracker's own.

        `change` is 0 while the target looks as it was given, and the own box is exact.
        """
        hull = self._hull(base)
        rotated = self._as_given(hull.tight_box().aligned_with(base.angle))
        upright = RotatedBox.from_box(own.ellipse_bounds())
        masks = self._as_given(hull.box_at(0.0))
        share = change * (1.0 if self.is_exact else self._merit * self._parameters.mask_share)
        return own.blended(rotated, share), upright.blended(masks, share).bounds()

    def _request(self, box: RotatedBox, chance: float) -> Request:
        parameters, bounds = self._parameters, RotatedBox.from_box(box.bounds())
        side, (wide, close) = parameters.crop[self.is_exact], parameters.context

        def with_context(sides: float) -> Array:
            return np.add(bounds[2:4], sides * bounds.side)

        if self.is_exact:  # closer, down to where SAM sees more than there is
            least = with_context(close + 1 - chance)
            span = np.clip(side / parameters.magnification, least, with_context(wide))
        else:
            span = with_context(wide + parameters.doubt_context * (1 - chance))
        return Request(inside_frame(box, np.maximum(span, SMALLEST_CROP), self._frame_size), side)

    def _merit_of(
        self, pixels: Pixels, mask: Mask, base: RotatedBox, likeness: float, differ: bool
    ) -> float:
        """The probability that a mask's box is the better. SAM may grow from a head to a body."""
        fit = self.identity.fit
        layout = fit(pixels, mask.box) - fit(pixels, base) if differ else 0.0
        merit = Merit(1.0, likeness, mask.quality, 2 * math.log(mask.box.side / base.side), layout)
        return logistic(weighed(merit, self._parameters.merit))

    def _remember(self, mask: Mask) -> None:
        assert self._bank
        self._bank.add(mask.crop.network.memorise(mask.prediction, mask.choice))
        self._recent.append(mask.tokens)
        self._lessons += 1
        rate = max(self._parameters.match_rate, 1 / self._lessons)
        self._usual_match += rate * (mask.match - self._usual_match)
        self._usual_presence += rate * (self._presence(mask) - self._usual_presence)

    def _presence(self, mask: Mask) -> float:
        most = self._parameters.surest
        return min(max(mask.prediction.object_score, -most), most)

    def _agreement(self, mask: Mask, box: RotatedBox) -> float:
        return ramp(overlap(mask.box, box), 0.0, self._parameters.full_agreement)

    def _as_given(self, box: RotatedBox) -> RotatedBox:
        """The box that lies round a mask's as the user's did round the first."""
        own, given = self._given
        cx, cy = box.to_frame(own.to_fractions(np.array(given[:2]))).tolist()
        return box.stretched(given.share_of(own))._replace(cx=cx, cy=cy)

    def _hull(self, base: RotatedBox) -> Hull:
        return self._mask.hull.carried(self._anchor, base)

    def _take(self, mask: Mask, logits: Array, base: RotatedBox) -> None:
        """The filter's box carries it until the next."""
        self._mask, self._logits, self._anchor = mask, logits, base
        if self.is_exact:
            logits = snap_to_edges(logits, mask.crop.patch)
        self._scores = MaskScores.of(logits, mask.crop.region)

    def _carry(self, pixels: Pixels, base: RotatedBox) -> None:
        """By optical flow, which bends it with the target."""
        crop = self._mask.crop
        region, size = crop.region.carried(self._anchor, base), size_of(crop.patch)
        patch = resample(pixels, patch_to_frame(region, size), size)
        logits = carry_along(self._logits, crop.patch, patch)
        if hull := find_hull(logits, region):
            moved = crop._replace(region=region, patch=patch)
            self._take(self._mask._replace(hull=hull, crop=moved), logits, base)


def _mask_in_box(crop: Crop, box: RotatedBox, filled: Array, least: float) -> Array:
    """The logits of SAM's mask that fits a box best, or those of the filled box."""
    best, bounds = filled, RotatedBox.from_box(box.bounds())
    for guess in (bounds.blended(box.upright(), 0.4), bounds, bounds.scaled(1.1)):
        fractions = crop.region.to_fractions(guess.corners()[::2]) + 0.5
        corner, opposite = fractions * size_of(crop.patch)
        prediction = crop.network.prompt(crop.encoding, np.append(corner, opposite - corner))
        for logits in map(prediction.crop_logits, range(len(prediction.ious))):
            hull = find_hull(logits, crop.region)
            if hull and (fit := overlap(hull.box_at(box.angle), box)) > least:
                best, least = logits, fit
    return best
