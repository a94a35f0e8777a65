"""The fusion trackers on the four wide sets, beside the references."""

import time
from collections.abc import Iterable

import numpy as np
from report import SEEDS, Bench, number, with_interval, write_table
from runner import (
    BOXES,
    GROUPS,
    MASKS,
    RETURNS,
    WIDE,
    Protocol,
    create,
    follow,
    read_frames,
    sequence_names,
)
from scores import ON_TARGET, Results, difference, found, halves, quality, silent, video_of, wrong
from vot.dataset import load_sequence

RUNS = {"fusion": SEEDS, "fusion-mask": SEEDS, "fusion-max": 1}  # which is three times as dear
REFERENCES = ["fusion-0.2", "fusion-mask-0.2", "nano-v3", "nano-v2", "vit"]
ABLATIONS = {
    "transplanted samples": "fusion:transplant=false",
    "all but 2 samples in memory": "fusion:samples=2",
    "colour in detection": "fusion:colour=0",
    "the template": "fusion:template=0",
    "rotation": "fusion:rotation=false",
    "the wide search": "fusion:recovery=false",
}
OCCLUDED = ["faceocc2", "coke", "jogging", "lemming", "girl2"]
FEWEST = 200  # frames of one run, in a tenth of the confidence's range, for it to count


def fusions(bench: Bench, protocol: Protocol, specs: Iterable[str] = RUNS) -> dict[str, Results]:
    def runs(spec: str) -> int:
        if protocol == GROUPS:  # one swap of two targets moves its score by 0.05
            return SEEDS
        return RUNS[spec] if protocol in WIDE or spec == "fusion" else 1

    return {spec: bench.results([spec], protocol, runs(spec))[spec] for spec in specs}


def accuracy(bench: Bench) -> None:
    sets = {}
    for protocol in WIDE:
        stored = bench.root / protocol.workspace / "results"
        others = [name for name in REFERENCES if (stored / name).is_dir()]
        sets[protocol] = fusions(bench, protocol) | bench.results(others, protocol, seeds=0)
    write_table(
        "wide",
        ["Q", *(protocol.workspace for protocol in WIDE)],
        [
            [
                f"`{spec}`",
                *(
                    with_interval(s[spec].by_video(quality)) if spec in s else ""
                    for s in sets.values()
                ),
            ]
            for spec in sets[BOXES]
        ],
    )
    write_table(
        "wide-returns",
        ["On returns", "Found", "Silent", "Wrong"],
        [
            [f"`{spec}`", *(number(each.by_video(share)) for share in (found, silent, wrong))]
            for spec, each in sets[RETURNS].items()
        ],
    )

    def gain(results: dict[str, Results], spec: str, half: set[str]) -> str:
        old = "fusion-0.2" if spec == "fusion" else "fusion-mask-0.2"
        new, before = (results[each].by_video(quality, half) for each in (spec, old))
        return "{}, {:+.3f} ({:+.3f} to {:+.3f})".format(number(new), *difference(new, before))

    split = dict(zip(("tuning", "other"), halves(bench.root), strict=True))
    write_table(
        "wide-halves",
        ["Q, and its gain over 0.2.0", "Half", *(protocol.workspace for protocol in WIDE[:3])],
        [
            [f"`{spec}`", title, *(gain(sets[protocol], spec, half) for protocol in WIDE[:3])]
            for spec in RUNS
            for title, half in split.items()
        ],
    )
    unseen = set(sequence_names(bench.root / "davis"))
    seen = set(map(video_of, sequence_names(bench.root / MASKS.workspace))) - unseen
    write_table(
        "wide-davis",
        ["Q on masks", f"DAVIS's training videos ({len(seen)})", f"The others ({len(unseen)})"],
        [
            [f"`{spec}`", *(number(each.by_video(quality, part)) for part in (seen, unseen))]
            for spec, each in sets[MASKS].items()
        ],
    )


def occlusions(bench: Bench) -> None:
    """Real ones, since those of `returns` are staged."""
    results = fusions(bench, BOXES) | bench.results(REFERENCES[:3], BOXES, seeds=0)
    write_table(
        "occlusions",
        ["Q on boxes", *OCCLUDED],
        [
            [f"`{spec}`", *(number(each.by_video(quality, {video}), 2) for video in OCCLUDED)]
            for spec, each in results.items()
        ],
    )


def calibration(bench: Bench) -> None:
    """On `boxes`, the one set with an answer in every frame, and the answers given in `returns`."""
    rows, sets = [], [fusions(bench, protocol) for protocol in (BOXES, RETURNS)]
    for spec, runs in RUNS.items():
        frames = np.concatenate([frames for each in sets for frames in each[spec].pooled()])
        frames = frames[np.isfinite(frames["confidence"]) & ~frames["empty"]]
        tenths = np.minimum(frames["confidence"] * 10, 9).astype(int)
        parts = [frames[tenths == tenth] for tenth in range(10)]
        shares = (
            np.mean(quality(p) > ON_TARGET) if len(p) >= FEWEST * runs else None for p in parts
        )
        rows.append([f"`{spec}`", *("" if share is None else f"{share:.2f}" for share in shares)])
    write_table("calibration", ["Confidence from", *(f"{n / 10:g}" for n in range(10))], rows)


def ablation(bench: Bench) -> None:
    sets = [bench.results(["fusion", *ABLATIONS.values()], each, 1) for each in (BOXES, RETURNS)]

    def change(results: dict[str, Results], spec: str) -> str:
        without, whole = (results[each].by_video(quality) for each in (spec, "fusion"))
        return "{:+.3f} ({:+.3f} to {:+.3f})".format(*difference(without, whole))

    write_table(
        "ablation",
        ["Change in Q without", "boxes", "returns"],
        [[title, *(change(each, spec) for each in sets)] for title, spec in ABLATIONS.items()],
    )


def sharing(bench: Bench) -> None:
    """Processor time for the targets of `groups` together, over that for each by itself."""

    def seconds(frames: list, truths: list) -> float:
        trackers = create("fusion-mask")
        trackers.warm_up()
        start = time.process_time()
        for _ in follow(trackers, frames, truths, GROUPS):
            pass
        return time.process_time() - start

    rows, workspace = [], bench.root / GROUPS.workspace
    for name in sequence_names(workspace):
        sequence = load_sequence(str(workspace / "sequences" / name))
        frames, truths = read_frames(sequence), [*map(sequence.object, sequence.objects())]
        together, alone = seconds(frames, truths), sum(seconds(frames, [each]) for each in truths)
        rows.append([video_of(name), len(truths), together, alone])
    rows.append(["All", *(sum(row[i] for row in rows) for i in (1, 2, 3))])
    write_table(
        "sharing",
        ["`fusion-mask`", "Targets", "Cost together, over the cost apart"],
        [[name, str(count), f"{together / alone:.2f}"] for name, count, together, alone in rows],
    )
