import numpy as np
import pytest

import structrack
from structrack.result import Result
from structrack.video.keys.join import Joint, blend, join
from structrack_core.geometry import RotatedBox, overlap

FRAMES = np.arange(41)
TRUTH = np.transpose([5 * FRAMES, 100 + 60 * np.sin(FRAMES / 5), 40 + FRAMES, 0 * FRAMES + 50])


def run(off=slice(0), confidence=0.95, away=300):
    rows = np.column_stack([TRUTH, np.full(len(TRUTH), 0.95)])
    rows[off, 1] += away
    rows[off, 4] = confidence
    return rows


def joined(forward, backward):
    joints = list(join(forward, backward))
    return np.array([each.box for each in joints]), np.array([each.confidence for each in joints])


def test_steady_drift_is_taken_out():
    forward, backward = run(), run()
    forward[:, 0] += FRAMES / 4
    backward[:, 1] -= FRAMES[::-1] / 4
    np.testing.assert_allclose(joined(forward, backward)[0], TRUTH[1:-1], atol=1e-6)


@pytest.mark.parametrize("confidence", [0.1, 0.99], ids=["lost", "sure of a distractor"])
def test_a_run_that_leaves_the_target_is_left_out(confidence):
    for runs in ((run(np.s_[5:], confidence), run()), (run(), run(np.s_[:35], confidence))):
        boxes, confidences = joined(*runs)
        np.testing.assert_allclose(boxes, TRUTH[1:-1])
        assert (confidences == 0.95).all()


def test_runs_that_never_meet_hand_over_where_their_confidence_falls():
    boxes, _ = joined(run(np.s_[9:], 0.2), run(np.s_[:9], 0.2, -300))
    np.testing.assert_allclose(boxes, TRUTH[1:-1])


@pytest.mark.parametrize("away", [300, -300], ids=["together", "apart"])
def test_a_target_that_both_runs_lose_is_not_visible(away):
    _, confidences = joined(run(np.s_[15:], 0.05), run(np.s_[:25], 0.05, away))
    assert (FRAMES[1:-1][confidences < 0.5] == np.arange(15, 25)).all()


def test_a_blended_box_still_encloses_its_rotated_box():
    result = Result(RotatedBox(50, 50, 40, 20, 0.5), (320, 240))
    box = np.add(result.box, (10, 0, 4, 4))
    moved = blend(result, result, Joint(np.zeros(2, bool), False, np.array(result.box), box, 0, 1))
    assert moved.box == moved.rotated.bounds() == pytest.approx(box, abs=1)
    assert (moved.visible, result.visible, result.rotated.cx) == (False, True, 50)


@pytest.mark.parametrize("name", ["fusion", "sct"])
def test_polygons_keep_their_size_between_keys(demo_frames, name):
    images, truth = demo_frames("rotation", 30)
    keys = {"a": {number: truth[number - 1].corners() for number in (15, 30)}}
    for number, results in structrack.track(images, keys, name, frames=(15, 30)):
        assert overlap(results["a"].rotated, truth[number - 1]) > 0.8
