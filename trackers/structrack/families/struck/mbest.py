"""MBestStruck's algorithm 2: Struck's loop, with a deep SVM that has the last word."""

from functools import partial

import numpy as np

from structrack.families.struck.deep_features import DeepFeatures
from structrack.families.struck.target import StruckLoop
from structrack.options import DeepStruckOptions
from structrack.regions import Region
from structrack.result import Internals
from structrack.tracker import Start
from structrack_core.arrays import Array, Image
from structrack_core.features.hog import DIVERSITY_HOG, hog_features
from structrack_core.geometry import RotatedBox
from structrack_core.learners.kernels import Linear
from structrack_core.learners.svm import StructuredSvm
from structrack_core.patches import View
from structrack_core.sampling import m_best


def prepare(options: DeepStruckOptions) -> Start:
    return partial(MBestLoop, options, DeepFeatures(options))


class MBestLoop(StruckLoop):
    """Leaves the decision to a second SVM, which sees only a few boxes, through deep features."""

    def __init__(
        self, options: DeepStruckOptions, deep: DeepFeatures, image: Image, region: Region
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
