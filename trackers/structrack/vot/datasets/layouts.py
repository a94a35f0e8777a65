"""Finds the sequences to import, in whatever layout they have."""

import os
import pkgutil
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from structrack.media.sources import VideoFile
from structrack.media.tracks import Clip
from structrack.vot import datasets
from structrack.vot.datasets.base import ONLY_OBJECT, Dataset, Sequence, files_in, read_objects
from structrack.vot.datasets.groundtruth import read_folder
from structrack_core.geometry import size_of

__all__ = ["ONLY_OBJECT", "Sequence", "gather_sequences"]

SEARCH_DEPTH = 3  # LaSOT's sequences lie two folders down, and a split may come above that


def gather_sequences(
    sources: list[Path],
    annotations: list[Path],
    name: str | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> list[Sequence]:
    """Read and check everything that is to be imported, before anything is written."""
    for module in pkgutil.iter_modules(datasets.__path__, f"{datasets.__name__}."):
        import_module(module.name)
    sources = [Path(os.path.normpath(source.absolute())) for source in sources]
    if annotations and len(sources) != 1:
        raise ValueError("--annotation needs exactly one --import, the video or image folder")
    sequences = [_annotated_source(sources[0], annotations)] if annotations else []
    for source in [] if annotations else sources:
        found = list(_find_sequences(source))
        if not found and not source.is_dir():
            raise ValueError(f"{source} is a file; a video needs an --annotation file")
        if not found:
            titles = ", ".join(sorted(dataset.title for dataset in Dataset.known))
            raise ValueError(
                f"no annotated sequence in or under {source}, in a known layout ({titles}); "
                "name the annotations with --annotation"
            )
        sequences += found
    if name is not None:
        if len(sequences) != 1:
            raise ValueError(f"--name needs exactly one sequence, found {len(sequences)}")
        sequences[0].name = name
    for sequence in sequences:
        sequence.begin_with_an_object()
        if sequence.skipped:
            note(f"{sequence.name} begins at frame {sequence.skipped + 1}, with its first object")
    return sequences


def _find_sequences(path: Path, depth: int = SEARCH_DEPTH) -> Iterator[Sequence]:
    """Every sequence at or under the path."""
    candidates = (layout(path) for layout in Dataset.known)
    if dataset := next((each for each in candidates if each.is_here()), None):
        yield from dataset.sequences()
    elif depth:
        for child in files_in(path, "*"):
            if child.is_dir() and child.name != "__MACOSX":
                yield from _find_sequences(child, depth - 1)


def _annotated_source(source: Path, files: list[Path]) -> Sequence:
    """A video or an image folder, with annotation files of one or more objects each."""
    names = [str(number + 1) for number in range(len(files))] if len(files) > 1 else [ONLY_OBJECT]
    named = dict(zip(names, files, strict=True))
    if source.is_dir():
        return read_folder(source, named)
    video = VideoFile(source)
    sizes = [size_of(frame.image) for frame in video.frames()]  # its own count is an estimate
    _, objects = read_objects(named, Clip(sizes[0], len(sizes), source.name))
    return Sequence(source.stem, source, objects, video.fps)
