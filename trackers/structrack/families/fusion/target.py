"""One target of the fusion trackers: measures candidates, and commits to a verdict on them."""

import math
from typing import NamedTuple

from structrack.families.fusion.appearance import Appearance, Look
from structrack.families.fusion.crops import Crop, Networks, Request
from structrack.families.fusion.decision import VISIBLE, Candidate, State, Verdict, probability
from structrack.families.fusion.detector import CELLS, Detector, Peak, layout_for
from structrack.families.fusion.outline import Outline
from structrack.families.fusion.parameters import Evidence, Parameters
from structrack.families.fusion.search import WideSearch
from structrack.families.fusion.segmentation import Mask, Segmentation
from structrack.families.loop import Estimate, Internals, Prompt
from structrack.families.padding import Padding
from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox, overlap, shared_area
from structrack_core.imaging.masks import MaskScores
from structrack_core.imaging.pixels import Pixels
from structrack_core.motion.camera import CameraMotion
from structrack_core.motion.momentum import Momentum
from structrack_core.motion.pose import PoseModel, leans_of, probe, refine_pose

SMALLEST_SIDE = 6.0  # px; a thinner target is tracked with its surroundings
EAGER_FRAMES = 8  # after the user's word, each of which teaches the filter
SAME_PLACE = 0.5  # overlap from which two boxes show one object
UNCHANGED = 0.8  # correlation with the user's frame above which the target looks as it did there
RECOGNISABLE = 0.55  # the same, above which the template places it better than the peak does
DOUBTFUL_WEIGHT = 0.7  # the least weight of a lesson; less would not keep up with a change
TOO_FAR = 2.7  # times its reach: within one shot, what stands farther off is not the target


class Measurement(NamedTuple):
    """All that was seen of a target in one frame."""

    pixels: Pixels
    camera: CameraMotion
    expected: RotatedBox
    candidates: list[Candidate]  # the first is the best near `expected`
    looks: list[Look]  # what would be learnt from each
    is_crossing: bool  # a look-alike, from which only its course tells it
    mask: Mask | None = None

    def box(self, verdict: Verdict, parameters: Parameters) -> RotatedBox:
        """An unlikely candidate pulls it only part of the way, so noise cannot carry it off."""
        pull = min(verdict.probability / parameters.plausible, 1)
        return self.expected.blended(self.candidates[verdict.choice].box, pull)

    def likeliest_box(self, verdict: Verdict, parameters: Parameters) -> RotatedBox:
        is_lost = verdict.state is State.LOST
        return self.candidates[verdict.favourite].box if is_lost else self.box(verdict, parameters)


class FusionTarget:
    box: RotatedBox  # the filter's, which holds on to a pattern; the answer starts from it
    unsure_for: int  # frames since the state was last TRACKING
    _is_unbroken: bool  # followed in every frame since then
    _outline: Outline
    _momentum: Momentum

    def __init__(
        self, parameters: Parameters, networks: Networks | None, pixels: Pixels, prompt: Prompt
    ) -> None:
        self._parameters, self._frame_size = parameters, (pixels.columns, pixels.rows)
        self._layout = layout_for(Padding(prompt.box, SMALLEST_SIDE).box)
        self._detector = Detector(parameters, self._layout)
        self._appearance = Appearance(parameters, self._layout)
        self._search = WideSearch(parameters, self._layout, self._frame_size)
        self._sam = Segmentation(parameters, networks, self._frame_size) if networks else None
        self._frame = 0
        self._learn_given(pixels, prompt)

    def is_crossing(self, other: "FusionTarget") -> bool:
        touches = shared_area(self.box.scaled(1.4), other.box.scaled(1.4)) > 0
        return touches and self._appearance.resembles(other._appearance)

    def measure(self, pixels: Pixels, camera: CameraMotion, is_crossing: bool) -> Measurement:
        """Changes no state."""
        parameters = self._parameters
        camera = camera if parameters.camera else CameraMotion(is_cut=camera.is_cut)
        # Behind another target the filter sees that one, so the own course is all there is.
        trust = 1.0 if self._is_behind_another or is_crossing else parameters.momentum
        expected = self._momentum.predict(self.box, camera.shift, trust)
        peaks = self._peaks(pixels, expected)
        if self.unsure_for >= parameters.patience:
            for place in self._places_to_search(pixels):
                if all(overlap(place, peak.box) < 0.85 for peak in peaks):
                    peaks.append(self._peaks(pixels, place)[0])
        candidates, looks = zip(*(self._examine(pixels, peak) for peak in peaks), strict=True)
        return Measurement(pixels, camera, expected, [*candidates], [*looks], is_crossing)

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
        if mask and all(overlap(mask.box, each.box) < SAME_PLACE for each in candidates):
            peak = self._detector.score(seen.pixels, self._sized(mask.box), self._outline.colours)
            candidate, look = self._examine(seen.pixels, peak)
            candidates, looks = [*candidates, candidate], [*looks, look]
        judged = [self._sam.judge(each, crop, mask, self.unsure_for) for each in candidates]
        # A box's wide crop reaches past the filter, so SAM's object may be the one to stay with.
        if len(judged) > len(seen.candidates) and self._is_unbroken and not self._sam.is_exact:
            own, nearest = (probability(judged[i], self._parameters) for i in (-1, 0))
            if own > nearest:
                judged, looks = judged[-1:] + judged[:-1], looks[-1:] + looks[:-1]
        return seen._replace(candidates=judged, looks=looks, mask=mask)

    def commit(self, seen: Measurement, verdict: Verdict) -> Estimate:
        """Move, learn, remember and answer."""
        parameters, is_visible = self._parameters, verdict.probability >= VISIBLE
        is_followed = verdict.probability > parameters.plausible
        self._frame += 1
        self._note_others(seen, verdict)
        box, mask = seen.box(verdict, parameters), None
        if is_followed:
            box, mask = self._follow(seen, verdict, box)
        box = box.kept_in(self._frame_size)

        before = box if verdict.choice and self.unsure_for else self.box  # a leap is no velocity
        rate = parameters.smoothing / (10 if seen.is_crossing else 1)
        self._momentum = self._momentum.after(before, box, seen.camera.shift, rate)
        self.box, self._is_behind_another = box, verdict.is_taken
        self.unsure_for = 0 if verdict.state is State.TRACKING else self.unsure_for + 1
        self._was_visible = is_visible
        self._is_unbroken = not self.unsure_for or (self._is_unbroken and is_followed)
        if self.unsure_for == parameters.patience:
            self._appearance.forget_since(self._frame - self.unsure_for)
        self._considered = [seen.expected, *(each.box for each in seen.candidates)]

        rotated = self._padding.removed(self._outline.box(box))
        upright = rotated.ellipse_bounds()
        if self._sam:
            rotated, upright = self._sam.answer(box, rotated, self._outline.change)
        return Estimate(rotated, verdict.probability, is_visible, upright, mask)

    def cede(self, rivals: list[MaskScores]) -> None:
        """Give up the pixels that these other targets score higher."""
        self._outline.cede(rivals)

    def correct(self, pixels: Pixels, prompt: Prompt) -> None:
        """If it has been following something else, it keeps only what the user's frames taught."""
        is_astray = self._was_visible and overlap(self.box, prompt.box) < SAME_PLACE
        if is_astray:
            self._detector.forget()
            self._appearance.forget_since(0)
            if self._sam:
                self._sam.forget()
            if overlap(self.box, prompt.box) == 0:
                self._appearance.learn_rival(self._appearance.look(pixels, self.box, False))
        self._learn_given(pixels, prompt)

    def internals(self) -> Internals:
        expected, *candidates = [box.corners() for box in self._considered]
        return Internals(candidates=candidates, filter_box=expected)

    def _learn_given(self, pixels: Pixels, prompt: Prompt) -> None:
        self._padding = Padding(prompt.box, SMALLEST_SIDE)
        self.box = self._last_sure = box = self._padding.box
        self._largest = max(*self._frame_size, *box[2:4])
        self._outline = Outline(self._parameters, pixels, box, prompt.mask)
        self._detector.learn_given(pixels, box, self._silhouette(box))
        self._appearance.learn_given(pixels, box)
        self._search.learn_given(pixels, box)
        self._probe = probe(pixels, box, self._layout, range(5))
        self._renew_pose(1.0)
        if self._sam:
            self._sam.learn_given(pixels, prompt, box)
        self._momentum, self._considered = Momentum(), [box]
        self._suspect: RotatedBox | None = None
        self._given_at = self._taught_at = self._frame
        self._is_behind_another = self._has_cut = False
        self._is_unbroken = True
        self.unsure_for, self._was_visible = 0, True

    def _peaks(self, pixels: Pixels, box: RotatedBox) -> list[Peak]:
        # Colours would only pull a target that looks as it was given off its place.
        share = self._parameters.colour * (1.0 if self.unsure_for else self._outline.change)
        return self._detector.find(pixels, box, self._outline.colours, share)

    def _places_to_search(self, pixels: Pixels) -> list[RotatedBox]:
        """The last frame's best candidate, with its size improved, and some new places."""
        places = [self._refined(pixels, self._suspect, (2.0, 0.0, 0.0))] if self._suspect else []
        if self._parameters.recovery:
            turn = self.unsure_for - self._parameters.patience
            places += self._search.propose(pixels, self._last_sure, turn)
        return places

    def _examine(self, pixels: Pixels, peak: Peak) -> tuple[Candidate, Look]:
        look = self._appearance.look(pixels, peak.box, with_rivals=self.unsure_for > 0)
        likeness, palette = self._appearance.against_usual(look)
        evidence = Evidence(
            sharpness=math.log(max(peak.sharpness, 0.5)),
            likeness=likeness,
            palette=palette,
            rival=max(look.rival - look.best, 0.0),
            leap=math.log1p(self._distance(peak.box)),
            resize=math.log(peak.box.side / self._last_sure.side) ** 2,
        )
        return Candidate(peak.box, evidence), look

    def _distance(self, box: RotatedBox) -> float:
        """From the last sure sighting, over how far the target plausibly moves in the time."""
        parameters = self._parameters
        scale = max(box.side, math.hypot(*self._frame_size) * parameters.least_stride)
        reach = parameters.reach * box.side + parameters.roaming * scale * self.unsure_for
        return math.dist(box[:2], self._last_sure[:2]) / reach

    def _note_others(self, seen: Measurement, verdict: Verdict) -> None:
        """While the target is unsure: the best candidate is a suspect, and some are distractors."""
        self._suspect = None
        self._has_cut = seen.camera.is_cut or (self._has_cut and self.unsure_for > 0)
        if verdict.state is State.TRACKING or not self.unsure_for:
            return
        self._suspect = seen.candidates[verdict.favourite].box
        for candidate, look in zip(seen.candidates, seen.looks, strict=True):
            is_new = candidate.evidence.rival < 0.3
            if is_new and not self._has_cut and self._distance(candidate.box) > TOO_FAR:
                self._appearance.learn_rival(look)

    def _follow(
        self, seen: Measurement, verdict: Verdict, box: RotatedBox
    ) -> tuple[RotatedBox, MaskScores]:
        """The filter's box and the mask of a target that is plausibly there."""
        parameters, pixels, look = self._parameters, seen.pixels, seen.looks[verdict.choice]
        if look.given > UNCHANGED:  # a peak is less exact than that, and must not move a still one
            unmoved = self._appearance.look(pixels, seen.expected, with_rivals=False)
            box, look = (seen.expected, unmoved) if unmoved.given > look.given else (box, look)
        aspect_gain = 2 * parameters.aspect_gain * (self._frame % 2)  # every second frame will do
        place_gain = float(look.given > RECOGNISABLE)
        gains = (parameters.scale_gain, aspect_gain, parameters.angle_gain, place_gain, place_gain)
        if not seen.is_crossing:  # or the two would seem one larger object
            box = self._refined(pixels, box, gains)
        if (
            self.unsure_for >= parameters.patience
            and not (self._was_visible or seen.is_crossing)
            and verdict.probability >= VISIBLE
        ):
            self._outline.restart()
            for _ in range(2):  # its pose has had time to change
                box = self._refined(pixels, box, (1.0, 0.3, 2 * parameters.angle_gain))

        is_sure = verdict.state is State.TRACKING
        if self._sam:
            box = self._sized(self._sam.follow(pixels, box, seen.mask, look.given, is_sure))
        mask = self._outline.follow(pixels, box, seen.camera.shift, look.given, is_sure)
        if self._sam:
            mask = self._sam.scores(box)
            if self._sam.is_fresh:
                self._outline.adopt(mask)

        self._learn(pixels, box, look, verdict)
        return box, mask

    def _learn(self, pixels: Pixels, box: RotatedBox, look: Look, verdict: Verdict) -> None:
        """In doubt only the filter learns, so that it keeps up and the other models can judge.

        After a loss it does not, or it would grow sure of whatever it found first.
        """
        parameters, is_sure = self._parameters, verdict.state is State.TRACKING
        if is_sure:
            self._last_sure = box
            self._appearance.learn(look, self._frame)
        is_new = look.best < parameters.familiar or self._frame - self._given_at < EAGER_FRAMES
        is_due = (is_new and is_sure) or self._frame - self._taught_at >= parameters.learn_every
        if is_due and (is_sure or (self._is_unbroken and not verdict.choice)):
            self._taught_at = self._frame
            self._detector.learn(
                pixels, box, self._silhouette(box), max(verdict.probability, DOUBTFUL_WEIGHT)
            )
            self._renew_pose(look.given)
            if is_sure:
                self._search.learn(pixels, box)

    def _renew_pose(self, likeness: float) -> None:
        """The filter's leans on the user's frame hold as far as the target still looks so."""
        weights = self._appearance.weights * self._parameters.template
        taps, share = self._detector.filter.taps, min(likeness / UNCHANGED, 1.0) ** 2
        leans = share * leans_of(self._probe, taps, weights)
        self._pose = PoseModel(taps, self._appearance.template, weights, leans)

    def _silhouette(self, box: RotatedBox) -> Array:
        return self._outline.silhouette(self._detector.search_region(box), CELLS)

    def _refined(self, pixels: Pixels, box: RotatedBox, gains: tuple[float, ...]) -> RotatedBox:
        return self._sized(refine_pose(pixels, box, self._layout, self._pose, gains))

    def _sized(self, box: RotatedBox) -> RotatedBox:
        return box.resized(*(min(max(side, SMALLEST_SIDE), self._largest) for side in box[2:4]))
