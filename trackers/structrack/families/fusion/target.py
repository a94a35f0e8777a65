"""One target of the fusion trackers: measures candidates, and commits to a verdict on them."""

import math
from typing import NamedTuple

from structrack.families.fusion.appearance import Appearance, Look
from structrack.families.fusion.crops import Crop, Request
from structrack.families.fusion.decision import VISIBLE, Candidate, State, Verdict, ramp
from structrack.families.fusion.detector import CELLS, Detector, Peak, layout_for
from structrack.families.fusion.outline import Outline
from structrack.families.fusion.parameters import Parameters
from structrack.families.fusion.pose import SMALLEST_SIDE, Pose
from structrack.families.fusion.search import WideSearch
from structrack.families.fusion.segmentation import Mask, Models, Segmentation
from structrack.families.fusion.sightings import Prediction, Sightings
from structrack.families.loop import Estimate, Internals, Prompt
from structrack.families.padding import Padding
from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox, overlap, shared_area
from structrack_core.imaging.masks import MaskScores
from structrack_core.imaging.pixels import Pixels
from structrack_core.motion.camera import CameraMotion
from structrack_core.motion.momentum import Momentum


class Measurement(NamedTuple):
    """All that was seen of a target in one frame."""

    pixels: Pixels
    prediction: Prediction
    candidates: list[Candidate]  # the first is the best near the prediction
    looks: list[Look]  # what would be learnt from each
    grip: float  # 0 to 1: how firm a peak the first is for the leading filter
    is_crossing: bool  # a look-alike, from which only its course tells it
    mask: Mask | None = None

    def box(self, verdict: Verdict, parameters: Parameters) -> RotatedBox:
        """An unlikely candidate pulls it all the way only if it is a firm peak close by."""
        expected, found = self.prediction.box, self.candidates[verdict.choice].box
        step = math.dist(expected[:2], found[:2]) / found.side
        hold = self.grip * math.exp(-(step**2) / 2)
        pull = ramp(verdict.probability, parameters.faint, parameters.plausible)
        return expected.blended(found, max(pull, 0 if verdict.is_taken else hold))

    def likeliest_box(self, verdict: Verdict, parameters: Parameters) -> RotatedBox:
        is_lost = verdict.state is State.LOST
        return self.candidates[verdict.favourite].box if is_lost else self.box(verdict, parameters)


class FusionTarget:
    box: RotatedBox  # the filter's, which holds on to a pattern; the answer starts from it
    _outline: Outline
    _momentum: Momentum
    _pose: Pose

    def __init__(
        self, parameters: Parameters, models: Models | None, pixels: Pixels, prompt: Prompt
    ) -> None:
        self._parameters, self._frame_size = parameters, (pixels.columns, pixels.rows)
        self._layout = layout_for(Padding(prompt.box, SMALLEST_SIDE).box)
        self._detector = Detector(parameters, self._layout)
        self._appearance = Appearance(parameters, self._layout)
        self._search = WideSearch(parameters, self._layout, self._frame_size)
        self._sam = Segmentation(parameters, models, self._frame_size) if models else None
        self.sightings = Sightings(parameters, self._frame_size)
        self._frame = 0
        self._learn_given(pixels, prompt)

    def is_crossing(self, other: "FusionTarget") -> bool:
        reach = self._parameters.crossing
        touches = shared_area(self.box.scaled(reach), other.box.scaled(reach)) > 0
        return touches and self._appearance.resembles(other._appearance)

    def measure(self, pixels: Pixels, camera: CameraMotion, is_crossing: bool) -> Measurement:
        """Changes no state."""
        parameters = self._parameters
        # Behind another target the filter sees that one, so the own course is all there is.
        trust = 1.0 if self._is_behind_another or is_crossing else parameters.momentum
        expected = self._momentum.predict(self.box, camera.shift, trust)
        # Colours would only pull a target that looks as it was given off its place.
        unsure_for, colours = self.sightings.unsure_for, self._outline.colours
        share = parameters.colour * (1.0 if unsure_for else self._outline.change)
        first, *others = self._detector.find(pixels, expected, colours, share)
        peaks = [first, *(p for p in others if overlap(p.box, first.box) < parameters.same_object)]
        if unsure_for >= parameters.patience:
            for place in self._places_to_search(pixels):
                if all(overlap(place, peak.box) < parameters.same_view for peak in peaks):
                    peaks.append(self._detector.verify(pixels, place, colours))
        prediction, grip = Prediction(expected, camera), ramp(first.firmness, *parameters.grip)
        candidates, looks = zip(*(self._examine(pixels, p, prediction) for p in peaks), strict=True)
        return Measurement(pixels, prediction, [*candidates], [*looks], grip, is_crossing)

    def request(self, seen: Measurement, verdict: Verdict, clock: int) -> Request | None:
        """Where SAM should look in this frame, if anywhere."""
        if not self._sam or not (verdict.is_open or self._sam.is_due(clock)):
            return None
        if seen.is_crossing and not self._sam.is_exact:  # it would outline both as one
            return None
        return self._sam.request(seen.likeliest_box(verdict, self._parameters), verdict.probability)

    def with_mask(self, seen: Measurement, verdict: Verdict, crop: Crop) -> Measurement:
        """Adds SAM's evidence, and its object if that is no candidate yet. Changes no state."""
        assert self._sam
        mask = self._sam.find(crop, seen.likeliest_box(verdict, self._parameters))
        candidates, looks = [*seen.candidates], [*seen.looks]
        same_place = self._parameters.same_place
        if mask and all(overlap(mask.box, each.box) < same_place for each in candidates):
            box = self._pose.sized(mask.box)
            peak = self._detector.score(seen.pixels, box, self._outline.colours)
            candidate, look = self._examine(seen.pixels, peak, seen.prediction)
            candidates.append(candidate._replace(is_mask=True))
            looks.append(look)
        judged = [self._sam.judge(each, crop, mask) for each in candidates]
        judged = self._sam.identity.judge(seen.pixels, judged, not self.sightings.unsure_for)
        return seen._replace(candidates=judged, looks=looks, mask=mask)

    def commit(self, seen: Measurement, verdict: Verdict) -> Estimate:
        """Move, learn, remember and answer."""
        parameters, sightings = self._parameters, self.sightings
        is_visible, is_sure = verdict.probability >= VISIBLE, verdict.state is State.TRACKING
        self._frame += 1
        if verdict.is_leap or is_sure:
            self._end_trial(seen, verdict)
        box, look, mask = seen.box(verdict, parameters), seen.looks[verdict.choice], None
        if verdict.is_followed:
            box, look, mask = self._follow(seen, verdict, box)
        box = box.kept_in(self._frame_size)
        self._learn(seen.pixels, box, look, verdict)

        before = box if verdict.choice and sightings.unsure_for else self.box  # that is no velocity
        rate = parameters.smoothing[seen.is_crossing]
        self._momentum = self._momentum.after(before, box, seen.prediction.camera.shift, rate)
        self.box, self._is_behind_another, self._was_visible = box, verdict.is_taken, is_visible
        sightings.note(seen.candidates, seen.looks, verdict, seen.prediction, seen.grip)
        if is_sure:
            sightings.confirm(box)
        elif sightings.unsure_for == parameters.patience:
            self._forget_since(self._frame - sightings.unsure_for)
        self._considered = [seen.prediction.box, *(each.box for each in seen.candidates)]

        rotated = self._padding.removed(self._outline.box(box))
        upright = rotated.ellipse_bounds()
        if self._sam:
            rotated, upright = self._sam.answer(box, rotated, self._outline.change)
        if not mask or mask.scores.max() <= 0:
            mask = MaskScores.faint(rotated)
        return Estimate(rotated, verdict.probability, is_visible, upright, mask)

    def cede(self, rivals: list[MaskScores]) -> None:
        """Give up the pixels that these other targets score higher."""
        self._outline.cede(rivals)

    def correct(self, pixels: Pixels, prompt: Prompt) -> None:
        """If it has been following something else, it keeps only what the user's frames taught."""
        fit = overlap(self.box, prompt.box)
        if self._was_visible and fit < self._parameters.same_place:
            self._detector.forget()
            self._forget_since(0)
            if self._sam:
                self._sam.forget()
            if fit == 0:
                self.sightings.add_rival(self._appearance.look(pixels, self.box))
        self._learn_given(pixels, prompt)

    def internals(self) -> Internals:
        expected, *candidates = [box.corners() for box in self._considered]
        return Internals(candidates=candidates, filter_box=expected)

    def _learn_given(self, pixels: Pixels, prompt: Prompt) -> None:
        self._padding = Padding(prompt.box, SMALLEST_SIDE)
        self.box = box = self._padding.box
        self._outline = Outline(self._parameters, pixels, box, prompt.mask)
        self._detector.learn_given(pixels, box, self._silhouette(box))
        self._appearance.learn_given(pixels, box)
        self._search.learn_given(pixels, box)
        self._pose = Pose(self._parameters, self._layout, pixels, box)
        self._renew_pose(1.0)
        if self._sam:
            self._sam.learn_given(pixels, prompt, box)
        self._momentum, self._considered = Momentum(), [box]
        self.sightings.start(box)
        self._given_at = self._taught_at = self._frame
        self._is_behind_another, self._was_visible = False, True

    def _forget_since(self, frame: int) -> None:
        self._appearance.forget_since(frame)
        if self._sam:
            self._sam.identity.forget_since(frame)

    def _places_to_search(self, pixels: Pixels) -> list[RotatedBox]:
        """The last frame's best candidate, with its size improved, and some new places."""
        places, sightings = [], self.sightings
        if sightings.suspect:
            taps = self._detector.trusted.taps
            places.append(self._pose.rescale(pixels, sightings.suspect, taps))
        if self._parameters.recovery:
            turn = sightings.unsure_for - self._parameters.patience
            places += self._search.propose(pixels, sightings.last_sure, turn)
        return places

    def _examine(
        self, pixels: Pixels, peak: Peak, prediction: Prediction
    ) -> tuple[Candidate, Look]:
        look = self._appearance.look(pixels, peak.box)
        likeness, palette = self._appearance.against_usual(look)
        evidence = self.sightings.evidence(peak.box, look, prediction)._replace(
            sharpness=math.log(max(peak.sharpness, 0.5)),
            likeness=likeness,
            palette=palette,
            contrast=peak.contrast,
        )
        return Candidate(peak.box, evidence), look

    def _end_trial(self, seen: Measurement, verdict: Verdict) -> None:
        """What was learnt in doubt is kept only after a brief one, without a leap."""
        if self._detector.leading is not self._detector.trusted:
            is_brief = self.sightings.unsure_for < self._parameters.trial
            self._detector.end_trial(is_adopted=is_brief and not verdict.is_leap)
            self._renew_pose(seen.looks[verdict.choice].given)

    def _follow(
        self, seen: Measurement, verdict: Verdict, box: RotatedBox
    ) -> tuple[RotatedBox, Look, MaskScores]:
        """The filter's box, the look and the mask of a target that is plausibly there."""
        parameters, pixels, look = self._parameters, seen.pixels, seen.looks[verdict.choice]
        expected, camera = seen.prediction
        if look.given > parameters.unchanged:  # a peak is less exact, and must not move a still one
            unmoved = self._appearance.look(pixels, expected)
            box, look = (expected, unmoved) if unmoved.given > look.given else (box, look)
        if not seen.is_crossing:  # or the two would seem one larger object
            box = self._pose.follow(pixels, box, look.given, self._frame)
            was_lost = self.sightings.unsure_for >= parameters.patience and not self._was_visible
            if was_lost and verdict.probability >= VISIBLE:
                self._outline.restart()
                box = self._pose.catch_up(pixels, box)

        is_sure = verdict.state is State.TRACKING
        if self._sam:
            box = self._pose.sized(self._sam.follow(pixels, box, seen.mask, look.given, is_sure))
        mask = self._outline.follow(pixels, box, camera.shift, look.given, is_sure)
        if self._sam:
            mask = self._sam.scores(box)
            if self._sam.is_fresh:
                self._outline.adopt(mask)
        return box, look, mask

    def _learn(self, pixels: Pixels, box: RotatedBox, look: Look, verdict: Verdict) -> None:
        """In doubt only the trial filter learns: it keeps up, and the other models can judge."""
        parameters, is_sure = self._parameters, verdict.state is State.TRACKING
        if is_sure:
            self._appearance.learn(look, self._frame)
            if self._sam:
                self._sam.identity.learn(pixels, box, self._frame)
        is_new = look.best < parameters.familiar or self._frame - self._given_at < parameters.eager
        is_late = self._frame - self._taught_at >= parameters.learn_every
        if (is_late or (is_new and verdict.is_followed)) and not verdict.is_taken:
            self._taught_at = self._frame
            self._detector.learn(pixels, box, self._silhouette(box), is_sure)
            self._renew_pose(look.given)
            if is_sure:
                self._search.learn(pixels, box)

    def _renew_pose(self, likeness: float) -> None:
        self._pose.renew(self._detector.leading.taps, self._appearance, likeness)

    def _silhouette(self, box: RotatedBox) -> Array:
        return self._outline.silhouette(self._detector.search_region(box), CELLS)
