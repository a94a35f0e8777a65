import pytest

from structrack.media.annotations import read_tracks
from structrack.media.tracks import Clip
from structrack.regions import Region


@pytest.fixture
def tracks(tmp_path):
    """Reads text, or a path, as the annotations of a clip of 160x120."""

    def read(content, length=4, **facts):
        path = content
        if isinstance(content, str):
            path = tmp_path / "truth.txt"
            path.write_text(content, encoding="utf-8")
        return read_tracks(path, Clip((160, 120), length, **facts)).tracks

    return read


@pytest.fixture
def boxes(tracks):
    """Each target's frames: a rounded box, None if absent, or "?" if not annotated."""

    def plain(entry):
        if isinstance(entry, Region):
            return tuple(round(value, 2) for value in entry.box)
        return entry and "?"

    def read(content, length=4, **facts):
        found = tracks(content, length, **facts).items()
        return {name: [plain(track[n + 1]) for n in range(length)] for name, track in found}

    return read
