"""Every tracker's accuracy and speed beside the references, and what each part of fusion earns."""

import os
import time

import cv2
import numpy as np
from report import Bench, figure_path, new_figure, number, with_interval, write_table
from runner import DAVIS, OTB, VOT, VOT_LATE, VOT_REVERSED, create, read_frames, sequence_names
from scores import separation
from vot.dataset import load_sequence

import structrack
from structrack_core.geometry import RotatedBox

OURS = [*structrack.names()[:2], "sct:integration=warp", *structrack.names()[2:]]
FUSIONS = ["fusion", "fusion-mask"]
# Stored results of other trackers, and their frame rates over CSRT's on the same kind of core.
REFERENCES = {
    "opencv-nano": 5.6,
    "opencv-csrt": 1.0,
    "cpp-struck": 1.6,
    "opencv-mil": 0.9,
    "cpp-ct": 6.4,
    "opencv-kcf": 6.5,
}
ABLATIONS = {
    "everything": "fusion",
    "no transplanted samples": "fusion:transplant=false",
    "2 samples in memory": "fusion:samples=2",
    "no colour in detection": "fusion:colour=0",
    "no fit to the mask": "fusion:fit=0",
    "no template": "fusion:template=0",
    "no rotation": "fusion:rotation=false",
    "no camera shake": "fusion:camera=false",
    "no wide search": "fusion:recovery=false",
}
TIMED_FRAMES = 60


def accuracy(bench: Bench) -> None:
    vot, otb = (
        bench.results(OURS, protocol) | bench.results(REFERENCES, protocol, seeds=0)
        for protocol in (VOT, OTB)
    )
    davis = bench.results(FUSIONS, DAVIS) | bench.results(list(REFERENCES)[:2], DAVIS, seeds=0)
    write_table(
        "accuracy",
        [
            "Tracker",
            "VOT2015-18 EAO",
            "Accuracy",
            "Failures",
            "OTB-21 AUC",
            "Precision",
            "DAVIS-8 AUC",
        ],
        [
            [
                f"`{spec}`",
                with_interval(vot[spec].eao()),
                number(vot[spec].accuracy()),
                number(vot[spec].failures(), 1),
                with_interval(otb[spec].auc()),
                number(otb[spec].precision()),
                number(davis[spec].auc()) if spec in davis else "",
            ]
            for spec in vot
        ],
    )
    backwards, late = (bench.results(FUSIONS, protocol) for protocol in (VOT_REVERSED, VOT_LATE))
    rows = []
    for spec in FUSIONS:
        area, lost = separation([results[spec] for results in (vot, backwards, late, otb, davis)])
        others = [
            f"{number(run.eao())} / {number(run.accuracy())} / {number(run.failures(), 0)}"
            for run in (backwards[spec], late[spec])
        ]
        rows.append([f"`{spec}`", *others, f"{area:.3f} ({lost} lost frames)"])
    header = [
        "Tracker",
        "Reversed: EAO / accuracy / failures",
        "From a third in",
        "Confidence, ROC area",
    ]
    write_table("other-starts", header, rows)


def ablation(bench: Bench) -> None:
    specs = ABLATIONS.values()
    restarted = [bench.results(specs, protocol) for protocol in (VOT, VOT_REVERSED, VOT_LATE)]
    one_pass = [bench.results(specs, protocol) for protocol in (OTB, DAVIS)]
    write_table(
        "ablation",
        [
            "`fusion` with",
            "EAO",
            "Reversed",
            "From a third in",
            "Accuracy",
            "Failures",
            "OTB-21",
            "DAVIS-8",
        ],
        [
            [
                label,
                *(number(results[spec].eao()) for results in restarted),
                f"{np.mean([results[spec].accuracy().value() for results in restarted]):.3f}",
                f"{sum(results[spec].failures().value() for results in restarted):.0f}",
                *(number(results[spec].auc()) for results in one_pass),
            ]
            for label, spec in ABLATIONS.items()
        ],
    )


def speed(bench: Bench) -> None:
    """On one core, beside CSRT, which needs opencv-contrib-python in place of opencv-python."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    cv2.setNumThreads(1)
    trackers = {spec: create(spec) for spec in OURS}
    for tracker in trackers.values():
        tracker.warm_up()
    marks: dict[str, list[np.ndarray]] = {spec: [] for spec in [*OURS, "opencv-csrt"]}
    for name in sequence_names(bench.root / VOT.workspace):
        sequence = load_sequence(str(bench.root / VOT.workspace / "sequences" / name))
        first, *frames = read_frames(sequence, TIMED_FRAMES)
        box = RotatedBox.enclosing(np.array(sequence.groundtruth(0).points())).upright().bounds()
        for spec, tracker in (trackers | {"opencv-csrt": cv2.TrackerCSRT_create()}).items():
            times = [time.perf_counter()]
            tracker.init(first, tuple(map(round, box)))
            for frame in frames:
                times.append(time.perf_counter())
                tracker.update(frame)
            marks[spec].append(np.diff([*times, time.perf_counter()]) * 1e3)

    updates = {spec: np.concatenate([run[1:] for run in runs]) for spec, runs in marks.items()}
    ratios = {spec: updates["opencv-csrt"].mean() / ms.mean() for spec, ms in updates.items()}
    write_table(
        "speed",
        ["Tracker", "`init`, ms", "`update`, ms", "99th percentile / mean", "Frames/s", "x CSRT"],
        [
            [
                f"`{spec}`",
                f"{np.mean([run[0] for run in marks[spec]]):.1f}",
                f"{ms.mean():.2f}",
                f"{np.percentile(ms, 99) / ms.mean():.1f}",
                f"{1e3 / ms.mean():.0f}",
                f"{ratios[spec]:.2f}",
            ]
            for spec, ms in updates.items()
        ],
    )
    _plot_trade_off(bench, ratios | REFERENCES)


def _plot_trade_off(bench: Bench, ratios: dict[str, float]) -> None:
    figure, (axes,) = new_figure(1, width=9, height=5.5)
    for label, specs, seeds in (("structrack", OURS, 3), ("others", list(REFERENCES), 0)):
        points = [(ratios[s], r.eao().value()) for s, r in bench.results(specs, VOT, seeds).items()]
        axes.scatter(*zip(*points, strict=True), label=label)
        for index, (spec, point) in enumerate(zip(specs, points, strict=True)):
            offset = (5, -9 if index % 2 and seeds else 3)  # our neighbours lie close
            axes.annotate(spec, point, xytext=offset, textcoords="offset points", fontsize="small")
    axes.set(
        xscale="log",
        xlabel="Frame rate over CSRT's, one core",
        ylabel="VOT2015-18 EAO",
        xlim=(0.4, 120),
    )
    axes.legend()
    figure.savefig(figure_path("eao-speed"))
