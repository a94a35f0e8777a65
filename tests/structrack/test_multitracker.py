"""A set of targets, for every preset."""

import pickle

import cv2
import numpy as np
import pytest

import structrack

OTHER = (240, 150, 50, 60)


@pytest.fixture(params=structrack.names())
def name(request):
    return request.param


def numbers(result):
    return (*result.box, *result.rotated, result.confidence, result.mask.tobytes())


def run(trackers, images, *regions):
    for key, region in enumerate(regions):
        trackers.add(key, images[0], region)
    return [[*map(numbers, trackers.update(image).values())] for image in images[1:]]


def test_a_tracker_is_a_set_of_one(name, demo_frames):
    images, boxes = demo_frames(count=5)
    tracker = structrack.create(name)
    tracker.init(images[0], boxes[0].bounds())
    alone = [[numbers(tracker.update(image))] for image in images[1:]]
    assert run(structrack.MultiTracker(name), images, boxes[0].bounds()) == alone


def test_threads_change_no_result(name, demo_frames):
    images, boxes = demo_frames(count=5)
    one, two = (
        run(
            structrack.MultiTracker(name, threads=n),
            images,
            boxes[0].bounds(),
            OTHER,
            (9, 9, 40, 40),
        )
        for n in (1, 2)
    )
    assert one == two


def test_targets_come_go_and_are_corrected_in_mid_run(name, demo_frames):
    images, boxes = demo_frames(count=8)
    trackers = structrack.MultiTracker(name)
    assert trackers.update(images[0]) == {}
    trackers.add("wall", images[0], OTHER)
    trackers.update(images[1])
    assert trackers.add(("late", 1), images[1], (150, 20, 40, 40)).box == (150, 20, 40, 40)
    assert list(trackers.update(images[2])) == ["wall", ("late", 1)]
    trackers.correct(("late", 1), images[2], boxes[2].bounds())
    trackers.remove("wall")
    (result,) = [trackers.update(image) for image in images[3:6]][-1].values()
    assert result.box == pytest.approx(boxes[5].bounds(), abs=8)


@pytest.mark.parametrize("name", ["fct", "objstruck", "fusion"])
@pytest.mark.parametrize(
    ("call", "arguments", "error", "message"),
    [
        ("add", (0, OTHER), ValueError, "already a target 0"),
        ("add", (1, (5, 5, 0, 9)), structrack.RegionError, "must be positive"),
        ("correct", (0, (900, 5, 9, 9)), structrack.RegionError, "wholly outside"),
        ("correct", ("x", OTHER), KeyError, "no target 'x'; the targets are: 0"),
        ("remove", ("x",), KeyError, "no target 'x'"),
    ],
)
def test_a_mistake_leaves_the_targets_as_they_were(
    name, demo_frames, call, arguments, error, message
):
    images, boxes = demo_frames(count=5)
    trackers = structrack.MultiTracker(name)
    trackers.add(0, images[0], boxes[0].bounds())
    key, *region = arguments
    with pytest.raises(error, match=message):
        getattr(trackers, call)(key, *[images[0]] * len(region), *region)
    assert run(trackers, images) == run(structrack.MultiTracker(name), images, boxes[0].bounds())


@pytest.mark.parametrize("name", ["fct", "fusion", "fusion-mask"])
def test_a_result_pickles_small_with_its_mask(name, demo_frames):
    images = [cv2.resize(image, (640, 480)) for image in demo_frames(count=3)[0]]
    tracker = structrack.create(name)
    tracker.init(images[0], cv2.circle(np.zeros((480, 640), np.uint8), (320, 240), 200, 1, -1))
    result = [tracker.update(image) for image in images[1:]][-1]
    before, stored = numbers(result), pickle.dumps(result)
    assert len(stored) < 100_000
    assert numbers(pickle.loads(stored)) == before
