"""The frame loop from Struck to ObjStruck (MBestStruck's algorithm 1), on which `mbest` builds."""

from functools import partial

import cv2
import numpy as np

from structrack.families.struck import boxes as struck_boxes
from structrack.families.struck.features import choose_features
from structrack.options import StruckOptions
from structrack.regions import Region
from structrack.result import Internals, Result
from structrack.tracker import Start
from structrack_core.appearance import VISIBLE_ABOVE, AppearanceCheck
from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, overlaps, size_of
from structrack_core.imaging import priors, superpixels
from structrack_core.learners.svm import StructuredSvm
from structrack_core.motion.kalman import RobustKalman
from structrack_core.patches import View, working_step

LARGEST_SIDE = 64  # px; larger targets are scaled down to this
SMALLEST_SIDE = 8  # patch px; thinner targets are padded to this
PRIOR_SHRINK = 0.9  # priors are measured on the box shrunk to this
SUPERPIXEL_AREA, SUPERPIXEL_SHRINK, SLIC_ITERATIONS = 24 * 32, 4, 4


def prepare(options: StruckOptions) -> Start:
    return partial(StruckLoop, options)


class StruckLoop:
    def __init__(self, options: StruckOptions, image: Image, region: Region) -> None:
        self._options = options
        self._frame_size = size_of(image)
        self._frames = 1
        target = region.rotated.upright()
        self._least_step = working_step(target, LARGEST_SIDE)
        padded = self._padded(target)
        self._target_share = target.share_of(padded)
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
        target = box.stretched(self._target_share)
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
        offsets = struck_boxes.TRAINING[self._options.search]
        boxes = struck_boxes.place(self._box, offsets, self._step(self._box))
        return boxes, 1 - overlaps(boxes, self._box)

    def _learn(self, image: Image, boxes: Array, losses: Array) -> None:
        view = self._view(image, boxes)
        self._svm.learn(self._feature.describe(view.grey, view.to_patch(boxes)), losses)

    def _padded(self, box: RotatedBox) -> RotatedBox:
        return box.at_least(SMALLEST_SIDE * self._least_step)

    def _step(self, box: Array) -> float:
        # The search includes multiples of the first size, so the scale never gets finer than then.
        return max(working_step(RotatedBox.from_box(box), LARGEST_SIDE), self._least_step)

    def _view(self, image: Image, boxes: Array) -> View:
        step = self._step(boxes[0])
        return View(image, boxes[0], struck_boxes.reach(boxes, step), step)
