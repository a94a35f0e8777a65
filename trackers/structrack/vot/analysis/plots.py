"""The figures of a comparison, in the format that a file's suffix names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from structrack.vot.analysis.bootstrap import Estimate
from structrack.vot.analysis.frames import OVERLAP_THRESHOLDS, PIXEL_THRESHOLDS, PRECISION_PIXELS
from structrack.vot.analysis.official import OfficialPlot
from structrack.vot.analysis.timelines import Chart, confidence_range
from structrack_core.arrays import Array

COLOURS = 10  # in matplotlib's cycle
LINE_STYLES, MARKERS = ("-", "--", ":", "-."), "os^D"
LEGEND_ROWS = 20
SHADES = {
    "Failure": "#f5b5b0",
    "Target absent": "#bfbfbf",
    "Not annotated": "#f3efd8",
    "Reported absent": "#7b3294",
}
# Publishers refuse Type 3 fonts, and a name may hold a dollar sign.
in_style = matplotlib.rc_context(
    {"pdf.fonttype": 42, "svg.fonttype": "none", "text.parse_math": False}
)


def _save(figure: Figure, paths: Path | Iterable[Path]) -> None:
    for path in [paths] if isinstance(paths, Path) else paths:
        figure.savefig(path, dpi=130)


def _line(index: int) -> dict[str, Any]:
    style = LINE_STYLES[index // COLOURS % len(LINE_STYLES)]
    return {"color": f"C{index % COLOURS}", "linestyle": style}


def _legend(axes: Axes, labels: list[str]) -> None:
    """Beside the curves once it would hide them."""
    place: dict[str, Any] = {}
    if len(labels) > COLOURS // 2:
        columns = -(-len(labels) // LEGEND_ROWS)
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": columns}
    axes.legend(axes.lines, labels, fontsize="small", **place)
    axes.grid(alpha=0.3)


@in_style
def plot_one_pass(
    paths: Path | Iterable[Path], trackers: list[str], success: list[Array], precision: list[Array]
) -> None:
    """OTB's success and precision plots."""
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.set(title="Success (area under the curve)", xlabel="Overlap threshold")
    right.set(title=f"Precision (at {PRECISION_PIXELS} px)", xlabel="Centre error threshold, px")
    areas = [curve.mean() for curve in success]
    precisions = [curve[PRECISION_PIXELS] for curve in precision]
    for axes, thresholds, curves, scores in (
        (left, OVERLAP_THRESHOLDS, success, areas),
        (right, PIXEL_THRESHOLDS, precision, precisions),
    ):
        order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        for index in order:
            axes.plot(thresholds, curves[index], **_line(index))
        axes.set(xlim=(0, thresholds[-1]), ylim=(0, 1.02), ylabel="Share of frames")
        _legend(axes, [f"{scores[index]:.3f}  {trackers[index]}" for index in order])
    _save(figure, paths)


@in_style
def plot_official(paths: Iterable[Path], trackers: list[str], plot: OfficialPlot) -> None:
    figure = Figure(figsize=(6, 4.4), layout="constrained")
    axes = figure.subplots()
    for index, points in enumerate(plot.points):
        style = _line(index)
        if len(points) == 1:
            style |= {"linestyle": "", "marker": MARKERS[index // COLOURS % len(MARKERS)]}
        axes.plot(*points.T, **style)
    axes.set(title=plot.title, xlabel=plot.labels[0], ylabel=plot.labels[1])
    _legend(axes, trackers)
    _save(figure, paths)


@in_style
def plot_differences(
    paths: Iterable[Path], trackers: list[str], title: str, columns: dict[str, list[Estimate]]
) -> None:
    """Each tracker's difference from the baseline, with its interval."""
    size = 1.5 + 2.3 * len(columns), 1.2 + 0.25 * len(trackers)
    figure, rows = Figure(figsize=size, layout="constrained"), np.arange(len(trackers))
    panels = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
    for axes, (name, column) in zip(panels, columns.items(), strict=True):
        values, lows, highs = np.transpose(column)
        axes.axvline(0, color="0.6", linewidth=0.8)
        axes.hlines(rows, lows, highs)
        axes.plot(values, rows, "o")
        axes.set_xlabel(name)
        axes.locator_params("x", nbins=4)
    panels[0].set(yticks=rows, yticklabels=trackers, ylim=(len(trackers) - 0.5, -0.5))
    figure.suptitle(title, fontsize="medium")
    _save(figure, paths)


@in_style
def plot_chart(paths: Iterable[Path], trackers: list[str], title: str, chart: Chart) -> None:
    """A row for each tracker."""
    figure = Figure(figsize=(9, 1.2 + len(trackers)), layout="constrained")
    rows = figure.subplots(len(trackers), sharex=True, squeeze=False)[:, 0]
    for axes, name, timeline in zip(rows, trackers, chart.timelines, strict=True):
        marked = timeline.failures, chart.absent, chart.unannotated, timeline.reported_absent
        for (label, shade), spans in zip(SHADES.items(), marked, strict=True):
            bars = [(min(span) - 0.5, abs(span[1] - span[0]) + 1) for span in spans]
            axes.broken_barh(bars, (-0.1, 0.07 if label == "Reported absent" else 1.2), color=shade)
        low, high = confidence_range(timeline.confidence)
        axes.plot(chart.frames, (timeline.confidence - low) / (high - low), "C1", linewidth=0.8)
        known = np.pad(np.isfinite(timeline.overlap), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # no line would show these
        axes.plot(chart.frames, timeline.overlap, "C0.-", markevery=alone.tolist(), linewidth=1.2)
        axes.vlines(timeline.starts, -0.1, 1.1, "C2", linewidth=0.8)
        scale = f"; confidence from {low:.3g} to {high:.3g}" * ((low, high) != (0, 1))
        axes.set_title(name + scale, loc="left", fontsize="small", pad=2)
        axes.set(ylim=(-0.1, 1.05), xlim=(min(chart.frames) - 0.5, max(chart.frames) + 0.5))
    rows[-1].set_xlabel(f"Frame of {title}")
    lines = enumerate(("Overlap", "Confidence", "Restart"))
    key = [Line2D([], [], color=f"C{index}", label=label) for index, label in lines]
    patches = [Patch(color=shade, label=label) for label, shade in SHADES.items()]
    figure.legend(
        handles=[*key, *patches],
        loc="outside upper center",
        ncols=7,
        fontsize="small",
        frameon=False,
    )
    _save(figure, paths)
