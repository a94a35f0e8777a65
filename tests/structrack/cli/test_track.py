import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import structrack
from structrack.cli.track import DEFAULT_TRACKER
from structrack.media.annotations import format_annotation
from structrack.media.folders import list_images
from structrack.media.images import write_image
from structrack.media.sources import VideoFile
from structrack.regions import Region

BOX = (34, 90, 52, 60)  # the target in the clip's first frame
START = ("--box", "34,90,52,60")
FAST = ("--tracker", "fct")


@pytest.fixture
def clip(tmp_path, make_clip):
    return make_clip(tmp_path / "é 100%d clip")


@pytest.fixture
def track(cli, clip):
    return lambda *arguments: cli("track", clip, *FAST, *arguments)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def boxes(text, target="1"):
    return np.array([[float(r[k]) for k in "xywh"] for r in rows(text) if r["target"] == target])


def in_python(images, region, name="fct", **options):
    tracker = structrack.create(name, **options)
    return [tracker.init(images[0], region), *map(tracker.update, images[1:])]


def images_of(clip):
    return [cv2.imdecode(np.fromfile(path, np.uint8), 1) for path in list_images(clip)]


def write_video(path, images, times=None, rotation=0):
    """`times` are in milliseconds; `rotation` is the player's turn, anticlockwise."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, options={"crf": "12", "g": "1"})
        stream.height, stream.width = images[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.set_display_rotation(rotation)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts = times[index] if times else 40 * index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def test_the_default_tracker_writes_a_row_for_each_frame_and_target(cli, clip):
    printed = cli("track", clip, *START, "--box", "200 40 40.5 50").succeeded()
    assert [(row["frame"], row["target"]) for row in rows(printed)] == [
        (str(frame), target) for frame in range(1, 13) for target in "12"
    ]
    assert {"angle", "confidence", "visible"} < set(rows(printed)[0])
    for target, box in (("1", BOX), ("2", (200, 40, 40.5, 50))):
        expected = [result.box for result in in_python(images_of(clip), box, DEFAULT_TRACKER)]
        np.testing.assert_allclose(boxes(printed, target), expected, atol=0.006)


def test_options_and_a_frame_range_reach_the_tracker(track, clip):
    track(*START, "--set", "seed=3", "--frames", "3:7", "--out", "a.jsonl").succeeded()
    lines = [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]
    assert [line["frame"] for line in lines] == [3, 4, 5, 6, 7]
    expected = [result.polygon for result in in_python(images_of(clip)[2:7], BOX, seed=3)]
    np.testing.assert_allclose([line["polygon"] for line in lines], expected, atol=0.006)


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_phone_video_is_tracked_as_a_player_shows_it(cli, demo_frames, rotation):
    images, truth = demo_frames()
    stored = [np.rot90(image, -rotation // 90) for image in images]
    times = [0, 30, 70, 100, 300, 320, 340, 700, 730, 760, 800, 1500]
    video = write_video(Path("é 5%d.mp4"), stored, times, rotation)
    ended = cli("track", video, *FAST, *START)
    np.testing.assert_allclose(boxes(ended.succeeded()), [box.bounds() for box in truth], atol=8)
    assert ended.err == ""


def test_a_video_cut_short_is_tracked_to_its_end_with_a_warning(cli, demo_frames):
    video = write_video(Path("cut.mkv"), demo_frames()[0])
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    ended = cli("track", video, *FAST, *START)
    assert 3 < len(rows(ended.succeeded())) < 8
    assert "may be truncated" in ended.err


def test_the_rendered_video_shows_the_box_and_the_debug_view_more(cli, clip):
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


@pytest.mark.parametrize(
    "box",
    ["5,5,300,4", "5,5,4,230", "50,50,1,1", "50,50,2,2", "-50,-50,500,400", "-122.5,97.5,123,112"],
)
def test_awkward_boxes_are_tracked(track, box):
    found = boxes(track("--box", box).succeeded())
    assert len(found) == 12
    assert (np.abs(found) < 1000).all()


def test_the_order_of_a_polygons_points_does_not_matter(track, demo_frames):
    corners = demo_frames()[1][0].turned(0.3).corners()
    orders = (corners, corners[::-1], np.roll(corners, 1, axis=0))
    assert (
        len(
            {
                track("--polygon", format_annotation(Region.from_points(o))).succeeded()
                for o in orders
            }
        )
        == 1
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--box 400,10,20,20", "target 1: the region lies wholly outside"),
        ("--box 1,1,9,9 --box 1,1,0,9", "target 2: the box's width and height must be positive"),
        ("--box nan,1,9,9", "NaN"),
        ("--box 1,2,3", "expected X,Y,W,H"),
        ("--box 10,5,20,5,30,5,40,5", "decimal points"),
        ("--mask black.png", "the mask is empty"),
        ("--mask small.png", "the mask is 5x4, but the frames are 320x240"),
        ("--mask nothing.png", "nothing.png: No such file"),
        ("--box 1,1,9,9 --tracker fcd", "did you mean 'fct'"),
        ("--box 1,1,9,9 --set sed=1", "did you mean 'seed'"),
        ("--box 1,1,9,9 --set seed", "expected KEY=VALUE"),
        ("--box 1,1,9,9 --frames 0:5", "counted from 1"),
        ("--box 1,1,9,9 --frames 13:", "ends before frame 13"),
        ("--box 1,1,9,9 --render no/a.mp4", "there is no folder no"),
        ("--box 1,1,9,9 --render a.gif", "suffix is one of"),
        ("--box 1,1,9,9 --debug", "--render"),
        ("--boxes 1,1,9,9", "No such option"),
        pytest.param("", "no display", marks=pytest.mark.skipif("sys.platform != 'linux'")),
    ],
)
def test_a_mistake_is_one_line_and_destroys_nothing(track, monkeypatch, arguments, cause):
    monkeypatch.setenv("DISPLAY", "")
    monkeypatch.setenv("WAYLAND_DISPLAY", "")
    write_image(Path("black.png"), np.zeros((240, 320), np.uint8))
    write_image(Path("small.png"), np.ones((4, 5), np.uint8))
    Path("a.csv").write_text("precious")
    assert cause in track(*arguments.split(), "--out", "a.csv", "--overwrite").failed()
    assert Path("a.csv").read_text() == "precious"


@pytest.mark.parametrize("name", ["missing.mp4", "text.txt", "empty.mp4", "folder"])
def test_an_unreadable_source_is_named(command, tmp_path, name):
    (tmp_path / "text.txt").write_text("1,2,3,4\n" * 900)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "folder").mkdir()
    assert name in command("track", tmp_path / name, *FAST, *START).failed()


def test_files_are_replaced_only_when_asked_and_inputs_never(track, clip):
    for option, name in (("--out", "a.csv"), ("--out", "a.txt"), ("--render", "a.mp4")):
        Path(name).write_text("precious")
        assert "--overwrite" in track(*START, option, name).failed()
        assert Path(name).read_text() == "precious"
        track(*START, option, name, "--overwrite").succeeded()
        assert Path(name).stat().st_size > 100
    assert "an input" in track("--annotation", "a.txt", "--out", "a.txt", "--overwrite").failed()


@pytest.mark.parametrize("damage", ["missing", "dangling", "empty", "truncated", "resized"])
def test_a_bad_frame_is_named_and_the_rows_before_it_are_kept(track, clip, damage):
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


def started(*arguments, **options):
    command = [sys.executable, "-m", "structrack", "track", *map(str, arguments), *FAST]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def test_ctrl_c_keeps_the_rows_and_a_playable_video(clip, tmp_path):
    for number in range(13, 3000):  # more rows than a pipe holds, so it cannot finish unread
        (clip / f"{number:08d}.jpg").symlink_to("00000012.jpg")
    arguments = (clip, *START, "--render", tmp_path / "a.mp4")
    with started(*arguments, stderr=subprocess.PIPE) as process:
        head = [process.stdout.readline() for _ in range(6)]
        process.send_signal(signal.SIGINT)
        found = rows("".join(head) + process.stdout.read())
        assert process.stderr.read().split()[-2:] == ["structrack:", "interrupted"]
    assert process.returncode == 130
    assert found[-1]["frame"] == str(len(found))
    assert found[-1]["rotated_h"] == "60.00"
    assert len([*VideoFile(tmp_path / "a.mp4").frames()]) in (len(found) - 1, len(found))


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs X tools")
def test_a_box_can_be_drawn_with_the_mouse(clip):
    screen = subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True)
    environment = os.environ | {"DISPLAY": ":" + screen.stdout.readline().strip()}

    def xdotool(script):
        command = ["xdotool", *script.split()]
        return subprocess.check_output(command, env=environment, timeout=120).decode()

    process = started(clip, env=environment)
    try:
        window = xdotool("search --sync --onlyvisible --name Drag").split()[0]
        time.sleep(1)
        move = f"mousemove --window {window}"
        xdotool(f"windowfocus {window} {move} 100 100 mousedown 1 sleep 0.3 {move} 160 150")
        xdotool("sleep 0.3 mouseup 1")
        while process.poll() is None:
            xdotool("sleep 0.5 key Return")
        found = boxes(process.communicate()[0])
    finally:
        process.kill()
        screen.terminate()
        screen.communicate()
    assert len(found) == 12
    np.testing.assert_allclose(found[0, 2:], (60, 50), atol=2)
