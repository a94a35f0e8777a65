"""The frame loop of `fusion`: predict, detect, refine the pose, segment, and learn if sure."""

import math
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from structrack.families.fusion.detector import Detector, Peak
from structrack.families.fusion.options import FusionMaskOptions, FusionOptions
from structrack.families.independent import IndependentTargets, Target
from structrack.families.loop import Estimate, Internals, NewLoop, Prompt
from structrack.families.workers import Workers
from structrack_core.arrays import Image
from structrack_core.geometry import RotatedBox, size_of
from structrack_core.imaging.masks import MaskScores
from structrack_core.imaging.segmentation import ColourSegmenter
from structrack_core.motion.camera import CameraShake, Momentum
from structrack_core.motion.pose import PoseEstimator
from structrack_core.sampling import tiles

# A peak's strength is its response over the level, the running mean of the responses. Its evidence
# is its strength times the share of the usual likeness to the first frame that it keeps.
LEVEL_RATE, LOWEST_LEVEL, LIKENESS_NOISE = 0.02, 0.2, 0.2
DOUBTFUL_STRENGTH, HIDDEN_STRENGTH, HIDDEN_EVIDENCE = 0.55, 0.35, 0.25
# After this many hidden frames the target is lost: it is sought everywhere, and must look right.
LOST_AFTER, TILES_PER_FRAME = 4, 4
RETURN_EVIDENCE, FOUND_STRENGTH, FOUND_LIKENESS = 0.4, 0.65, 0.35
SMALLEST_SIDE = 6  # px; a thinner target is tracked with its surroundings
RIGID_LEVEL, SWAY = 0.7, math.radians(20)


def prepare(options: FusionOptions) -> NewLoop:
    start: Callable[[Image, Prompt], Target] = partial(FusionLoop, options)
    if isinstance(options, FusionMaskOptions):
        from structrack.families.fusion import mask_loop

        start = mask_loop.prepare(options)
    return partial(IndependentTargets, start, Workers(options.threads))


class FusionLoop:
    def __init__(self, options: FusionOptions, image: Image, region: Prompt) -> None:
        self._options = options
        self._frame_size = size_of(image)
        box = region.box.at_least(SMALLEST_SIDE)
        self._box = self._first = self._expected = box
        self._target_share = region.box.share_of(box)
        self._segmenter = ColourSegmenter(image, box, region.mask)
        self._detector = Detector(options, image, box, self._segmenter)
        layout = self._detector.layout
        self._pose = PoseEstimator(image, box, layout, options.template, options.rotation)
        self._camera = CameraShake(image) if options.camera else None
        self._momentum = Momentum()
        self._frames = self._hidden_frames = 0
        self._level, self._usual_likeness = 0.0, 0.0
        self._peaks: list[Peak] = []
        self.strength = 1.0

    def step(self, image: Image) -> Estimate:
        shake = self._camera.measure(image) if self._camera else np.zeros(2)
        self._expected = self._momentum.predict(self._box, shake)
        peak = self._detector.find(image, self._expected)
        self._peaks = [peak]
        self._level = self._level or max(peak.response, LOWEST_LEVEL)
        likeness = max(self._pose.likeness(image, peak.box), 0.0)
        kept = min((likeness + LIKENESS_NOISE) / (self._usual_likeness + LIKENESS_NOISE), 1.0)
        self.strength = max(peak.response / self._level, 0.0)
        evidence = self.strength * kept
        visible = self.strength > HIDDEN_STRENGTH and evidence > HIDDEN_EVIDENCE
        if self._hidden_frames >= LOST_AFTER:
            here = [(peak, likeness)] if evidence > RETURN_EVIDENCE else []
            found = here + self._search_widely(image) if self._options.recovery else here
            if visible := bool(found):
                peak, likeness = max(found, key=lambda each: each[0].response)
                self._box = self._expected = peak.box  # the leap is no part of its velocity
                self.strength = peak.response / self._level

        # A weak peak pulls the box only part of the way, so that noise cannot carry it off.
        pull = min(self.strength / DOUBTFUL_STRENGTH, 1.0) ** 2
        box = answer = self._expected.blended(peak.box, pull).kept_in(self._frame_size)
        mask = None
        if visible:
            box = self._bounded(self._pose.refine(image, box, self._detector.filter.taps))
            segment = self._segmenter.update(image, box)
            self._detector.learn(image, box)
            answer = box.blended(segment.fitted, self._options.fit)
            mask = MaskScores.of(segment.log_odds, segment.region)

        self._frames += 1
        self._hidden_frames = 0 if visible else self._hidden_frames + 1
        # Expectations follow a target that has changed its look, but hardly one that has gone.
        rate = max(LEVEL_RATE, 1 / (self._frames + 1))
        rate *= 1 if visible else min(evidence / HIDDEN_STRENGTH, 1) ** 2
        self._level = max(self._level + rate * (peak.response - self._level), LOWEST_LEVEL)
        self._usual_likeness += rate * (likeness - self._usual_likeness)
        self._momentum.observe(self._box, box)
        self._box = box
        # The response falls when the target is hidden; the likeness, when the box has drifted.
        return self._result(answer, min(1.5 * math.sqrt(max(peak.response, 0) * likeness), 1), mask)

    def corrected(self, image: Image, prompt: Prompt) -> Self:
        return type(self)(self._options, image, prompt)

    def internals(self) -> Internals:
        candidates = [peak.box.corners() for peak in self._peaks]
        return Internals(candidates=candidates, filter_box=self._expected.corners())

    def _search_widely(self, image: Image) -> list[tuple[Peak, float]]:
        """A few more parts of the frame each propose a peak; the first frame's look decides."""
        reach = self._detector.search_region(self._box).side - self._box.side
        centres = tiles(self._box[:2], reach, self._frame_size)
        turns = TILES_PER_FRAME * (self._hidden_frames - LOST_AFTER) + np.arange(TILES_PER_FRAME)
        for cx, cy in centres[np.unique(turns % len(centres))].tolist():
            tile = self._box._replace(cx=cx, cy=cy)
            self._peaks.append(self._detector.find(image, tile, prior=False))
        strong = [peak for peak in self._peaks if peak.response > FOUND_STRENGTH * self._level]
        looks = [(peak, self._pose.likeness(image, peak.box)) for peak in strong]
        return [(peak, likeness) for peak, likeness in looks if likeness > FOUND_LIKENESS]

    def _bounded(self, box: RotatedBox) -> RotatedBox:
        largest = max(*self._frame_size, *self._first[2:4])
        return box.resized(*(min(max(side, SMALLEST_SIDE), largest) for side in box[2:4]))

    def _result(self, box: RotatedBox, confidence: float, mask: MaskScores | None) -> Estimate:
        # A deforming target, whose level is low, seems to sway when only its limbs move.
        turned = box.angle - self._first.angle
        doubt = max(1 - (self._level / RIGID_LEVEL) ** 2, 0) * math.exp(-((turned / SWAY) ** 2))
        box = box.stretched(self._target_share).turned(-doubt * turned)
        visible = self._hidden_frames == 0
        return Estimate(box, confidence, visible, box.ellipse_bounds(), mask)
