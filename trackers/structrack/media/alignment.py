"""Matching annotation rows to frames, with the ranges that OTB's own toolkit applies."""

from pathlib import Path

from structrack.media.annotations import Annotation, read_annotations

# First and last frame that count, from 1. The downloads hold more frames than these.
OTB_RANGES = {
    "david": (300, 770),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
    "tiger1": (6, 354),
}
ADVICE = "give each frame a row, with NaN where the target is absent"


def read_aligned(
    file: Path, sequence: str, frame_count: int, advice: str = ADVICE
) -> tuple[range, list[Annotation]]:
    """The indices of the sequence's frames, and their annotations.

    A file of one row, as in test sets, annotates only the first frame.
    """
    rows = read_annotations(file)
    first, last = OTB_RANGES.get(sequence.lower(), (0, 0))
    if 0 < last <= frame_count:
        if len(rows) == last - first + 1:
            return range(first - 1, last), rows
        if len(rows) == frame_count and file.name.startswith("groundtruth_rect"):
            return range(first - 1, last), rows[first - 1 : last]
    if len(rows) not in (1, frame_count):
        raise ValueError(f"{file} has {len(rows)} rows for {frame_count} frames; {advice}")
    return range(frame_count), rows
