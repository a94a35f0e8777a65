"""A short regression test on real video, for checkouts that have the benchmark beside them."""

import itertools
import os
from pathlib import Path

import cv2
import numpy as np
import pytest

import structrack
from structrack_core.geometry import RotatedBox, overlap

DEFAULT = Path(__file__).parents[2] / "shared" / "benchmark"
BENCHMARK = Path(os.environ.get("STRUCTRACK_BENCHMARK", DEFAULT))
FRAMES = 60
# Mean overlaps, 0.05 to 0.1 under those measured.
FLOORS = {
    "fct": 0.62,
    "sct": 0.56,
    "struck": 0.62,
    "objstruck": 0.65,
    "m64beststruck": 0.65,
    "fusion": 0.66,
    "fusion-mask": 0.7,
}

pytestmark = pytest.mark.skipif(not BENCHMARK.is_dir(), reason="the benchmark is not here")


@pytest.fixture(scope="module")
def clips():
    def read(name):
        capture = cv2.VideoCapture(str(BENCHMARK / "videos" / f"{name}.mp4"))
        truth = np.loadtxt(
            BENCHMARK / "annotations/vot2015" / name / "groundtruth.txt", delimiter=","
        )
        return [(capture.read()[1], row.reshape(4, 2)) for row in truth[:FRAMES]]

    return [read(name) for name in ("basketball", "sphere", "tiger", "singer1")]


@pytest.mark.parametrize("name", FLOORS)
def test_mean_overlap(clips, name):
    tracker, overlaps = structrack.create(name), []
    for clip in clips:
        tracker.init(*clip[0])
        for image, truth in itertools.islice(clip, 1, None):
            overlaps.append(overlap(tracker.update(image).rotated, RotatedBox.enclosing(truth)))
    assert np.mean(overlaps) > FLOORS[name]
