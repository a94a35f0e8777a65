"""Whether a tracker notices that its target has gone, and finds it again somewhere else."""

import numpy as np
from report import Bench, write_table
from runner import OTB, create, read_frames, sequence_names
from vot.dataset import load_sequence

from structrack_core.geometry import RotatedBox, overlap
from structrack_core.patches import pixel_bounds

SPECS = ["fusion", "fusion:recovery=false", "fusion-mask"]
SEEN, COVERED, RETURNED = 30, 40, 30  # frames


def clip(sequence) -> tuple[list[np.ndarray], list[RotatedBox]]:
    """The start; the target covered with another part of the picture; the start again, shifted."""
    frames = read_frames(sequence, SEEN + COVERED)
    truth = sequence.groundtruth()
    boxes = [RotatedBox.from_box((r.x, r.y, r.width, r.height)) for r in truth[: len(frames)]]
    width, height = sequence.size
    for frame, box in zip(frames[SEEN:], boxes[SEEN:], strict=True):
        place = pixel_bounds(box.scaled(1.6), sequence.size)
        frame[place] = np.roll(frame[::-1], (height // 3, width // 2), (0, 1))[place]
    shift = round(0.3 * width) * (1 if boxes[0].cx < width / 2 else -1)
    frames += [np.roll(frame, shift, axis=1) for frame in frames[:RETURNED]]
    boxes += [box._replace(cx=(box.cx + shift) % width) for box in boxes[:RETURNED]]
    return frames, boxes


def absence(bench: Bench) -> None:
    shares: dict[str, list[list[float]]] = {spec: [] for spec in SPECS}
    for name in sequence_names(bench.root / OTB.workspace):
        frames, boxes = clip(load_sequence(str(bench.root / OTB.workspace / "sequences" / name)))
        for spec, rows in shares.items():
            tracker = create(spec)
            results = [tracker.init(frames[0], boxes[0].bounds()), *map(tracker.update, frames[1:])]
            visible = np.array([result.visible for result in results])
            found = visible[-1] and overlap(results[-1].rotated, boxes[-1]) > 0.3
            rows.append([visible[:SEEN].mean(), 1 - visible[SEEN:-RETURNED].mean(), found])
    write_table(
        "absence",
        [
            "Tracker",
            "Visible before",
            "Reported lost while covered",
            "Clips where it is found again",
        ],
        [[f"`{s}`", *(f"{x:.0%}" for x in np.mean(rows, axis=0))] for s, rows in shares.items()],
    )
