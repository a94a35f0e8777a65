import re
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from structrack.media.images import write_image
from structrack.media.sources import VideoFile

BOX = (34, 90, 52, 60)  # the target in the clip's first frame
START = ("--box", "34,90,52,60")
FAST = ("--tracker", "fct")


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_phone_video_is_tracked_as_a_player_shows_it(
    cli, demo_frames, rotation, rows, boxes, write_video
):
    images, truth = demo_frames()
    stored = [np.rot90(image, -rotation // 90) for image in images]
    times = [0, 30, 70, 100, 300, 320, 340, 700, 730, 760, 800, 1500]
    video = write_video(Path("é 5%d.mp4"), stored, times, turn=(rotation,))
    ended = cli("track", video, *FAST, *START)
    np.testing.assert_allclose(boxes(ended.succeeded()), [box.bounds() for box in truth], atol=8)
    assert [1000 * float(row["time"]) for row in rows(ended.out)] == pytest.approx(times)
    assert ended.err == ""


def test_a_video_cut_short_is_tracked_to_its_end_with_a_warning(
    cli, demo_frames, rows, write_video
):
    video = write_video(Path("cut.mkv"), demo_frames()[0], options={"g": "1"})
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    ended = cli("track", video, *FAST, *START)
    assert 3 < len(rows(ended.succeeded())) < 8
    assert "may be truncated" in ended.err


@pytest.mark.parametrize("name", ["missing.mp4", "text.txt", "empty.mp4", "folder"])
def test_an_unreadable_source_is_named(command, tmp_path, name):
    (tmp_path / "text.txt").write_text("1,2,3,4\n" * 900)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "folder").mkdir()
    assert name in command("track", tmp_path / name, *FAST, *START).failed()


@pytest.mark.parametrize("damage", ["missing", "dangling", "empty", "truncated", "resized"])
def test_a_bad_frame_is_named_and_the_rows_before_it_are_kept(track, clip, damage, rows):
    frame = clip / "00000008.jpg"
    data = frame.read_bytes()
    frame.unlink()
    if damage == "dangling":
        frame.symlink_to("gone")
    elif damage == "resized":
        write_image(frame, np.zeros((50, 50), np.uint8))
    elif damage != "missing":
        frame.write_bytes(data[: 3000 * (damage == "truncated")])
    message = track(*START, "--out", "a.csv", "--render", "a.mp4").failed()
    assert ("frame 8" if damage == "resized" else frame.name) in message
    assert len(rows(Path("a.csv").read_text())) == len([*VideoFile(Path("a.mp4")).frames()]) == 7


def test_a_damaged_video_is_refused_and_the_rows_before_are_kept(
    cli, demo_frames, write_video, rows
):
    video = write_video(Path("a.avi"), demo_frames()[0], codec="mjpeg")
    data = bytearray(video.read_bytes())
    starts = [found.start() - 8 for found in re.finditer(b"\xff\xd8\xff", data)]
    data[starts[5] : starts[7]] = bytes(starts[7] - starts[5])
    video.write_bytes(data)
    ended = cli("track", video, *FAST, *START)
    assert "a.avi is damaged at frame 6," in ended.failed()
    assert len(rows(ended.out)) == 5


@pytest.mark.parametrize("source", ["thermal", "floats", "colour", "stack.tif", "grey.mkv"])
def test_deep_frames_are_tracked_and_rendered(cli, demo_frames, write_video, boxes, source):
    images, truth = demo_frames()
    greys = np.array([cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in images], np.uint16)
    folders = {
        "thermal": (".png", greys + 7700),
        "floats": (".tif", greys / np.float32(20) - 5),
        "colour": (".png", np.array(images, np.uint16) + 180),
    }
    if source in folders:
        suffix, frames = folders[source]
        Path(source).mkdir()
        for number, frame in enumerate(frames):
            write_image(Path(source, f"{number}{suffix}"), frame)
    elif source == "stack.tif":
        tifffile.imwrite(source, greys + 180)
    else:
        write_video(Path(source), greys + 7700, codec="ffv1", layout="gray16le")
    printed = cli("track", source, *FAST, *START, "--render", "a.mp4").succeeded()
    np.testing.assert_allclose(boxes(printed), [box.bounds() for box in truth], atol=8)
    assert next(VideoFile(Path("a.mp4")).frames()).image[:60].std() > 0.8 * greys[0, :60].std()
