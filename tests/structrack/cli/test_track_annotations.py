import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from structrack.media.annotations import read_annotations
from structrack.media.images import write_image
from structrack.media.sources import VideoFile

BOX = (34, 90, 52, 60)  # the target in the clip's first frame
START = ("--box", "34,90,52,60")
FAST = ("--tracker", "fct")


def test_vot_format_answers_in_the_kind_of_each_start(in_python, images_of, track, clip):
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


def test_an_annotation_file_gives_the_row_of_the_first_frame(track, clip, boxes):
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


@pytest.fixture
def firsts(rows):
    """Each target's first frame and box."""

    def of(text):
        last_first = reversed(rows(text))
        return {r["target"]: (int(r["frame"]), *(float(r[k]) for k in "xywh")) for r in last_first}

    return of


LATE = "frame,target,x,y,w,h\n5,bird,200,40,40,50\n1,dog,34,90,52,60\n"


def test_an_object_starts_on_the_frame_in_which_it_first_appears(
    in_python, images_of, track, clip, rows, boxes, firsts
):
    Path("late.csv").write_text(LATE)
    ended = track("--annotation", "late.csv", "--render", "late.mp4")
    assert firsts(ended.succeeded()) == {"bird": (5, 200, 40, 40, 50), "dog": (1, *BOX)}
    assert ended.err == "structrack: target bird starts in frame 5\n"
    alone = in_python(images_of(clip)[4:], (200, 40, 40, 50))
    np.testing.assert_allclose(
        boxes(ended.out, "bird"), [result.box for result in alone], atol=0.006
    )
    assert [row["target"] for row in rows(ended.out)] == ["dog"] * 4 + ["bird", "dog"] * 8
    assert len([*VideoFile(Path("late.mp4")).frames()]) == 12

    track("--annotation", "late.csv", "--out", "a.txt").succeeded()
    assert Path("a_bird.txt").read_text().splitlines()[:5] == ["0"] * 4 + ["200,40,40,50"]
    assert firsts(track("--annotation", "late.csv", "--frames", ":4").out) == {"dog": (1, *BOX)}


@pytest.fixture
def video(images_of, clip):
    writer = cv2.VideoWriter("clip.avi", cv2.VideoWriter.fourcc(*"MJPG"), 25, (320, 240))
    for image in images_of(clip):
        writer.write(image)
    writer.release()
    return "clip.avi"


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,w,h\n" + "".join(f"{n},{n},90,52,60\n" for n in range(6, 13)),
        "x,y,w,h\n" + "".join(f"{n},90,52,60\n" if n != 5 else ",,,\n" for n in range(1, 13)),
        "".join(f"{n},1,{n},90,52,60,1,-1,-1,-1\n" for n in range(1, 13)),
        "".join(f"0 {(n + 26) / 320} 0.5 {52 / 320} 0.25\n" for n in range(1, 13)),
    ],
)
def test_a_range_of_a_video_starts_on_its_own_frames_box(cli, video, text, firsts):
    Path("a.txt").write_text(text)
    ended = cli("track", video, *FAST, "--annotation", "a.txt", "--frames", "8:")
    assert firsts(ended.succeeded()) == {"1": (8, 8, 90, 52, 60)}


def test_a_start_that_cannot_be_reached_is_an_error(cli, track, video):
    Path("a.csv").write_text("frame,x,y,w,h\n30,1,2,30,40\n")
    assert "starts in frame 30" in cli("track", video, *FAST, "--annotation", "a.csv").err
    assert "annotates frame 30, but there are 12" in track("--annotation", "a.csv").failed()
    Path("a.csv").write_text(LATE)
    assert "no target from frame 6" in track("--annotation", "a.csv", "--frames", "6:").failed()
    Path("a.csv").write_text(LATE.replace("200", "900"))
    assert "wholly outside" in track("--annotation", "a.csv", "--out", "b.csv").failed()
    assert not Path("b.csv").exists()


def test_a_numbered_mask_gives_a_target_for_each_number(track, firsts):
    labels = np.zeros((240, 320), np.uint8)
    labels[90:150, 34:86], labels[40:90, 200:240], labels[200:, :9] = 1, 2, 255
    write_image(Path("mask.png"), labels)
    printed = track("--mask", "mask.png", "--box", "1,2,30,40", "--frames", "3:").succeeded()
    assert firsts(printed) == {"1": (3, 1, 2, 30, 40), "2": (3, *BOX), "3": (3, 200, 40, 40, 50)}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_our_own_output_has_times_and_starts_the_same_run_again(cli, video, name, rows):
    Path("late.csv").write_text(LATE)
    for source, out in (("late.csv", name), (name, f"again-{name}")):
        cli("track", video, *FAST, "--annotation", source, "--out", out).succeeded()
    text = Path(name).read_text()
    assert sorted(Path(f"again-{name}").read_text().splitlines()) == sorted(text.splitlines())
    last = rows(text)[-1] if name == "a.csv" else json.loads(text.splitlines()[-1])
    assert list(last)[-1] == "time"
    assert float(last["time"]) == pytest.approx(11 / 25)
