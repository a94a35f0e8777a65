import csv
import io
from pathlib import Path

import cv2
import numpy as np
import pytest

import structrack
from structrack.media.annotations import read_annotations
from structrack.media.folders import list_images
from structrack.media.images import write_image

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


def test_vot_format_answers_in_the_kind_of_each_start(track, clip):
    mask = np.zeros((240, 320), np.uint8)
    cv2.circle(mask, (60, 120), 25, 1, -1)
    write_image(Path("mask.png"), mask * 255)
    polygon = "34,90,86,95,81,150,29,145"
    track(*START, "--polygon", polygon, "--mask", "mask.png", "--out", "a.txt").succeeded()
    rectangles, polygons, masks = (read_annotations(Path(f"a_{n}.txt")) for n in (1, 2, 3))
    assert rectangles[0].box == BOX
    assert np.shape([row.points for row in polygons]) == (12, 4, 2)
    for row, result in zip(masks, in_python(images_of(clip), mask), strict=True):
        assert np.array_equal(row.plain((320, 240)), result.mask)


def test_an_annotation_file_gives_the_row_of_the_first_frame(track, clip):
    truth = clip / "groundtruth.txt"
    for arguments, row in [((), 0), (("--frames", "5:"), 4), (("--row", "2"), 1)]:
        printed = track("--annotation", truth, *arguments).succeeded()
        np.testing.assert_allclose(boxes(printed)[0], read_annotations(truth)[row].box, atol=0.006)
    Path("ours.csv").write_text(printed)
    assert boxes(track("--annotation", "ours.csv").succeeded()).tolist() == boxes(printed).tolist()
    truth.write_text("1,2,30,40\n" * 11)
    assert "11 rows for 12 frames" in track("--annotation", truth).failed()


def test_otbs_david_starts_at_frame_300(cli, clip):
    Path("David/img").mkdir(parents=True)
    for number in range(1, 771):
        Path(f"David/img/{number:04d}.jpg").symlink_to(clip / "00000001.jpg")
    Path("truth.txt").write_text("34,90,52,60\n" + "1,1,9,9\n" * 470)
    printed = cli("track", "David", *FAST, "--annotation", "truth.txt", "--frames", ":301")
    assert printed.succeeded().splitlines()[1].startswith("300,1,34.00,90.00,")
