"""One experiment's tables and curves."""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from structrack.vot.analysis import frames
from structrack.vot.analysis.attributes import attribute_frames
from structrack.vot.analysis.bootstrap import Estimate, Statistic, estimate
from structrack.vot.analysis.official import OfficialScore
from structrack.vot.analysis.official_sums import OfficialSums
from structrack_core.arrays import Array


class Table(NamedTuple):
    title: str
    columns: dict[str, list[Estimate]]  # an estimate for each tracker


@dataclass
class Section:
    experiment: str
    trackers: list[str]
    sequences: list[str]
    scores: Table
    details: list[Table]
    success: list[Array]  # a curve for each tracker; none unless the experiment is one pass
    precision: list[Array]
    notes: list[str] = field(default_factory=list)  # such as what the tables leave out


class _Column(NamedTuple):
    values: list[float]
    resampled: list[Array]

    def estimates(self) -> list[Estimate]:
        return [estimate(*pair) for pair in zip(self.values, self.resampled, strict=True)]

    def minus(self, index: int) -> "_Column":
        values = [value - self.values[index] for value in self.values]
        return _Column(values, [scores - self.resampled[index] for scores in self.resampled])


def _column(statistics: list[Statistic]) -> _Column:
    return _Column([item.value() for item in statistics], [item.resampled() for item in statistics])


def build_section(
    experiment: Any,
    trackers: list[Any],
    sequences: list[Any],
    official: list[OfficialScore],
    attributes: dict[str, set[str]],
    is_scored: bool,
) -> Section:
    columns = _official_columns(
        [OfficialSums(experiment, t, sequences) for t in trackers], official
    )
    runs = [{s.name: frames.read_frames(experiment, t, s) for s in sequences} for t in trackers]
    whole = [list(run.values()) for run in runs]
    is_plotted = (
        is_scored and frames.is_one_pass(experiment) and bool(frames.success_curves(whole[0]))
    )
    for measure in [frames.SUCCESS, frames.PRECISION] * is_plotted + [frames.SPEED]:
        columns[measure.name] = _column([measure.of(run) for run in whole])

    details = []
    if len(trackers) > 1:
        title = f"Difference from {trackers[0].reference}, on the same resamples"
        details.append(Table(title, {k: c.minus(0).estimates() for k, c in columns.items()}))
    if is_scored and (tagged := attribute_frames(sequences, attributes)):
        for measure in frames.attribute_measures(experiment):
            table = Table(f"{measure.name} by attribute (number of sequences)", {})
            for name, flags in tagged.items():
                parts = [[run[s][flags[s][run[s]["index"]]] for s in flags] for run in runs]
                column = _column([measure.of(part) for part in parts])
                table.columns[f"{name} ({len(flags)})"] = column.estimates()
            details.append(table)

    plotted = whole if is_plotted else []
    return Section(
        experiment.identifier,
        [tracker.reference for tracker in trackers],
        [sequence.name for sequence in sequences],
        Table("Scores", {name: column.estimates() for name, column in columns.items()}),
        details,
        [np.mean(frames.success_curves(run), axis=0) for run in plotted],
        [np.mean(frames.precision_curves(run), axis=0) for run in plotted],
    )


def _official_columns(
    sums: list[OfficialSums], official: list[OfficialScore]
) -> dict[str, _Column]:
    """The values are the toolkit's; only their intervals are ours."""
    statistics_of = cache(lambda analysis: [item.statistics(analysis) for item in sums])
    columns = {}
    for name, analysis, output, values in official:
        resampled = [
            statistics[output].resampled() if statistics else np.array([math.nan])
            for statistics in statistics_of(analysis)
        ]
        title = f"{name} ({analysis.title})" if name in columns else name
        columns[title] = _Column(values, resampled)
    return columns
