import numpy as np
import pytest

from structrack_core.motion.kalman import RobustKalman

BOX = np.array([100.0, 80.0, 40.0, 60.0])


def plain_filter(detections):
    """The filter one axis at a time, but for the correction's length."""
    f = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 1]])
    q = 13 * np.array([[0.25, 0, 0.5], [0, 0.25, 0.5], [0.5, 0.5, 1]])
    h, p, bound = np.eye(2, 3), 10 * np.eye(3), 10
    x = np.array([BOX[:2], BOX[:2] + BOX[2:], [0, 0]])
    for detection in detections:
        z = np.array([detection[:2], detection[:2] + detection[2:]])
        x, p = f @ x, f @ p @ f.T + q
        k = p @ h.T @ np.linalg.inv(h @ p @ h.T + 13 * np.eye(2))
        u, p = k @ (z - h @ x), (np.eye(3) - k @ h) @ p
        trial = x + u * min(1, bound / np.linalg.norm(u))
        shared = (np.minimum(trial[1], z[1]) - np.maximum(trial[0], z[0])).clip(0).prod()
        agrees = shared / ((trial[1] - trial[0]).prod() + detection[2:].prod() - shared) > 0.5
        bound = 10 if agrees else 5
        x = x + u * min(1, bound / np.linalg.norm(u))
        yield agrees, x.ravel()


def test_it_equals_the_plain_filter(rng):
    detections = BOX + rng.normal(0, [9, 9, 2, 2], (60, 4))
    kalman, outcomes = RobustKalman(BOX), set()
    for detection, (agrees, state) in zip(detections, plain_filter(detections), strict=True):
        assert kalman.update(detection) == agrees
        assert kalman.state == pytest.approx(state)
        outcomes.add(agrees)
    assert outcomes == {True, False}


def test_steady_gains():
    kalman = RobustKalman(BOX)
    for _ in range(100):
        kalman.update(BOX)
    assert kalman.gain[[0, 2, 4], 0] == pytest.approx([0.591, 0.200, 0.323], abs=1e-3)


def test_an_outlier_is_refused_and_moves_it_little():
    kalman = RobustKalman(BOX)
    assert not kalman.update(BOX + np.array([300, 0, 0, 0]))
    assert abs(kalman.box - BOX).max() <= 5
