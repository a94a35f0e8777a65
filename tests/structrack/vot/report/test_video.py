"""`structrack render`. The frames are enlarged twice, and the key lies to their right."""

import os
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

WHITE, BLUE, ORANGE = (255, 255, 255), (31, 119, 180), (255, 127, 14)


@pytest.fixture
def render(cli, copied):
    return lambda words: cli("render", "--workspace", copied, "--out", "v.mp4", *words.split())


def frames():
    with av.open("v.mp4") as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def numbers(pictures):
    return [round(np.median(picture[:, :640]) / 5) for picture in pictures]


def box(picture, colour):
    """x, y, w and h of what has this colour, in the sequence's pixels."""
    found = (np.abs(picture[:, :640].astype(int) - colour) < 45).all(axis=2)
    return np.array(cv2.boundingRect(found.astype(np.uint8))) / 2


def test_each_tracker_and_the_truth_are_drawn_in_every_frame(render):
    render("drifts holds --sequence s10").succeeded()
    pictures = frames()
    assert numbers(pictures) == list(range(1, 41))
    for colour, left in {WHITE: 100, ORANGE: 100, BLUE: 160}.items():
        np.testing.assert_allclose(box(pictures[30], colour), (left, 100, 40, 40), atol=4)
        assert (np.abs(pictures[30][:, 640:].astype(int) - colour) < 60).all(axis=2).any()
    assert not box(pictures[22], WHITE).any()
    assert not box(pictures[22], ORANGE).any()
    np.testing.assert_allclose(box(pictures[22], BLUE), (100, 100, 40, 40), atol=3)


def test_a_multistart_run_is_chosen_by_its_anchor(render):
    assert (
        "choose from 1, 40" in render("--sequence s2 --experiment multistart --anchor 7").failed()
    )
    ended = render("--sequence s2 --experiment multistart --anchor 40")
    assert (ended.status, "Left out: holds (not run)" in ended.err) == (0, True)
    assert numbers(frames()) == list(range(40, 0, -1))


def test_deep_frames_are_stretched(render, copied):
    ramp = np.tile(np.arange(320, dtype=np.uint16) + 7000, (240, 1))
    for file in copied.glob("sequences/s2/color/*.png"):
        cv2.imwrite(str(file), ramp)
        os.utime(file, (0, 0))
    for record in copied.glob(".structrack/records/*/*/s2.json"):
        record.unlink()
    render("drifts --sequence s2 --experiment baseline").succeeded()
    assert np.ptp(frames()[8][0, :640]) > 200


def test_stale_or_missing_results_are_refused(render, copied):
    render("holds --sequence s2").succeeded()
    Path("v.mp4").unlink()
    assert "fct (not run)" in render("holds fct --sequence s2").failed()
    assert "no sequence 's3'" in render("--sequence s3").failed()
    (copied / "sequences/s2/groundtruth.txt").write_text("9,9,9,9\n" * 40)
    assert "holds (the ground truth changed)" in render("holds --sequence s2").failed()
    assert not Path("v.mp4").exists()


def test_a_file_is_replaced_only_when_asked_and_never_through_a_link(render, copied):
    truth = copied / "sequences/s2/groundtruth.txt"
    before = truth.read_bytes()
    os.link(truth, "v.mp4")
    assert "--overwrite" in render("--sequence s2").failed()
    render("--sequence s2 --overwrite").succeeded()
    assert (truth.read_bytes(), len(frames())) == (before, 40)
