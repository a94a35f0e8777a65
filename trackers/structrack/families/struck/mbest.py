"""MBestStruck's algorithm 2: a second SVM, on deep features, chooses among a few boxes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from structrack.families.struck.boxes import Candidates, Search
from structrack.families.struck.deep_features import DeepFeatures
from structrack.families.struck.learner import Learner
from structrack.families.struck.options import DeepStruckOptions
from structrack_core.arrays import Array, Image
from structrack_core.features.hog import DIVERSITY_HOG, hog_features
from structrack_core.learners.kernels import Linear
from structrack_core.learners.svm import StructuredSvm
from structrack_core.sampling import m_best


class DeepChooser:
    def __init__(self, options: DeepStruckOptions, deep: DeepFeatures) -> None:
        self._options, self._deep = options, deep
        rng = np.random.default_rng([options.seed, 1])
        self.learner = Learner(partial(StructuredSvm, Linear(), options.c, options.budget, rng))
        self.shortlist = np.empty((0, 4))

    def choose(
        self,
        image: Image,
        searches: list[Candidates],
        scores: Array,
        search: Search,
        rescore: Callable[[Array], Array],
    ) -> Array:
        """The best box, given the first SVM's scores; `rescore` gives those of other boxes."""
        options, boxes = self._options, np.vstack([each.boxes for each in searches])
        if options.sampling == "local":
            boxes = search.local(boxes[scores.argmax()], options.m)
            scores = rescore(boxes)
        else:
            looks = [hog_features(each.view.grey, each.in_view, DIVERSITY_HOG) for each in searches]
            picks = m_best(scores, np.vstack(looks), options.m, options.diversity)
            boxes, scores = boxes[picks], scores[picks]
        self.shortlist = boxes
        self._look(image, searches)
        totals = self.learner.score(self._describe(boxes)) + options.base_weight * scores
        return np.asarray(boxes[totals.argmax()])

    def learn(self, image: Image, training: Candidates, losses: Array, given: bool) -> None:
        """Uses the network's pass of `choose`, unless the user gave the box."""
        if given:
            self._look(image, [training])
        self.learner.learn(self._describe(training.boxes), losses, given)

    def _look(self, image: Image, searches: list[Candidates]) -> None:
        centres = [(each.boxes[0], each.view.step) for each in searches]
        self._describe = self._deep.in_frame(image, centres)
