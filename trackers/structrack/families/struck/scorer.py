"""Scores boxes by the first SVM and the objectness priors (MBestStruck eq. 7)."""

from functools import partial

import cv2
import numpy as np

from structrack.families.struck.boxes import Candidates
from structrack.families.struck.features import choose_features
from structrack.families.struck.learner import Learner
from structrack.families.struck.options import StruckOptions
from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox
from structrack_core.imaging import priors, superpixels
from structrack_core.learners.svm import StructuredSvm

PRIOR_SHRINK = 0.9  # priors are measured on the box shrunk to this
SUPERPIXEL_AREA, SUPERPIXEL_SHRINK, SLIC_ITERATIONS = 24 * 32, 4, 4


class Scorer:
    def __init__(self, options: StruckOptions) -> None:
        self._options, self._feature = options, choose_features(options.features)
        rng = np.random.default_rng(options.seed)
        self.learner = Learner(
            partial(StructuredSvm, self._feature.kernel, options.c, options.budget, rng)
        )
        self._superpixels: tuple[RotatedBox, Array] | None = None

    def scores(
        self, searches: list[Candidates], with_priors: bool, unit: float | None = None
    ) -> tuple[Array, float]:
        """Eq. 7, negated, and the unit of the SVM's part: by default its range over these boxes."""
        scores = np.concatenate([self.learner.score(self._describe(each)) for each in searches])
        unit = unit or max(float(np.ptp(scores)), 1e-6)
        scores = (scores - scores.min()) / unit
        self._superpixels = None
        if with_priors and (self._options.straddling or self._options.edge_density):
            scores = scores + self._objectness(searches[0])
        return scores, unit

    def _objectness(self, search: Candidates) -> Array:
        """Eq. 5 and 6, weighted."""
        boxes, view = search.in_view, search.view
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

    def learn(self, training: Candidates, losses: Array, given: bool) -> None:
        self.learner.learn(self._describe(training), losses, given)

    def superpixel_outlines(self) -> list[Array]:
        if not self._superpixels:
            return []
        region, labels = self._superpixels
        return [region.to_frame(outline) for outline in superpixels.outlines(labels)]

    def _describe(self, candidates: Candidates) -> Array:
        return self._feature.describe(candidates.view.grey, candidates.in_view)
