"""The files that a run writes: checked first, then filled frame by frame."""

import itertools
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from structrack.media.folders import find_frames
from structrack.media.sources import Frame, Playback
from structrack.media.videos.writer import check_video_path, open_video
from structrack.video.formats import choose_format, output_paths
from structrack.video.rendering import draw
from structrack.video.target import Recorder, Results, Target
from structrack_core.imaging.levels import Stretch


@dataclass
class Outputs:
    table: Path | None = None  # None is standard output
    format: str | None = None
    video: Path | None = None
    debug: bool = False
    overwrite: bool = False

    def check(self, inputs: list[Path], targets: int) -> None:
        """Raise if a file cannot be written, or would replace one that it should not."""
        tables = output_paths(self.table, choose_format(self.format, self.table), targets)
        if self.video:
            check_video_path(self.video)
        outputs = list(filter(None, (*dict.fromkeys(tables), self.video)))
        if any(path.exists() for path in outputs):
            frames = (find_frames(folder) for folder in inputs if folder.is_dir())
            inputs = [*inputs, *itertools.chain.from_iterable(frames)]
        taken = set(map(_identity, inputs))
        for path in outputs:
            if _identity(path) in taken:
                raise ValueError(f"{path} is also an input or another output")
            taken.add(_identity(path))
            if not path.parent.is_dir():
                raise ValueError(f"{path}: there is no folder {path.parent}")
            if path.is_dir():
                raise ValueError(f"{path} is a folder")
            if path.is_file() and not self.overwrite:
                raise ValueError(f"{path} exists; give --overwrite to replace it")

    @contextmanager
    def open(self, targets: list[Target], first: Frame, playback: Playback) -> Iterator[Recorder]:
        """The files are closed properly however the run ends."""
        form = choose_format(self.format, self.table)
        paths = output_paths(self.table, form, len(targets))
        with ExitStack() as stack:
            video = self.video and stack.enter_context(open_video(self.video, playback, first))
            stretch = Stretch(first.image)
            files = {path: stack.enter_context(_open_table(path)) for path in set(paths)}
            for write in files.values():
                write(form.header)
            tables = [files[path] for path in paths]

            def record(frame: Frame, results: Results) -> None:
                for table, target in zip(tables, targets, strict=True):
                    table(form.row(frame, target, results.get(target.name)))
                if video:
                    picture = stretch.bgr(frame.image)
                    draw(picture, targets, results, self.debug)
                    video.write(picture, frame.time)

            yield record


def _identity(path: Path) -> Hashable:
    """The same for every name of a file, hard links included."""
    return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else path.resolve()


@contextmanager
def _open_table(path: Path | None) -> Iterator[Callable[[str], None]]:
    """Each row is flushed, so that a pipe's reader gets it at once and a kill loses none."""
    try:
        with path.open("w", newline="") if path else nullcontext(sys.stdout) as file:
            yield lambda text: print(text, end="", file=file, flush=True)
    except OSError as error:
        if path and not error.filename:  # a failed write does not say where
            error.filename = str(path)
        raise
