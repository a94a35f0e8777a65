"""The experiments of the SCT paper: its figures 3 and 5."""

from itertools import pairwise

import cv2
import numpy as np
from report import (
    Bench,
    claim,
    figure_path,
    new_figure,
    number,
    plot_curves,
    with_interval,
    write_table,
)
from runner import OTB, VOT, sequence_names

from structrack.vot.analysis.frames import OVERLAP_THRESHOLDS, success_curves
from structrack.vot.datasets.otb_attributes import otb_attributes
from structrack_core.directional import rotated_means
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.masks import fill_box

# Without rotation the two kinds of integration give the same sums.
ROWS = {
    f"{n1}/{200 - n1}": f"sct:integration=warp:rotation=false:n1={n1}:n2={200 - n1}"
    for n1 in (0, 50, 150, 200)
} | {"150/50, rotating": "sct"}
SUBSETS = {"all": "", "in-plane rotation": "IPR", "illumination": "IV", "scale": "SV"}
IMAGES, RECTANGLES_PER_IMAGE = 50, 2000


def structure(bench: Bench) -> None:
    """Figures 3 a-d and 5."""
    otb, vot = (bench.results([*ROWS.values(), "struck"], protocol) for protocol in (OTB, VOT))
    names = otb["sct"].names
    subsets = {
        title: {name for name in names if not code or code in otb_attributes(name)}
        for title, code in SUBSETS.items()
    }
    write_table(
        "sct-rows",
        ["n1/n2", *(f"AUC, {title} ({len(only)})" for title, only in subsets.items()), "EAO"],
        [
            [
                label,
                *(with_interval(otb[spec].auc(only)) for only in subsets.values()),
                number(vot[spec].eao()),
            ]
            for label, spec in ROWS.items()
        ],
    )
    figure, panels = new_figure(len(subsets), width=13, height=3.4)
    for axes, (title, only) in zip(panels, subsets.items(), strict=True):
        for label, spec in ROWS.items():
            curve = np.mean(success_curves(otb[spec].pooled(only)), axis=0)
            axes.plot(OVERLAP_THRESHOLDS, curve, label=f"{curve.mean():.3f}  {label}")
        axes.set(title=f"Success: {title}", xlabel="Overlap threshold", ylim=(0, 1))
        axes.legend(fontsize="small")
    figure.savefig(figure_path("sct-rows"))

    fct, _, guided, all_guided, sct = (otb[spec] for spec in ROWS.values())
    plot_curves("sct-peers", {"sct": sct, "FCT, 200 rows": fct, "struck": otb["struck"]})
    turning = subsets["in-plane rotation"]
    write_table(
        "sct-claims",
        ["Claim", "Gain (95% interval)", "Verdict"],
        [
            claim("Guided rows help: 150/50 over 0/200, AUC", guided.auc(), fct.auc()),
            claim("200/0 is best: over 150/50, AUC", all_guided.auc(), guided.auc()),
            claim("Rotation helps, AUC", sct.auc(), guided.auc()),
            claim("Rotation helps on rotating targets, AUC", sct.auc(turning), guided.auc(turning)),
            claim("SCT beats FCT, AUC", sct.auc(), fct.auc()),
            claim("SCT beats FCT, precision", sct.precision(), fct.precision()),
            claim("SCT beats FCT, EAO", vot["sct"].eao(), vot[ROWS["0/200"]].eao()),
            claim("SCT beats Struck, AUC", sct.auc(), otb["struck"].auc()),
            claim("SCT beats Struck, precision", sct.precision(), otb["struck"].precision()),
        ],
    )


def integration_errors(grey: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of (degrees, variance, error of the mean) for random rectangles on a frame."""
    height, width = grey.shape
    side = min(height, width) / 2
    boxes = rng.uniform([0, 0, 4, 4, 0], [width, height, side, side, np.pi], (count, 5))
    rows = []
    for box, mean in zip(boxes, rotated_means(grey, boxes), strict=True):
        inside, x, y = fill_box(RotatedBox(*box.tolist()), (width, height))
        exact, deviation = cv2.meanStdDev(
            grey[y : y + len(inside), x : x + inside.shape[1]], mask=inside
        )
        rows.append((np.degrees(box[4]), deviation.item() ** 2, abs(mean - exact.item())))
    return np.array(rows)


def integration(bench: Bench) -> None:
    """Figure 3 e-f."""
    rng = np.random.default_rng(0)
    folders = [bench.root / "otb/sequences" / name for name in sequence_names(bench.root / "otb")]
    files = [rng.choice(sorted(folders[i % len(folders)].glob("color/*"))) for i in range(IMAGES)]
    per_image = [
        integration_errors(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE), RECTANGLES_PER_IMAGE, rng)
        for file in files
    ]
    degrees, variance, error = np.vstack(per_image).T
    figure, panels = new_figure(2, height=3.2)
    worst = []
    for axes, title, values, edges in (
        (panels[0], "Angle, degrees", degrees, np.linspace(0, 180, 19)),
        (
            panels[1],
            "Variance in the rectangle, by deciles",
            variance,
            np.percentile(variance, range(0, 101, 10)),
        ),
    ):
        means = [error[(values >= low) & (values <= high)].mean() for low, high in pairwise(edges)]
        axes.stairs(means, edges, fill=True)
        axes.set(xlabel=title, ylabel="Mean error, grey levels", ylim=(0, 1))
        worst.append(f"{min(means):.2f} to {max(means):.2f}")
    figure.savefig(figure_path("sct-integration"))
    margin = 1.96 * np.std([rows[:, 2].mean() for rows in per_image]) / np.sqrt(IMAGES)
    write_table(
        "sct-integration",
        ["Rectangles", "Mean error (95% interval)", "By angle, 10° bins", "By variance, deciles"],
        [[f"{len(error):,}", f"{error.mean():.2f} (±{margin:.2f})", *worst]],
    )
