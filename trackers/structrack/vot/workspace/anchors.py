"""The frames from which multistart experiments run."""

from pathlib import Path

from vot.dataset import load_sequence

from structrack.vot.workspace.files import as_lines, replace_text

ANCHOR_SPACING = 50  # frames, as in VOT2020


def add_anchors(folder: Path) -> None:
    """Give a sequence multistart anchors, unless it has them.

    They lie every 50 frames and on the last, move on to a frame that shows the target, and point
    towards the longer part of the sequence.
    """
    if (folder / "anchor.value").exists():
        return
    truth = load_sequence(str(folder)).groundtruth()
    visible = [index for index, region in enumerate(truth) if not region.is_empty()]
    anchors = [0] * len(truth)
    for start in [*range(0, len(truth), ANCHOR_SPACING), len(truth) - 1]:
        frame = next((index for index in visible if index >= start), visible[-1])
        anchors[frame] = 1 if frame < len(truth) / 2 else -1
    replace_text(folder / "anchor.value", as_lines(anchors))
