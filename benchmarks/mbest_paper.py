"""The experiments of the MBestStruck paper: its figures 3 to 5 and table 1."""

import time
from itertools import pairwise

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
from runner import OTB, VOT, create, follow, read_frames, sequence_names
from scores import interval
from vot.dataset import load_sequence
from vot.region import calculate_overlap

LADDER = ["rawstruck", "robstruck", "objstruck", "m32beststruck", "m64beststruck"]
LAMBDAS = {value: f"m64beststruck:diversity={value}" for value in (0, 0.03, 0.3)}
LAMBDAS[0.0875] = "m64beststruck"
CLIP_EVERY, CLIP_FRAMES = 4, 40


def ladder(bench: Bench) -> None:
    otb, vot = (bench.results([*LADDER, "scaledeepstruck"], protocol) for protocol in (OTB, VOT))
    plot_curves("mbest-ladder", otb)
    pairs = [
        *pairwise(LADDER),
        ("rawstruck", "m64beststruck"),
        ("objstruck", "m64beststruck"),
        ("scaledeepstruck", "m32beststruck"),
        ("scaledeepstruck", "objstruck"),
    ]
    write_table(
        "mbest-claims",
        ["Claim", "Gain in EAO", "Verdict", "Gain in OTB AUC", "Verdict"],
        [
            claim(f"`{better}` beats `{worse}`", vot[better].eao(), vot[worse].eao())
            + claim("", otb[better].auc(), otb[worse].auc())[1:]
            for worse, better in pairs
        ],
    )


def diversity(bench: Bench) -> None:
    vot = bench.results(LAMBDAS.values(), VOT, seeds=1)
    sweep = {value: vot[spec] for value, spec in sorted(LAMBDAS.items())}
    write_table(
        "mbest-lambda",
        ["λ", "EAO", "Accuracy", "Failures"],
        [
            [str(value), with_interval(r.eao()), number(r.accuracy()), number(r.failures(), 0)]
            for value, r in sweep.items()
        ],
    )
    figure, (axes,) = new_figure(1, width=5.5, height=3.2)
    values, lows, highs = zip(*(interval(results.eao()) for results in sweep.values()), strict=True)
    axes.plot(list(sweep), values, marker="o")
    axes.fill_between(list(sweep), lows, highs, alpha=0.2)
    axes.set(xlabel="λ, with M = 64", ylabel="EAO and its 95% interval")
    figure.savefig(figure_path("mbest-lambda"))


def crops(bench: Bench) -> None:
    """The paper's one pass per box is so slow that a few short clips must do."""
    clips = []
    for name in sequence_names(bench.root / VOT.workspace)[::CLIP_EVERY]:
        sequence = load_sequence(str(bench.root / VOT.workspace / "sequences" / name))
        clips.append((read_frames(sequence, CLIP_FRAMES), sequence.groundtruth()[:CLIP_FRAMES]))
    rows = []
    for spec in ("m32beststruck", "m32beststruck:deep=crops:output=pool:input_side=128"):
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
