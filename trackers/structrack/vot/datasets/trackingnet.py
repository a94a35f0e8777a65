"""TrackingNet: in TEST and in each TRAIN_N, anno/NAME.txt and frames/NAME/, counted from 0."""

from collections.abc import Iterator

from structrack.vot.datasets.base import ONLY_OBJECT, Dataset, Sequence, files_in, images_between


class TrackingNet(Dataset):
    title = "TrackingNet"

    def is_here(self) -> bool:
        has_frames = (self.path / "frames").is_dir() or (self.path / "zips").is_dir()
        return has_frames and (self.path / "anno").is_dir()

    def sequences(self) -> Iterator[Sequence]:
        for file in files_in(self.path / "anno", "*.txt"):
            folder, archive = self.path / "frames" / file.stem, f"zips/{file.stem}.zip"
            if not folder.is_dir() and (self.path / archive).exists():
                raise ValueError(
                    f"unpack {self.path / archive} into {folder}, and the others alike, "
                    "as the devkit's extract_frame.py does"
                )
            yield Sequence.of_images(file.stem, images_between(folder, 0), {ONLY_OBJECT: file})
