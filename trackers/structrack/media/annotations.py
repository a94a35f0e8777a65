"""Reads an annotation file or folder, whatever its format."""

import re
from pathlib import Path

from natsort import natsorted

from structrack.media.fields import COMMENT, MISSING, NUMBER, Lines, naming, read_text, split_fields
from structrack.media.folders import IMAGE_SUFFIXES, list_images
from structrack.media.formats import (
    coco,
    cvat,
    jsonl,
    label_studio,
    masks,
    mot,
    table,
    vatic,
    vot,
    yolo,
)
from structrack.media.formats.columns import ADVICE, Columns, coordinate_count
from structrack.media.formats.vot import format_annotation
from structrack.media.tracks import Annotation, Annotations, Clip

__all__ = ["format_annotation", "read_annotations", "read_tracks"]

SAMPLE_ROWS = 2000  # enough to see ids return in a crowd


def read_tracks(path: Path, clip: Clip | None = None) -> Annotations:
    """The tracks, in natural order. Masks and fractions of the frame need the clip."""
    with naming(path):
        tracks, rows = _read(path, clip)
        if not any(track.entries for track in tracks.values()):
            raise ValueError("there are no annotation rows")
    is_numbered = all(name.isdecimal() for name in tracks)
    names = natsorted(tracks) if is_numbered else list(tracks)
    return Annotations({name: tracks[name] for name in names}, rows)


def read_annotations(path: Path) -> list[Annotation]:
    """The one target of a file, from frame 1 to the last that it mentions."""
    track, *others = read_tracks(path).tracks.values()
    if others:
        raise ValueError(f"{path} holds {len(others) + 1} targets, where one is expected")
    return [track[frame + 1] for frame in range(max(track.entries))]


def _read(path: Path, clip: Clip | None) -> Annotations:
    if path.is_dir():
        return _read_folder(path, _required(clip))
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return masks.read_masks({_required(clip).stems.get(path.stem, 1): path}, _required(clip))
    text = read_text(path)
    if re.match(r"\s*<(\?xml|!|annotations)", text):
        return cvat.read(text, clip)
    if coco.matches(text):
        return coco.read(text, _required(clip))
    if re.match(r'\s*\{(?!.*"sequence"\s*:).*"frame"', text):
        return jsonl.read(Lines(text))
    if re.match(r"\s*\[?\s*\{", text):
        return label_studio.read(text, _required(clip))
    return _read_rows(Lines(text), path, clip)


def _required(clip: Clip | None) -> Clip:
    if clip is None:
        raise ValueError("this format can be read only together with its frames")
    return clip


def _read_folder(folder: Path, clip: Clip) -> Annotations:
    if labels := yolo.label_files(folder):
        return yolo.read_folder(labels, clip)
    files = list_images(folder)
    if not files or files[0].suffix.lower() in (".jpg", ".jpeg"):
        raise ValueError("this folder holds neither YOLO's labels nor mask images")
    return masks.read_folder(files, clip)


def _read_rows(lines: Lines, path: Path, clip: Clip | None) -> Annotations:
    with lines:
        header = _find_header(lines)
        sample = [] if header else lines.peek(SAMPLE_ROWS)
    if header:
        return table.read(lines, *header, clip, path.parent)
    if sample and vatic.matches(sample[0]):
        return vatic.read(lines)
    if yolo.matches(sample):
        return yolo.read_file(lines, path.stem, _required(clip))
    if mot.matches(sample):
        return mot.read(lines, path)
    return vot.read(lines, clip.length if clip else 0)


def _find_header(lines: Lines) -> tuple[Columns, str] | None:
    """Takes the titles and the header's line. Without a header, stops before the first row."""
    titles: dict[int, list[str]] = {}
    start = 0  # of the rows; separators alone are rows only if no title comes before them
    for line in lines:
        comment = COMMENT.match(line)
        fields = split_fields(line[comment.end() :] if comment else line)
        names = [""] * line.startswith("\t") + fields  # an index has none
        if _is_numbering(fields) and lines.peek(1):
            if len(fields) > 4 and all(fields):  # the rows will show what they are
                start = lines.number
                continue
            if len([*filter(None, fields)]) > 4:
                raise ValueError("the columns have an index and no names; save them without it")
            names[-4:] = "x", "y", "w", "h"
        if columns := Columns.named(names):
            return columns, line
        if comment or not (fields and _is_row(fields)):
            if any(fields):
                titles[lines.number] = fields
            start = lines.number if titles else 0
            continue
        for number, title in titles.items():
            is_as_wide = len(fields) > 3 and len(title) == len(fields) and all(title[1:])
            if coordinate_count(title) > 1 or is_as_wide:
                lines.number = number
                raise ValueError(f"the columns {','.join(title)[:80]} are not understood; {ADVICE}")
        break
    lines.number = start
    return None


def _is_row(fields: list[str]) -> bool:
    """A title has few numbers in it. A row with one mistyped number is an error, not a title."""
    numbers = sum(
        bool(NUMBER.fullmatch(field)) or field.lower() in MISSING - {""} for field in fields
    )
    return numbers >= min(3, len(fields)) > 0 or vot.is_mask(fields)


def _is_numbering(fields: list[str]) -> bool:
    """What pandas, R, MATLAB and Excel put above unnamed columns: 0,1,2,3 or V1,V2,V3,V4."""
    names = [re.sub(r"^(column|col|var|field) ?", "v", name.lower()) for name in fields if name]
    places = range(max(len(names), 4))
    return names in ([str(place) for place in places], [f"v{place + 1}" for place in places])
