"""The files that a run writes: checked first, then filled frame by frame."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from structrack.media.sources import Frame
from structrack.media.video_writer import check_video_path, open_video
from structrack.result import Result
from structrack.video.formats import choose_format, output_paths
from structrack.video.rendering import draw
from structrack.video.target import Target

Recorder = Callable[[Frame, list[Result | None]], None]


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
        taken = {path.resolve() for path in inputs}
        for path in filter(None, (*dict.fromkeys(tables), self.video)):
            if path.resolve() in taken:
                raise ValueError(f"{path} is also an input or another output")
            taken.add(path.resolve())
            if not path.parent.is_dir():
                raise ValueError(f"{path}: there is no folder {path.parent}")
            if path.is_dir():
                raise ValueError(f"{path} is a folder")
            if path.is_file() and not self.overwrite:
                raise ValueError(f"{path} exists; give --overwrite to replace it")

    @contextmanager
    def open(self, targets: list[Target], first: Frame, fps: float) -> Iterator[Recorder]:
        """The files are closed properly however the run ends."""
        form = choose_format(self.format, self.table)
        paths = output_paths(self.table, form, len(targets))
        with ExitStack() as stack:
            video = open_video(self.video, fps, first.image) if self.video else None
            if video:
                stack.callback(video.release)
            files = {
                path: stack.enter_context(path.open("w", newline="")) if path else sys.stdout
                for path in set(paths)
            }
            for file in files.values():
                file.write(form.header)
            tables = [files[path] for path in paths]

            def record(frame: Frame, results: list[Result | None]) -> None:
                for table, target, result in zip(tables, targets, results, strict=True):
                    table.write(form.row(frame, target, result))
                    table.flush()  # a pipe's reader gets each row at once, and a kill loses none
                if video:
                    begun = [each for each, found in zip(targets, results, strict=True) if found]
                    draw(frame.image, begun, [*filter(None, results)], self.debug)
                    video.write(frame.image)

            yield record
