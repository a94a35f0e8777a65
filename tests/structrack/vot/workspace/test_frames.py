import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from structrack.media.folders import list_images
from structrack.media.images import read_image, write_image
from structrack.vot.workspace.frames import add_frames, holds_frames


@pytest.fixture
def make_source(tmp_path, demo_frames, write_video):
    """Frames of this kind, always under the same name, as `add_frames` takes them."""

    def make(kind, images=None):
        images = demo_frames()[0] if images is None else images
        deep = np.array([cv2.cvtColor(i, cv2.COLOR_BGR2GRAY) for i in images], np.uint16) + 7700
        if kind == "video":  # lossless, since two lossy runs of x264 can differ
            return write_video(tmp_path / "v.mp4", images, options={"crf": "0"})
        if kind == "deep video":
            return write_video(tmp_path / "v.mkv", deep, codec="ffv1", layout="gray16le")
        if kind == "stack":
            tifffile.imwrite(tmp_path / "v.tif", deep)
            return tmp_path / "v.tif"
        depth, suffix = kind.split()
        frames = {"plain": images, "deep": deep, "float": deep / np.float32(300)}[depth]
        shutil.rmtree(tmp_path / "v", ignore_errors=True)
        (tmp_path / "v").mkdir()
        for number, frame in enumerate(frames):
            write_image(tmp_path / "v" / f"{number}.{suffix}", frame)
        return list_images(tmp_path / "v")

    return make


@pytest.mark.parametrize("kind", ["video", "deep video", "stack", "plain bmp", "float tif"])
def test_stored_frames_are_told_from_changed_ones(tmp_path, make_source, demo_frames, kind):
    images, folder = list(demo_frames()[0]), tmp_path / "color"
    assert not holds_frames(folder, make_source(kind))
    add_frames(folder, make_source(kind))
    assert holds_frames(folder, make_source(kind))
    for other in (images[:-1], [*images, images[-1]], [*images[:-1], images[-2]]):
        assert not holds_frames(folder, make_source(kind, other))


def test_linked_frames_are_the_same_as_their_copy_only(tmp_path, make_source):
    frames = make_source("plain jpg")
    add_frames(tmp_path / "color", frames)
    copies = list_images(shutil.copytree(frames[0].parent, tmp_path / "copy"))
    assert holds_frames(tmp_path / "color", frames) and holds_frames(tmp_path / "color", copies)
    shutil.copy(copies[0], copies[5])
    assert not holds_frames(tmp_path / "color", copies)


def test_the_same_pixels_packed_another_way_are_the_same(tmp_path, make_source):
    frames = make_source("plain bmp")
    add_frames(tmp_path / "color", frames)
    file = str(tmp_path / "color/00000003.png")
    cv2.imwrite(file, cv2.imread(file), [cv2.IMWRITE_PNG_COMPRESSION, 0])
    assert holds_frames(tmp_path / "color", frames)


@pytest.mark.parametrize("kind", ["deep video", "stack", "deep tif", "deep png"])
def test_16_bit_values_are_stored_as_they_are(tmp_path, make_source, demo_frames, kind):
    assert add_frames(tmp_path / "color", make_source(kind)) == ".png"
    grey = cv2.cvtColor(demo_frames()[0][-1], cv2.COLOR_BGR2GRAY)
    assert np.array_equal(read_image(tmp_path / "color/00000012.png") - 7700, grey)


@pytest.fixture
def truth(cli, demo_frames):
    rows = ("{},{},{},{}\n".format(*box.bounds()) for box in demo_frames()[1])
    Path("truth.txt").write_text("".join(rows))
    return "truth.txt"


def test_a_changed_video_is_refused_under_the_same_name(cli, make_source, demo_frames, truth):
    arguments = ("workspace", "w", "--import", make_source("video"), "--annotation", truth)
    cli(*arguments).succeeded()
    cli(*arguments).succeeded()
    make_source("video", [image[:, ::-1] for image in demo_frames()[0]])
    assert "already holds other frames" in cli(*arguments).failed()


@pytest.mark.parametrize("kind", ["deep png", "float tif", "stack"])
def test_deep_frames_give_the_same_boxes_under_the_toolkit(cli, make_source, truth, kind):
    from vot.region.io import read_trajectory

    frames = make_source(kind)
    source = frames if isinstance(frames, Path) else frames[0].parent
    printed = cli("track", source, "--tracker", "fct", "--annotation", truth).succeeded()
    cli("workspace", "w", "--import", source, "--annotation", truth).succeeded()
    cli("evaluate", "fct", "--workspace", "w", "--jobs", "1").succeeded()
    last = read_trajectory(str(next(Path("w/results/fct").rglob("v_001.bin"))))[-1]
    tracked = [float(number) for number in printed.splitlines()[-1].split(",")[2:4]]
    assert [last.x, last.y] == pytest.approx(tracked, abs=0.01)
    assert tracked == pytest.approx(np.loadtxt(truth, delimiter=",")[-1, :2], abs=8)
