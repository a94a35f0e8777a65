"""The one frame loop from Struck to MBestStruck (its algorithms 1 and 2)."""

from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from structrack.families import struck_boxes
from structrack.families.struck_features import choose_features
from structrack.options import DeepStruckOptions, StruckOptions
from structrack.regions import Region
from structrack.result import Internals, Result
from structrack.tracker import Start
from structrack_core import priors, superpixels
from structrack_core.appearance import VISIBLE_ABOVE, AppearanceCheck
from structrack_core.arrays import Array, Image
from structrack_core.features.hog import DIVERSITY_HOG, hog_features
from structrack_core.geometry import RotatedBox, overlaps
from structrack_core.kalman import RobustKalman
from structrack_core.learners.kernels import Linear
from structrack_core.learners.svm import StructuredSvm
from structrack_core.patches import View, working_step
from structrack_core.sampling import m_best

if TYPE_CHECKING:
    from structrack.families.struck_deep import DeepFeatures

LARGEST_SIDE = 64  # px; larger targets are scaled down to this
SMALLEST_SIDE = 8  # patch px; thinner targets are padded to this
PRIOR_SHRINK = 0.9  # priors are measured on the box shrunk to this
SUPERPIXEL_AREA, SUPERPIXEL_SHRINK, SLIC_ITERATIONS = 24 * 32, 4, 4


def prepare(options: StruckOptions) -> Start:
    if isinstance(options, DeepStruckOptions):
        from structrack.families.struck_deep import DeepFeatures  # loads onnxruntime

        return partial(MBestLoop, options, DeepFeatures(options))
    return partial(StruckLoop, options)


class StruckLoop:
    def __init__(self, options: StruckOptions, image: Image, region: Region) -> None:
        self._options = options
        self._frame_size = (image.shape[1], image.shape[0])
        self._frames = 1
        target = region.rotated.upright()
        self._least_step = working_step(target, LARGEST_SIDE)
        padded = self._padded(target)
        self._target_share = np.divide(target[2:4], padded[2:4])
        self._box = np.array(padded.bounds())
        self._search = struck_boxes.Search(self._box, self._frame_size, options.search == "shapes")
        self._filter = RobustKalman(self._box, self._least_step)  # agrees until it is updated
        self._appearance = AppearanceCheck(image, padded)
        self._feature = choose_features(options.features)
        rng = np.random.default_rng(options.seed)
        self._svm = StructuredSvm(self._feature.kernel, options.c, options.budget, rng)
        self._superpixels: tuple[RotatedBox, Array] | None = None
        self._learn(image, *self._training_set())

    def step(self, image: Image) -> Result:
        self._frames += 1
        searches = [self._search.around(self._box, self._step(self._box))]
        if not self._filter.agrees:
            expected = RotatedBox.from_box(self._filter.box).kept_in(self._frame_size)
            centre = np.array(self._padded(expected).bounds())
            searches.append(self._search.recovery(centre, self._step(centre)))
        views = [self._view(image, boxes) for boxes in searches]
        self._box = self._decide(image, views, searches)

        if self._options.kalman:
            self._filter.update(self._box)
        if self._filter.agrees and self._frames % self._options.learn_every == 0:
            self._learn(image, *self._training_set())

        box = RotatedBox.from_box(self._box)
        confidence = self._appearance.confidence(image, box)
        target = box.resized(*(self._box[2:] * self._target_share).tolist())
        return Result(target, self._frame_size, confidence, confidence > VISIBLE_ABOVE)

    def internals(self) -> Internals:
        outlines = []
        if self._superpixels:
            region, labels = self._superpixels
            outlines = [region.to_frame(outline) for outline in superpixels.outlines(labels)]
        filter_box = RotatedBox.from_box(self._filter.box).corners()
        return Internals(outlines, filter_box=filter_box if self._options.kalman else None)

    def _decide(self, image: Image, views: list[View], searches: list[Array]) -> Array:
        scores, _ = self._scores(views, searches)
        return np.asarray(np.vstack(searches)[scores.argmax()])

    def _scores(
        self, views: list[View], searches: list[Array], unit: float | None = None
    ) -> tuple[Array, float]:
        """Eq. 7, negated, and the unit of the SVM's part: by default its range over these boxes."""
        placed = [view.to_patch(boxes) for view, boxes in zip(views, searches, strict=True)]
        scores = np.concatenate(
            [
                self._svm.score(self._feature.describe(view.grey, boxes))
                for view, boxes in zip(views, placed, strict=True)
            ]
        )
        unit = unit or max(float(np.ptp(scores)), 1e-6)
        scores = (scores - scores.min()) / unit
        self._superpixels = None
        if self._filter.agrees and (self._options.straddling or self._options.edge_density):
            scores = scores + self._objectness(views[0], placed[0])
        return scores, unit

    def _objectness(self, view: View, boxes: Array) -> Array:
        margins = boxes[:, 2:] * (1 - PRIOR_SHRINK)
        inner = boxes + np.hstack([margins / 2, -margins])
        edges = priors.edge_density(priors.find_edges(view.grey), inner)
        size = np.array(view.grey.shape[::-1])
        small = size // SUPERPIXEL_SHRINK + 1
        patch = cv2.resize(view.colour, small.tolist(), interpolation=cv2.INTER_LINEAR)
        labels = superpixels.segment(patch, view.grey.size // SUPERPIXEL_AREA + 1, SLIC_ITERATIONS)
        self._superpixels = (view.region, labels)
        straddling = priors.straddling(labels, inner * np.tile(small / size, 2))
        return self._options.straddling * straddling + self._options.edge_density * edges

    def _training_set(self) -> tuple[Array, Array]:
        """Boxes round the current one, and their losses (eq. 3)."""
        offsets = struck_boxes.TRAINING[self._options.search == "dense"]
        boxes = struck_boxes.place(self._box, offsets, self._step(self._box))
        return boxes, 1 - overlaps(boxes, self._box)

    def _learn(self, image: Image, boxes: Array, losses: Array) -> None:
        view = self._view(image, boxes)
        self._svm.learn(self._feature.describe(view.grey, view.to_patch(boxes)), losses)

    def _padded(self, box: RotatedBox) -> RotatedBox:
        return box.resized(*(max(side, SMALLEST_SIDE * self._least_step) for side in box[2:4]))

    def _step(self, box: Array) -> float:
        # The search includes multiples of the first size, so the scale never gets finer than then.
        return max(working_step(RotatedBox.from_box(box), LARGEST_SIDE), self._least_step)

    def _view(self, image: Image, boxes: Array) -> View:
        step = self._step(boxes[0])
        return View(image, boxes[0], struck_boxes.reach(boxes, step), step)


class MBestLoop(StruckLoop):
    """Leaves the decision to a second SVM, which sees only a few boxes, through deep features."""

    def __init__(
        self, options: DeepStruckOptions, deep: "DeepFeatures", image: Image, region: Region
    ) -> None:
        self._top_options, self._deep = options, deep
        rng = np.random.default_rng([options.seed, 1])
        self._top_svm = StructuredSvm(Linear(), options.c, options.budget, rng)
        self._shortlist = np.empty((0, 4))
        super().__init__(options, image, region)

    def internals(self) -> Internals:
        candidates = [RotatedBox.from_box(box).corners() for box in self._shortlist]
        return super().internals()._replace(candidates=candidates)

    def _decide(self, image: Image, views: list[View], searches: list[Array]) -> Array:
        options = self._top_options
        boxes, (scores, unit) = np.vstack(searches), self._scores(views, searches)
        if options.sampling == "local":
            best = boxes[scores.argmax()]
            boxes = self._search.local(best, self._step(best), options.m)
            scores, _ = self._scores([self._view(image, boxes)], [boxes], unit)
        else:
            looks = [
                hog_features(view.grey, view.to_patch(group), DIVERSITY_HOG)
                for view, group in zip(views, searches, strict=True)
            ]
            picks = m_best(scores, np.vstack(looks), options.m, options.diversity)
            boxes, scores = boxes[picks], scores[picks]
        self._shortlist = boxes

        centres = [(group[0], view.step) for view, group in zip(views, searches, strict=True)]
        self._describe = self._deep.in_frame(image, centres)
        totals = self._top_svm.score(self._describe(boxes)) + options.base_weight * scores
        return np.asarray(boxes[totals.argmax()])

    def _learn(self, image: Image, boxes: Array, losses: Array) -> None:
        super()._learn(image, boxes, losses)
        if self._frames == 1:
            self._describe = self._deep.in_frame(image, [(self._box, self._step(self._box))])
        self._top_svm.learn(self._describe(boxes), losses)
