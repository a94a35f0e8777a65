"""One experiment's tables and curves."""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from structrack.vot.analysis import frames
from structrack.vot.analysis.attributes import attribute_frames
from structrack.vot.analysis.bootstrap import Estimate, Statistic, estimate
from structrack.vot.analysis.official import Official, OfficialPlot, OfficialScore
from structrack.vot.analysis.official_sums import OfficialSums
from structrack.vot.analysis.runs import is_one_pass
from structrack_core.arrays import Array


class Table(NamedTuple):
    title: str
    columns: dict[str, list[Estimate]]  # an estimate for each tracker


class Measure(NamedTuple):
    """One score of every tracker."""

    values: list[float]
    resampled: list[Array]
    by_sequence: Array | None = None  # sequences x trackers

    @classmethod
    def of(cls, statistics: list[Statistic]) -> "Measure":
        is_separable = statistics[0].is_separable
        return cls(
            [item.value() for item in statistics],
            [item.resampled() for item in statistics],
            np.column_stack([item.by_sequence() for item in statistics]) if is_separable else None,
        )

    def estimates(self) -> list[Estimate]:
        return [estimate(*pair) for pair in zip(self.values, self.resampled, strict=True)]

    def differences(self, baseline: int) -> list[Estimate]:
        """Paired: both trackers are scored on each resample."""
        values = [value - self.values[baseline] for value in self.values]
        return Measure(values, [s - self.resampled[baseline] for s in self.resampled]).estimates()


@dataclass
class Section:
    experiment: str
    trackers: list[str]
    sequences: dict[str, int]  # their lengths
    measures: dict[str, Measure]  # the scores
    by_sequence: dict[str, Measure]
    attributes: list[Table]
    success: list[Array]  # a curve for each tracker; none unless the experiment is one pass
    precision: list[Array]
    plots: list[OfficialPlot]
    baseline: int = 0  # among the trackers
    notes: list[str] = field(default_factory=list)  # such as what the tables leave out

    @property
    def scores(self) -> Table:
        return Table("Scores", {name: item.estimates() for name, item in self.measures.items()})

    def differences(self, baseline: int) -> Table:
        title = f"Difference from {self.trackers[baseline]}, on the same resamples"
        return Table(title, {name: m.differences(baseline) for name, m in self.measures.items()})

    @property
    def tables(self) -> list[Table]:
        differences = [self.differences(self.baseline)] * (len(self.trackers) > 1)
        return [self.scores, *differences, *self.attributes]


def build_section(
    experiment: Any,
    trackers: list[Any],
    sequences: list[Any],
    runs: list[dict[str, Array]],
    official: Official,
    attributes: dict[str, set[str]] | None,
) -> Section:
    """`runs` has each tracker's frames by sequence. `attributes` is None without ground truth."""
    whole = [list(run.values()) for run in runs]
    is_scored = attributes is not None and any(np.isfinite(f["overlap"]).any() for f in whole[0])

    def measured(measures: list[frames.FrameMeasure]) -> dict[str, Measure]:
        return {item.name: Measure.of([item.of(run) for run in whole]) for item in measures}

    is_plotted = is_scored and is_one_pass(experiment)
    sums = OfficialSums(experiment, trackers, sequences)
    measures = _official_measures(sums, official.scores)
    measures |= measured([frames.SUCCESS, frames.PRECISION] * is_plotted + [frames.SPEED])
    by_sequence = {name: item for name, item in measures.items() if item.by_sequence is not None}
    if is_scored:
        speed = {frames.SPEED.name: by_sequence.pop(frames.SPEED.name)}
        further = [frames.OVERLAP] * (not by_sequence) + [frames.FAILURES]
        by_sequence |= measured([m for m in further if m.name not in by_sequence]) | speed

    plotted = whole if is_plotted else []
    return Section(
        experiment.identifier,
        [tracker.reference for tracker in trackers],
        {sequence.name: len(sequence) for sequence in sequences},
        measures,
        by_sequence,
        _attribute_tables(experiment, sequences, runs, attributes or {}) if is_scored else [],
        [np.mean(frames.success_curves(run), axis=0) for run in plotted],
        [np.mean(frames.precision_curves(run), axis=0) for run in plotted],
        official.plots,
    )


def _attribute_tables(
    experiment: Any, sequences: list[Any], runs: list[dict[str, Array]], listed: dict[str, set[str]]
) -> list[Table]:
    tagged, tables = attribute_frames(sequences, listed), []
    for measure in frames.attribute_measures(experiment) if tagged else ():
        tables.append(Table(f"{measure.name} by attribute (number of sequences)", {}))
        for name, flags in tagged.items():
            parts = [[run[s][flags[s][run[s]["index"]]] for s in flags] for run in runs]
            column = Measure.of([measure.of(part) for part in parts])
            tables[-1].columns[f"{name} ({len(flags)})"] = column.estimates()
    return tables


def _official_measures(sums: OfficialSums, official: list[OfficialScore]) -> dict[str, Measure]:
    """The values are the toolkit's; only their intervals are ours."""
    statistics_of = cache(sums.statistics)
    measures = {}
    for name, analysis, output, values in official:
        measure = Measure(values, [np.array([math.nan])] * len(values))
        if statistics := statistics_of(analysis):
            measure = Measure.of([each[output] for each in statistics])._replace(values=values)
        measures[f"{name} ({analysis.title})" if name in measures else name] = measure
    return measures
