import cv2
import numpy as np
import pytest

import structrack


def follow(tracker, images, box):
    """A program written for OpenCV's trackers."""
    assert tracker.init(image=images[0], boundingBox=box) is None
    for image in images[1:]:
        ok, (x, y, width, height) = answer = tracker.update(image)
        cv2.rectangle(image.copy(), (x, y), (x + width, y + height), (0, 255, 0))  # needs ints
        assert ok is True
    return answer


@pytest.mark.parametrize("arguments", [(), ("fct",)])
def test_it_answers_as_opencvs_own_tracker_does(demo_frames, arguments):
    images, truth = demo_frames()
    start = tuple(round(value) for value in truth[0].bounds())
    ours = follow(structrack.OpenCVTracker(*arguments), images, start)
    theirs = follow(cv2.TrackerMIL_create(), images[:2], start)
    assert [*map(type, (ours[1], *ours[1]))] == [*map(type, (theirs[1], *theirs[1]))]
    np.testing.assert_allclose(ours[1], truth[-1].bounds(), atol=6)


def test_a_lost_target_is_not_ok_and_the_whole_result_is_at_hand(demo_frames):
    images, truth = demo_frames()
    tracker = structrack.OpenCVTracker(seed=1)
    assert tracker.getTrackingScore() == -1
    tracker.init(images[0], truth[0].bounds())
    answers = [tracker.update(np.zeros_like(images[0])) for _ in range(8)]
    assert answers[-1] == (False, (0, 0, 0, 0))
    assert tracker.getTrackingScore() == tracker.result.confidence < 0.5
