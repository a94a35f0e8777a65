"""Finds annotated sequences in the VOT, OTB, GOT-10k and LaSOT layouts."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from vot.utilities import read_properties

from structrack.media import CHANNELS
from structrack.media.alignment import read_aligned
from structrack.media.annotations import Annotation
from structrack.media.folders import find_frames, list_images, natural_order
from structrack.media.sources import DEFAULT_FPS, VideoFile
from structrack.vot.datasets.otb_attributes import otb_attributes

SEARCH_DEPTH = 3  # LaSOT's sequences lie two folders down, and a split may come above that
ABSENCE_FILES = ("absence.label", "out_of_view.txt", "full_occlusion.txt")  # GOT-10k, LaSOT
ONLY_OBJECT = ""


@dataclass
class Sequence:
    name: str
    frames: list[Path] | Path  # image files, or a video
    objects: dict[str, list[Annotation]]  # a list of one row annotates only the first frame
    fps: float = DEFAULT_FPS
    tags: dict[str, list[bool]] = field(default_factory=dict)
    values: list[Path] = field(default_factory=list)  # the toolkit's *.value files


def gather_sequences(
    sources: list[Path], annotations: list[Path], name: str | None = None
) -> list[Sequence]:
    """Read and check everything that is to be imported, before anything is written."""
    sources = [Path(os.path.normpath(source.absolute())) for source in sources]
    if annotations and len(sources) != 1:
        raise ValueError("--annotation needs exactly one --import, the video or image folder")
    sequences = [_annotated_source(sources[0], annotations)] if annotations else []
    for source in [] if annotations else sources:
        if not source.is_dir():
            raise ValueError(f"{source} is a file; a video needs an --annotation file")
        found = list(_find_sequences(source))
        if not found:
            raise ValueError(
                f"no groundtruth.txt or groundtruth_rect.txt in or under {source}; "
                "name another annotation file with --annotation"
            )
        sequences += found
    if name is not None:
        if len(sequences) != 1:
            raise ValueError(f"--name needs exactly one sequence, found {len(sequences)}")
        sequences[0].name = name
    return sequences


def _find_sequences(folder: Path, depth: int = SEARCH_DEPTH) -> Iterator[Sequence]:
    """Every sequence in or under the folder."""
    if otb_files := _filled(folder, "groundtruth_rect*.txt"):
        for file in otb_files:
            suffix = "".join(file.suffixes[:-1]).replace(".", "-") if len(otb_files) > 1 else ""
            yield _otb(folder, file, folder.name + suffix)
    elif files := _filled(folder, "groundtruth_*.txt") or _filled(folder, "groundtruth.txt"):
        names = [file.stem.removeprefix("groundtruth").removeprefix("_") for file in files]
        yield _with_frame_notes(folder, _annotated(folder, dict(zip(names, files, strict=True))))
    elif depth:
        for child in sorted(folder.iterdir(), key=lambda path: (natural_order(path), path)):
            if child.is_dir() and not child.name.startswith((".", "__MACOSX")):
                yield from _find_sequences(child, depth - 1)


def _annotated_source(source: Path, files: list[Path]) -> Sequence:
    """A video or an image folder, with one annotation file for each object."""
    names = [str(number + 1) for number in range(len(files))] if len(files) > 1 else [ONLY_OBJECT]
    objects = dict(zip(names, files, strict=True))
    if source.is_dir():
        return _annotated(source, objects)
    video = VideoFile(source)
    count = sum(1 for _ in video.frames())  # the container's count is only an estimate
    rows = {name: read_aligned(file, "", count)[1] for name, file in objects.items()}
    return Sequence(source.stem, source, rows, video.fps)


def _filled(folder: Path, pattern: str) -> list[Path]:
    """OTB's Human4 ships an empty file beside the real one."""
    files = sorted(folder.glob(pattern))
    return [file for file in files if file.stat().st_size > 2] or files


def _annotated(folder: Path, files: dict[str, Path]) -> Sequence:
    properties = read_properties(str(folder / "sequence"))
    channels = [properties.get(f"channels.{name}") for name in CHANNELS]
    if pattern := next(filter(None, channels), None):
        location = folder / pattern
        frames = list_images(location.parent if location.suffix else location)
    else:
        frames = find_frames(folder)
    if not frames:
        raise ValueError(f"{folder} has annotations but no images")
    aligned = {name: read_aligned(file, folder.name, len(frames)) for name, file in files.items()}
    used = next(iter(aligned.values()))[0]
    objects = {name: rows for name, (_, rows) in aligned.items()}
    return Sequence(folder.name, frames[used.start : used.stop], objects, _fps(folder, properties))


def _fps(folder: Path, properties: dict[str, str]) -> float:
    stated = properties.get("fps") or read_properties(folder / "meta_info.ini", ":").get("anno_fps")
    number = re.match(r"[0-9]+(\.[0-9]+)?", stated or "")
    return float(number[0]) if number else DEFAULT_FPS


def _otb(folder: Path, file: Path, name: str) -> Sequence:
    sequence = _annotated(folder, {ONLY_OBJECT: file})
    sequence.name = name
    rows = len(sequence.objects[ONLY_OBJECT])
    sequence.tags = {attribute: [True] * rows for attribute in otb_attributes(name)}
    return sequence


def _with_frame_notes(folder: Path, sequence: Sequence) -> Sequence:
    """Adds the per-frame tags, values and absences that lie beside the annotations."""
    sequence.values = sorted(folder.glob("[!.]*.value"))
    for file in sorted(folder.glob("[!.]*")):
        if file.suffix not in (".tag", ".label") and file.name not in ABSENCE_FILES:
            continue
        flags = re.findall(r"[^\s,;]+", file.read_text(encoding="utf-8-sig", errors="replace"))
        if file.name in ABSENCE_FILES:
            for rows in sequence.objects.values():
                if len(rows) > 1 and (len(flags) != len(rows) or not set(flags) <= {"0", "1"}):
                    raise ValueError(f"{file} should hold a 0 or 1 for each of {len(rows)} frames")
                # The first box starts the tracker, whatever its flag says.
                flagged = zip(rows[1:], flags[1:], strict=False)
                rows[1:] = [None if flag == "1" else row for row, flag in flagged]
        elif set(flags) <= {"0", "1"} and "1" in flags:  # GOT-10k's cover.label is a grade
            sequence.tags[file.stem] = [flag == "1" for flag in flags]
    return sequence
