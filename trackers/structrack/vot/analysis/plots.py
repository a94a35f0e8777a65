"""OTB's success and precision plots."""

from pathlib import Path

from matplotlib.figure import Figure

from structrack.vot.analysis.frames import OVERLAP_THRESHOLDS, PIXEL_THRESHOLDS, PRECISION_PIXELS
from structrack_core.arrays import Array

COLOURS = 10  # in matplotlib's cycle
LINE_STYLES = ("-", "--", ":", "-.")


def plot_one_pass(
    path: Path, trackers: list[str], success: list[Array], precision: list[Array]
) -> None:
    figure = Figure(figsize=(11, 4.4), dpi=130, layout="constrained")
    left, right = figure.subplots(1, 2)
    left.set(title="Success (area under the curve)", xlabel="Overlap threshold")
    right.set(title=f"Precision (at {PRECISION_PIXELS} px)", xlabel="Centre error threshold, px")
    areas = [curve.mean() for curve in success]
    precisions = [curve[PRECISION_PIXELS] for curve in precision]
    for axes, thresholds, curves, scores in (
        (left, OVERLAP_THRESHOLDS, success, areas),
        (right, PIXEL_THRESHOLDS, precision, precisions),
    ):
        for index in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
            axes.plot(
                thresholds,
                curves[index],
                color=f"C{index % COLOURS}",
                linestyle=LINE_STYLES[index // COLOURS % len(LINE_STYLES)],
                label=f"{scores[index]:.3f}  {trackers[index]}",
            )
        axes.set(xlim=(0, thresholds[-1]), ylim=(0, 1.02), ylabel="Share of frames")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(path)
