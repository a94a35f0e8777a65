"""Struck's online structured SVM. It knows nothing of images, boxes or any one kernel."""

import numpy as np

from structrack_core.arrays import Array
from structrack_core.learners import larank
from structrack_core.learners.kernels import Kernel, Scorer

REVISITS = 10  # old patterns per update, each followed by as many steps among support vectors


class StructuredSvm:
    """Learns from patterns of equally many feature vectors, the true one first."""

    def __init__(self, kernel: Kernel, c: float, budget: int, rng: np.random.Generator) -> None:
        self._kernel, self._c, self._budget, self._rng = kernel, float(c), budget, rng
        self._started = False
        self._scorer: Scorer | None = None

    def learn(self, features: Array, losses: Array) -> None:
        """Add a pattern of LxD features with their L losses, and improve on the older ones."""
        self.add_pattern(features, losses)
        larank.trim(self.dual, self._budget)
        for chances in self._rng.random((REVISITS, 1 + REVISITS)):
            self.revisit(chances)
            larank.trim(self.dual, self._budget)

    def score(self, features: Array) -> Array:
        """F (eq. 4) for NxD features."""
        if self._scorer is None:
            slots = np.flatnonzero(self.dual.beta)
            self._scorer = self._kernel.scorer(self.vectors(slots), self.dual.beta[slots])
        return self._scorer(features)

    def add_pattern(self, features: Array, losses: Array) -> None:
        """LaRank's ProcessNew. The budget may be exceeded by two until the next trim."""
        if not self._started:
            self.dual = larank.Dual.empty(self._budget, len(features))
            self._features = np.empty((len(self.dual.losses), *features.shape), features.dtype)
            self._started = True
        in_use = np.bincount(self.dual.pattern + 1, minlength=len(self._features) + 1)[1:]
        pattern = int(in_use.argmin())
        self._features[pattern] = features
        self.dual.losses[pattern] = losses
        self.dual.diagonal[pattern] = self._kernel.diagonal(features)
        self.dual.cached[pattern] = False
        self._refresh_rows(pattern)
        larank.add_vector(self.dual, pattern, 0)
        self._process(pattern)

    def revisit(self, chances: Array) -> None:
        """ProcessOld on the pattern that the first chance picks; Optimize for each of the rest."""
        pattern = larank.pick_pattern(self.dual, chances[0])
        if pattern != larank.FREE:
            self._process(pattern)
            larank.optimise(self.dual, chances[1:], self._c)

    def vectors(self, slots: Array) -> Array:
        """The feature vectors in these support-vector slots."""
        return np.asarray(self._features[self.dual.pattern[slots], self.dual.label[slots]])

    def _process(self, pattern: int) -> None:
        self._refresh_rows(pattern)
        larank.process(self.dual, pattern, self._c)
        self._scorer = None

    def _refresh_rows(self, pattern: int) -> None:
        slots = larank.stale_slots(self.dual, pattern)
        if len(slots):
            rows = self._kernel.matrix(self.vectors(slots), self._features[pattern])
            self.dual.rows[pattern, slots] = rows
            self.dual.cached[pattern, slots] = True
