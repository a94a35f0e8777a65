import os
import signal
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest

from structrack.media.sources import VideoFile

BOX = (34, 90, 52, 60)  # the target in the clip's first frame
START = ("--box", "34,90,52,60")
FAST = ("--tracker", "fct")


def test_the_rendered_video_shows_the_box_and_the_debug_view_more(cli, clip, boxes):
    arguments = ("track", clip, *START, "--tracker", "sct", "--frames", ":3", "--render")
    printed = cli(*arguments, "é 1%d.mp4").succeeded()
    cli(*arguments, "debug.mp4", "--debug").succeeded()
    plain, debug = ([*VideoFile(Path(name)).frames()] for name in ("é 1%d.mp4", "debug.mp4"))
    assert len(plain) == len(debug) == 3
    x, y, width, height = boxes(printed)[0].astype(int)
    blue, green, red = plain[0].image[y + height // 2, x].astype(int)
    assert green > max(blue, red) + 60
    inside = np.s_[y + 4 : y + height - 4, x + 4 : x + width - 4]
    assert (cv2.absdiff(plain[0].image, debug[0].image)[inside] > 60).mean() > 0.02


@pytest.mark.parametrize("width", [318, 319])
def test_a_render_has_the_shape_and_every_pixel_of_its_source(cli, demo_frames, write_video, width):
    images = [image[:239, :width] for image in demo_frames()[0]]
    source = write_video(Path("in.mkv"), images, codec="ffv1", aspect=Fraction(2))
    cli("track", source, *FAST, *START, "--render", "a.mp4").succeeded()
    rendered = VideoFile(Path("a.mp4"))
    last = list(rendered.frames())[-1].image
    assert (last.shape[:2], rendered.playback.pixel_aspect) == ((240, width + width % 2), 2)
    assert cv2.absdiff(last[200:239, :width], images[-1][200:]).mean() < 9
    assert cv2.VideoCapture("a.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 12  # an ordinary MP4


def test_files_are_replaced_only_when_asked_and_inputs_never(track, clip):
    for option, name in (("--out", "a.csv"), ("--out", "a.txt"), ("--render", "a.mp4")):
        Path(name).write_text("precious")
        assert "--overwrite" in track(*START, option, name).failed()
        assert Path(name).read_text() == "precious"
        track(*START, option, name, "--overwrite").succeeded()
        assert Path(name).stat().st_size > 100
    assert "an input" in track("--annotation", "a.txt", "--out", "a.txt", "--overwrite").failed()


@pytest.fixture
def endless(clip):
    """More rows than a pipe holds, so a run cannot finish unread."""
    for number in range(13, 3000):
        (clip / f"{number:08d}.jpg").symlink_to("00000012.jpg")
    return clip


def test_ctrl_c_keeps_the_rows_and_a_playable_video(endless, tmp_path, rows, started):
    arguments = (endless, *START, "--render", tmp_path / "a.mp4")
    with started(*arguments) as process:
        head = [process.stdout.readline() for _ in range(6)]
        process.send_signal(signal.SIGINT)
        found = rows("".join(head) + process.stdout.read())
        assert process.stderr.read().split()[-2:] == ["structrack:", "interrupted"]
    assert process.returncode == 130
    assert found[-1]["frame"] == str(len(found))
    assert found[-1]["rotated_h"] == "60.00"
    assert len([*VideoFile(tmp_path / "a.mp4").frames()]) in (len(found) - 1, len(found))


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv", "a.avi"])
def test_after_a_kill_all_but_the_last_moment_plays(started, write_video, counting, tmp_path, name):
    pictures, sound = counting.pictures(250) * 6, (np.zeros(44100 * 60), "aac")
    source = write_video(tmp_path / "in.mp4", pictures, options={"crf": "35"}, sound=sound)
    with started(source, "--box", "60,48,12,12", "--render", tmp_path / name) as process:
        for _ in range(100):
            process.stdout.readline()
        process.kill()
        tracked = 99 + len(process.stdout.readlines())
    shown = [counting.index(frame.image) for frame in VideoFile(tmp_path / name).frames()]
    assert tracked - 30 <= len(shown) <= tracked < len(pictures)
    assert shown[:60] == list(range(60))


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("kind", ["video", "frame", "other output"])
def test_no_link_makes_an_input_an_output(cli, clip, demo_frames, write_video, link, kind):
    source = write_video(Path("in.mp4"), demo_frames()[0]) if kind == "video" else clip
    Path("a.csv").write_text("precious")
    original = {"video": source, "frame": clip / "00000005.jpg"}.get(kind, Path("a.csv"))
    before = original.read_bytes()
    link(original, "link.mp4")
    ended = cli("track", source, *FAST, *START, "--out=a.csv", "--render=link.mp4", "--overwrite")
    assert "link.mp4 is also an input or another output" in ended.failed()
    assert original.read_bytes() == before


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.csv"])
def test_a_write_that_fails_at_any_point_is_an_error(track, name):
    resource = pytest.importorskip("resource")
    arguments = (*START, "--out" if name == "a.csv" else "--render", name, "--overwrite")
    track(*arguments).succeeded()
    size, limits = Path(name).stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (10, size // 2, size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            ended = track(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert f"{name}: File too large" in ended.failed()
