"""The experiments of the MBestStruck paper: its figures 3 to 5 and table 1."""

import time
from itertools import pairwise

import numpy as np
from report import (
    Bench,
    claim,
    gain,
    number,
    plot_curves,
    with_interval,
    write_table,
)
from runner import BOXES, OTB, VOT, create, follow, read_frames, sequence_names
from scores import halves, quality
from vot.dataset import load_sequence
from vot.region import calculate_overlap

from structrack_core.geometry import RotatedBox, overlap

LADDER = ["rawstruck", "robstruck", "objstruck", "m32beststruck", "m64beststruck"]
LOCAL = "scaledeepstruck"
TABLE_1 = dict(zip(LADDER[1:], (0.2198, 0.2355, 0.2774, 0.2967), strict=True))  # the paper's EAO
LAMBDAS = {value: f"m64beststruck:diversity={value}" for value in (0, 0.3)}
LAMBDAS[0.0875] = "m64beststruck"
PLACEMENTS = {
    "The preset: `layer1+layer2`, centred, 7 and 5 cells": "",
    "Not centred": ":centre=false",
    "3 cells": ":grid=3",
    "`layer2`": ":output=layer2",
    "`layer3`": ":output=layer3",
    "`layer4`": ":output=layer4",
    "`layer2+layer3` at 160 px, not centred, 3 cells": (
        ":output=layer2+layer3:input_side=160:centre=false:grid=3"
    ),
}
CLIP_EVERY, CLIP_FRAMES = 4, 20


def ladder(bench: Bench) -> None:
    specs = [*LADDER, LOCAL]
    boxes = bench.results(specs, BOXES)
    q = {spec: results.by_video(quality) for spec, results in boxes.items()}
    write_table(
        "mbest-boxes",
        ["Tracker", "Q on `boxes`", "Tuning half", "Other half"],
        [
            [
                f"`{spec}`",
                with_interval(q[spec]),
                *(number(results.by_video(quality, half)) for half in halves(bench.root)),
            ]
            for spec, results in boxes.items()
        ],
    )
    plot_curves("mbest-ladder", boxes)
    vot = bench.results(specs, VOT, seeds=1)
    pairs = [
        *pairwise(LADDER),
        ("rawstruck", "m64beststruck"),
        ("objstruck", "m64beststruck"),
        (LOCAL, "m32beststruck"),
        (LOCAL, "objstruck"),
    ]
    write_table(
        "mbest-claims",
        ["Claim", "Gain in Q on `boxes`", "Verdict", "In VOT2015 EAO", "In table 1"],
        [
            [
                *claim(f"`{better}` beats `{worse}`", q[better], q[worse]),
                gain(vot[better].eao(), vot[worse].eao()),
                f"{TABLE_1[better] - TABLE_1[worse]:+.3f}"
                if {worse, better} <= TABLE_1.keys()
                else "",
            ]
            for worse, better in pairs
        ],
    )


def diversity(bench: Bench) -> None:
    """On the half of the videos that the deep features were not chosen on."""
    boxes, (_, half) = bench.results(LAMBDAS.values(), BOXES, seeds=1), halves(bench.root)
    q = {value: boxes[spec].by_video(quality, half) for value, spec in sorted(LAMBDAS.items())}
    write_table(
        "mbest-lambda",
        ["λ", "Q", "Gain of 0.0875 over it", "Verdict"],
        [
            [
                str(value),
                number(each),
                *(claim("", q[0.0875], each)[1:] if value != 0.0875 else ["", ""]),
            ]
            for value, each in q.items()
        ],
    )


def placement(bench: Bench) -> None:
    """Whether the deep SVM picks the box that it was given, when shown the same frame again."""
    workspace = bench.root / BOXES.workspace
    trackers = {title: create(f"m64beststruck{options}") for title, options in PLACEMENTS.items()}
    found: dict[str, list[tuple[float, float]]] = {title: [] for title in trackers}
    for name in sequence_names(workspace):
        sequence = load_sequence(str(workspace / "sequences" / name))
        (frame,), truth = read_frames(sequence, 1), sequence.groundtruth(0)
        given = RotatedBox.from_box((truth.x, truth.y, truth.width, truth.height))
        for title, tracker in trackers.items():
            tracker.add(name, frame, given.bounds())
            box = tracker.update(frame)[name].rotated
            tracker.remove(name)
            found[title].append((overlap(box, given), box.side / given.side))
    rows = []
    for title, pairs in found.items():
        overlaps, sides = np.transpose(pairs)
        exact = np.mean(overlaps > 0.99)
        rows.append([title, f"{exact:.0%}", f"{overlaps.mean():.3f}", f"{sides.mean() - 1:+.1%}"])
    write_table("mbest-placement", ["Deep features", "Same box", "Overlap", "Change of side"], rows)


def crops(bench: Bench) -> None:
    """The paper's one pass per box is so slow that a few short clips must do."""
    clips = []
    for name in sequence_names(bench.root / VOT.workspace)[::CLIP_EVERY]:
        sequence = load_sequence(str(bench.root / VOT.workspace / "sequences" / name))
        clips.append((read_frames(sequence, CLIP_FRAMES), sequence.groundtruth()[:CLIP_FRAMES]))
    rows = []
    for spec in ("m32beststruck", "m32beststruck:deep=crops:output=pool"):
        tracker = create(spec)
        tracker.warm_up()
        start = time.process_time()
        overlaps = [
            calculate_overlap(region, truth)
            for frames, truths in clips
            for [(region, _)], truth in zip(
                list(follow(tracker, frames, [truths], OTB))[1:], truths[1:], strict=True
            )
        ]
        milliseconds = (time.process_time() - start) / len(overlaps) * 1e3
        rows.append(
            [f"`{spec}`", str(len(overlaps)), f"{np.mean(overlaps):.3f}", f"{milliseconds:.0f}"]
        )
    write_table("mbest-crops", ["Tracker", "Frames", "Mean overlap", "ms per frame"], rows)
