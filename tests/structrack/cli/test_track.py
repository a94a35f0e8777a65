import json
from pathlib import Path

import numpy as np
import pytest

from structrack.cli.track import DEFAULT_TRACKER
from structrack.media.annotations import format_annotation
from structrack.media.images import write_image
from structrack.regions import Region

BOX = (34, 90, 52, 60)  # the target in the clip's first frame
START = ("--box", "34,90,52,60")
FAST = ("--tracker", "fct")


def test_the_default_tracker_writes_a_row_for_each_frame_and_target(
    in_python, images_of, cli, clip, rows, boxes
):
    printed = cli("track", clip, *START, "--box", "200 40 40.5 50").succeeded()
    assert [(row["frame"], row["target"]) for row in rows(printed)] == [
        (str(frame), target) for frame in range(1, 13) for target in "12"
    ]
    assert {"angle", "confidence", "visible"} < set(rows(printed)[0])
    for target, box in (("1", BOX), ("2", (200, 40, 40.5, 50))):
        expected = [result.box for result in in_python(images_of(clip), box, DEFAULT_TRACKER)]
        np.testing.assert_allclose(boxes(printed, target), expected, atol=0.006)


def test_options_and_a_frame_range_reach_the_tracker(in_python, images_of, track, clip):
    track(*START, "--set", "seed=3", "--frames", "3:7", "--out", "a.jsonl").succeeded()
    lines = [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]
    assert [line["frame"] for line in lines] == [3, 4, 5, 6, 7]
    expected = [result.polygon for result in in_python(images_of(clip)[2:7], BOX, seed=3)]
    np.testing.assert_allclose([line["polygon"] for line in lines], expected, atol=0.006)


@pytest.mark.parametrize(
    "box",
    ["5,5,300,4", "5,5,4,230", "50,50,1,1", "50,50,2,2", "-50,-50,500,400", "-122.5,97.5,123,112"],
)
def test_awkward_boxes_are_tracked(track, box, boxes):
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


@pytest.mark.parametrize("option", [[], ["--box"], ["--keys"], ["--out"], ["--tracker"]])
def test_a_url_in_the_wrong_place_is_not_repeated(track, option):
    message = track(*START, *option, "rtsp://me:s3cret@127.0.0.1/x").failed()
    assert "only the source can be a URL" in message
    assert "s3cret" not in message
