"""FCT's online naive Bayes classifier: one Gaussian per feature and class."""

import math

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import kernel

# FCT adds machine epsilon to each density, which caps what one outlying feature can do.
LOG_DENSITY_FLOOR = math.log(2.2e-16)
SMALLEST_VARIANCE = 1e-2  # grey levels squared; a flat patch has none


class NaiveBayes:
    """Features come as FxN float32, one column per box."""

    def __init__(self, features: int, memory: float) -> None:
        self._memory, self._trained = memory, False
        self.means = np.zeros((2, features))  # target, background
        self.variances = np.ones((2, features))

    def learn(self, features: Array, positives: int) -> None:
        """Blend in a batch whose first `positives` columns show the target (FCT eq. 11).

        The first batch sets the model; blended with zeros it would take 20 frames to recover.
        """
        _blend(self.means, self.variances, features, positives, self._memory * self._trained)
        self._trained = True

    def score(self, features: Array) -> Array:
        """Log-likelihood ratio of target to background, per box."""
        return _log_ratio(self.means, self.variances, features)


@kernel
def _blend(means: Array, variances: Array, features: Array, positives: int, memory: float) -> None:
    for index in range(len(features)):
        for label in range(2):
            batch = features[index, positives:] if label else features[index, :positives]
            total = squares = 0.0
            for n in range(len(batch)):
                value = np.float64(batch[n])
                total += value
                squares += value * value
            mean = total / len(batch)
            spread = squares / len(batch) - mean * mean + memory * (means[label, index] - mean) ** 2
            variance = memory * variances[label, index] + (1 - memory) * spread
            variances[label, index] = max(variance, SMALLEST_VARIANCE)
            means[label, index] += (1 - memory) * (mean - means[label, index])


@kernel
def _log_ratio(means: Array, variances: Array, features: Array) -> Array:
    scores = np.zeros(features.shape[1], np.float32)
    floor = np.float32(LOG_DENSITY_FLOOR)
    for index in range(len(features)):
        values = features[index]
        for label in range(2):
            mean, sign = np.float32(means[label, index]), np.float32(1 - 2 * label)
            curvature = np.float32(-0.5 / variances[label, index])
            peak = np.float32(-0.5) * np.log(np.float32(variances[label, index]))
            for n in range(len(values)):
                gap = values[n] - mean
                scores[n] += sign * max(peak + curvature * gap * gap, floor)
    return scores
