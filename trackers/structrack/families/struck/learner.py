"""A structured SVM that can take back what it learnt on its own."""

from collections.abc import Callable

from structrack_core.arrays import Array
from structrack_core.learners.svm import StructuredSvm

KEPT_PATTERNS = 4  # of the frames that the user marked: the first, and the latest


class Learner:
    def __init__(self, new_svm: Callable[[], StructuredSvm]) -> None:
        self._new_svm, self._svm = new_svm, new_svm()
        self._given: list[tuple[Array, Array]] = []

    def score(self, features: Array) -> Array:
        return self._svm.score(features)

    def learn(self, features: Array, losses: Array, given: bool) -> None:
        """`given` says that the true box is the user's, and not the tracker's own."""
        self._svm.learn(features, losses)
        if given:
            self._given.append((features, losses))
            del self._given[1 : 1 - KEPT_PATTERNS]

    def keep_only_given(self) -> None:
        self._svm = self._new_svm()
        for features, losses in self._given:
            self._svm.learn(features, losses)
