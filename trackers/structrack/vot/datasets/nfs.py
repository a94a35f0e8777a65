"""Need for Speed: NAME/RATE/NAME/ and NAME/RATE/NAME.txt, at 240 and at 30 frames a second."""

from collections.abc import Iterator
from pathlib import Path

from structrack.media.fields import Lines, naming, read_text
from structrack.media.formats import vatic
from structrack.vot.datasets.base import ONLY_OBJECT, Dataset, Sequence, files_in, images_in

FULL_RATE = 240


class Nfs(Dataset):
    title = "NfS"

    def is_here(self) -> bool:
        return self.path.name in ("30", "240") and bool(self._files())

    def sequences(self) -> Iterator[Sequence]:
        fps = int(self.path.name)
        for file in self._files():
            frames = images_in(file.with_suffix(""))
            # By position, since the column of frames starts at 0 in some files and at 1 in others.
            with naming(file), Lines(read_text(file)) as lines:
                rows = [annotation for *_, annotation in vatic.rows(lines)]
            # Both rates ship the rows of the full one, and a few files differ by a last frame.
            fitting = (rows[::step] for step in (FULL_RATE // fps, 1))
            kept = next((each for each in fitting if abs(len(each) - len(frames)) <= 1), None)
            if not kept:
                raise ValueError(f"{file} has {len(rows)} rows for {len(frames)} frames")
            objects = {ONLY_OBJECT: kept[: len(frames)]}
            sequence = Sequence(f"{file.stem}-{fps}", frames[: len(kept)], objects, fps)
            yield sequence.tagged([f"{fps}fps"])

    def _files(self) -> list[Path]:
        return [file for file in files_in(self.path, "*.txt") if file.with_suffix("").is_dir()]
