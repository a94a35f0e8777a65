"""Matching annotations to frames, with the ranges that OTB's own toolkit applies."""

from pathlib import Path

from structrack.media.annotations import read_tracks
from structrack.media.tracks import Clip, Track

# First and last frame that count, from 1. The downloads hold more frames than these.
OTB_RANGES = {
    "david": (300, 770),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
    "tiger1": (6, 354),
}
ADVICE = "give each frame a row, with NaN where the target is absent, or add a column `frame`"


def read_aligned(file: Path, clip: Clip, advice: str = ADVICE) -> tuple[range, dict[str, Track]]:
    """The frames that count and the tracks, both in the frame numbers of a clip of known length.

    A file of one row, as in test sets, annotates only the first frame.
    """
    tracks, rows = read_tracks(file, clip)
    first, last = OTB_RANGES.get(clip.name.lower(), (0, 0))
    if rows and 0 < last <= clip.length:
        if rows == last - first + 1:
            ((name, track),) = tracks.items()
            entries = {first + row - 1: entry for row, entry in track.entries.items()}
            return range(first, last + 1), {name: Track(entries)}
        if rows == clip.length and file.name.startswith("groundtruth_rect"):
            return range(first, last + 1), tracks
    if rows not in (None, 1, clip.length):
        raise ValueError(f"{file} has {rows} rows for {clip.length} frames; {advice}")
    if (end := max(max(track.entries, default=0) for track in tracks.values())) > clip.length:
        raise ValueError(f"{file} annotates frame {end}, but there are {clip.length} frames")
    return range(1, clip.length + 1), tracks
