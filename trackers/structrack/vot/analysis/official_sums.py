"""The toolkit's scores as sums over sequences, built from its own per-sequence analyses."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from vot.analysis import accuracy, failures, longterm, multistart, supervised
from vot.region import calculate_overlaps
from vot.utilities.data import Grid

from structrack.vot.analysis.bootstrap import Statistic, ratio, total
from structrack_core.arrays import Array

# For each tracker, one for each of an analysis's leading outputs.
Statistics = list[list[Statistic]]


class OfficialSums:
    """The trackers' results in one experiment."""

    def __init__(self, experiment: Any, trackers: list[Any], sequences: list[Any]) -> None:
        self._experiment, self._trackers, self._sequences = experiment, trackers, sequences

    def statistics(self, analysis: Any) -> Statistics:
        """Empty for an analysis that is not known here."""
        known: dict[type, Callable[[Any], Statistics]] = {
            accuracy.AverageAccuracy: self._average_overlap,
            failures.CumulativeFailureCount: self._failures,
            longterm.PrecisionRecall: self._precision_recall,
            multistart.AverageAccuracyRobustness: self._multistart_accuracy,
            multistart.EAOScore: self._multistart_eao,
            supervised.AverageAccuracyRobustness: self._supervised_accuracy,
            supervised.EAOScore: self._supervised_eao,
        }
        return known[type(analysis)](analysis) if type(analysis) in known else []

    def _table(self, compute: Callable[[Any, Any], Any]) -> list[list[Any]]:
        """Trackers x sequences. Filled by sequence, as the toolkit keeps few of them loaded."""
        columns = [[compute(t, sequence) for t in self._trackers] for sequence in self._sequences]
        return [list(row) for row in zip(*columns, strict=True)]

    def _each(self, analysis: Any, dependencies: dict[Any, Grid] | None = None) -> list[list[Any]]:
        return self._table(
            lambda tracker, sequence: analysis.subcompute(
                self._experiment, tracker, sequence, (dependencies or {}).get(tracker)
            )
        )

    def _average_overlap(self, analysis: Any) -> Statistics:
        weights = [len(sequence) if analysis.weighted else 1 for sequence in self._sequences]
        return [
            [ratio([(overlap * w, w) for (overlap,), w in zip(rows, weights, strict=True)])]
            for rows in self._each(analysis.analysis)
        ]

    def _failures(self, analysis: Any) -> Statistics:
        return [[total([row[0] for row in rows])] for rows in self._each(analysis.analysis)]

    def _supervised_accuracy(self, analysis: Any) -> Statistics:
        return [
            [ratio([(row[i] * row[3], row[3]) for row in rows]) for i in (0, 1)]
            for rows in self._each(analysis.analysis)  # accuracy, robustness, plot, weight
        ]

    def _multistart_accuracy(self, analysis: Any) -> Statistics:
        return [
            [ratio([(row[i] * row[3 + i], row[3 + i]) for row in rows]) for i in (0, 1)]
            for rows in self._each(analysis.analysis)  # the same, with a weight for each
        ]

    def _multistart_eao(self, analysis: Any) -> Statistics:
        every = (
            [(np.multiply(means, runs), runs, np.ones(len(runs))) for (means, runs), _ in rows]
            for rows in self._each(analysis.eaocurve.curves)
        )
        return [[eao_statistic(np.array(terms), analysis.low, analysis.high)] for terms in every]

    def _supervised_eao(self, analysis: Any) -> Statistics:
        def sums(tracker: Any, sequence: Any) -> Array:
            terms = np.zeros((3, analysis.high + 1))
            for trajectory in self._experiment.gather(tracker, sequence):
                bounds = sequence.size if analysis.eaocurve.bounded else None
                overlaps = calculate_overlaps(trajectory.regions(), sequence.groundtruth(), bounds)
                ends, starts = supervised.locate_failures_inits(trajectory.regions())
                terms += eao_terms(np.array(overlaps), starts, ends, analysis.high)
            return terms

        every = self._table(sums)
        return [[eao_statistic(np.array(terms), analysis.low, analysis.high)] for terms in every]

    def _precision_recall(self, analysis: Any) -> Statistics:
        """The confidence thresholds stay those of the whole dataset."""
        curves = analysis.prcurve.curves
        (confidences,) = curves.thresholds.dependencies()
        thresholds = {
            tracker: Grid.scalar(curves.thresholds.aggregate(tracker, None, rows))
            for tracker, rows in zip(self._trackers, self._each(confidences), strict=True)
        }

        def at_best_threshold(sums: Array, output: int) -> Array:
            precision, recall = sums[:, 0::2], sums[:, 1::2]
            beta2 = analysis.fcurve.beta**2
            score = np.nan_to_num((1 + beta2) * precision * recall / (beta2 * precision + recall))
            chosen = (precision, recall, score)[output]
            return np.asarray(chosen[np.arange(len(sums)), score.argmax(axis=1)])

        every = (
            np.array([np.ravel(points) for points, _ in rows]) / len(rows)
            for rows in self._each(curves, thresholds)
        )
        return [
            [Statistic(terms, partial(at_best_threshold, output=output)) for output in range(3)]
            for terms in every
        ]


def eao_terms(overlaps: Array, starts: list[int], failures: list[int], high: int) -> Array:
    """What one supervised trajectory adds to the terms of `eao_statistic`."""
    lengths = np.arange(high + 1)
    terms = np.zeros((3, len(lengths)))
    for start, end in zip(starts, [*failures, None], strict=False):
        fragment = overlaps[start:end]
        padded = np.pad(fragment[1:], (1, len(lengths)))[: len(lengths)]
        reached = lengths < len(fragment)
        counts = reached | (end is not None)  # a failure stays at 0
        terms += [counts * padded.cumsum() / np.maximum(lengths, 1), counts, reached]
    return terms


def eao_statistic(terms: Array, low: int, high: int) -> Statistic:
    """`terms` is sequences x (summed overlap, runs counted, runs that get this far) x length."""
    window = terms[..., low : high + 1]

    def score(sums: Array) -> Array:
        overlap_sums, runs, reached = np.split(sums, 3, axis=1)
        curve = np.nan_to_num(overlap_sums / runs)
        return np.asarray((curve * (reached > 0)).sum(axis=1) / (reached > 0).sum(axis=1))

    return Statistic(window.reshape(len(terms), -1), score)
