"""The files that a run writes: checked first, then filled frame by frame."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from structrack.media.folders import find_frames
from structrack.media.sources import Frame, Playback
from structrack.media.tracks import Clip
from structrack.media.videos.writer import check_video_path, open_video
from structrack.media.writing import Mark
from structrack.result import Result
from structrack.video.formats import Destination, choose_format
from structrack.video.rendering import draw
from structrack.video.target import Absent, Given, Recorder, Results, Target
from structrack_core.imaging.levels import Stretch


@dataclass
class Outputs:
    table: Path | None = None  # a file or a folder; None is standard output
    format: str | None = None
    video: Path | None = None
    debug: bool = False
    overwrite: bool = False

    @property
    def needs_pixels(self) -> bool:
        return bool(self.video) or choose_format(self.format, self.table).needs_pixels

    def check(self, inputs: list[Path], targets: Sequence[Target] = ()) -> None:
        """Raise if a file cannot be written, or would replace one that it should not.

        Until the targets are known, it checks what does not depend on them.
        """
        form, destination = choose_format(self.format, self.table), Destination(self.table, targets)
        if self.video:
            check_video_path(self.video)
        files = [*form.files(destination), *filter(None, [self.video])]
        folders = [destination.folder / name for name in form.folders]
        for path in filter(None, (self.table, self.video)):
            if not path.parent.is_dir():
                raise ValueError(f"{path}: there is no folder {path.parent}")
        if any(path.exists() for path in files + folders):
            frames = (find_frames(folder) for folder in inputs if folder.is_dir())
            inputs = [*inputs, *itertools.chain.from_iterable(frames)]
        taken = set(map(_identity, inputs))
        if folders:
            holders = {_identity(path.resolve().parent) for path in inputs}
            self._check_folders(destination.folder, folders, taken, holders)
        for path in files:
            if _identity(path) in taken:
                raise ValueError(f"{path} is also an input or another output")
            taken.add(_identity(path))
            if path.is_dir():
                raise ValueError(f"{path} is a folder")
            if path.is_file() and not self.overwrite:
                raise ValueError(f"{path} exists; give --overwrite to replace it")

    def _check_folders(
        self, root: Path, folders: list[Path], inputs: set[Hashable], holders: set[Hashable]
    ) -> None:
        for folder in (root, *folders):
            if folder.exists() and not folder.is_dir():
                raise ValueError(f"{folder} is a file, and this format needs a folder")
            if _identity(folder) in inputs or (folder in folders and _identity(folder) in holders):
                raise ValueError(f"{folder} holds an input; choose another folder")
        if root.is_dir() and any(root.iterdir()) and not self.overwrite:
            raise ValueError(
                f"{root} is not empty; give --overwrite to replace these frames' files"
            )

    @contextmanager
    def open(
        self, targets: list[Target], first: Frame, playback: Playback, clip: Clip
    ) -> Iterator[Recorder]:
        """The files are closed properly however the run ends. `targets` may grow meanwhile."""
        form = choose_format(self.format, self.table)
        with ExitStack() as stack:
            video = self.video and stack.enter_context(open_video(self.video, playback, first))
            write = stack.enter_context(form.open(Destination(self.table, targets), clip))
            stretch = Stretch(first.image)

            def record(frame: Frame, results: Results) -> None:
                begun = (target for target in targets if target.name in results)
                write(frame, [_mark(target, results[target.name]) for target in begun])
                if video:
                    picture = stretch.bgr(frame.image)
                    draw(picture, targets, results, self.debug)
                    video.write(picture, frame.time)

            yield record


def _mark(target: Target, result: Result) -> Mark:
    name, number, kind = target.name, target.number, target.start_kind
    is_key = isinstance(result, Given | Absent)
    return Mark(name, number, result, kind, target.rotates, target.has_mask, is_key)


def _identity(path: Path) -> Hashable:
    """The same for every name of a file, hard links included."""
    return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else path.resolve()
