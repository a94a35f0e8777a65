"""Confidence intervals by resampling sequences."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array

RESAMPLES = 2000
PERCENTILES = (2.5, 97.5)


class Statistic(NamedTuple):
    """A score that is a function of sums over sequences, so that a resample is a matrix product."""

    terms: Array  # sequences x terms
    score: Callable[[Array], Array]  # (resamples x terms) sums -> a score for each resample
    is_separable: bool = False  # whether one sequence's score means something alone

    def by_sequence(self) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.score(self.terms)

    def value(self) -> float:
        return float(self._scores(np.ones((1, len(self.terms))))[0])

    def resampled(self) -> Array:
        """Equal numbers of sequences get equal resamples, so two trackers' scores are paired."""
        count = len(self.terms)
        if (np.isfinite(self.by_sequence()).sum() if self.is_separable else count) < 2:
            return np.full(RESAMPLES, np.nan)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        return self._scores(draws)

    def _scores(self, draws: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.score(draws @ self.terms)


def ratio(pairs: list[tuple[float, float]]) -> Statistic:
    """The sum of the sequences' first numbers over the sum of their second."""
    return Statistic(np.reshape(pairs, (-1, 2)), lambda sums: sums[:, 0] / sums[:, 1], True)


def mean(values: list[float]) -> Statistic:
    return ratio([(value, 1) for value in values])


def total(values: list[float]) -> Statistic:
    return Statistic(np.reshape(values, (-1, 1)), lambda sums: sums[:, 0], True)


class Estimate(NamedTuple):
    """A score and its 95% interval. NaN stands for what cannot be computed."""

    value: float
    low: float = math.nan
    high: float = math.nan


def estimate(value: float, resampled: Array) -> Estimate:
    finite = resampled[np.isfinite(resampled)]
    if not (math.isfinite(value) and finite.size):
        return Estimate(value)
    return Estimate(value, *np.percentile(finite, PERCENTILES).tolist())
