import cv2
import numpy as np
import pytest

from structrack_core.motion.flow import STRIDE, WINDOW, fit_affine, pyramid, window_flow

STILL = np.eye(2, 3)
CENTRES = np.moveaxis(np.indices((15, 15))[::-1], 0, -1) * STRIDE + (WINDOW - 1) / 2


def moved(matrix):
    return CENTRES @ matrix[:, :2].T + matrix[:, 2] - CENTRES


def test_the_pyramid_holds_block_means(rng):
    patch = rng.random((32, 32), np.float32)
    for level, plane in enumerate(pyramid(patch)):
        side = 32 >> level
        means = patch.reshape(side, -1, side, 32 // side).mean(axis=(1, 3))
        assert plane[:side, :side] == pytest.approx(means, abs=1e-6)


def test_the_flow_finds_a_turn_and_a_shift(grey):
    patch = cv2.resize(grey[:160, 30:190], (64, 64), interpolation=cv2.INTER_AREA).astype("f")
    matrix = cv2.getRotationMatrix2D((25, 40), 5, 1.04)
    matrix[:, 2] += (3, -2)
    other = cv2.warpAffine(patch, matrix, (64, 64), borderMode=cv2.BORDER_REPLICATE)
    flow = window_flow(pyramid(patch), pyramid(other), STILL[None])
    errors = np.linalg.norm(flow[..., :2] - moved(matrix), axis=2)
    assert np.average(errors, weights=flow[..., 2]) < 0.4


def test_the_affine_fit_follows_the_majority(rng):
    matrix = np.array([[1.03, -0.02, 2.0], [0.01, 0.98, -1.0]])
    flow = np.dstack([moved(matrix), np.ones((15, 15))]).astype(np.float32)
    flow[:5, :, :2] = rng.uniform(-9, 9, (5, 15, 2))
    fitted = fit_affine(flow, np.ones((15, 15), np.float32), STILL, 1.0)
    assert moved(fitted) == pytest.approx(moved(matrix), abs=0.15)
