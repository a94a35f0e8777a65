"""Each kernel beside the plain computation."""

import numpy as np
import pytest
from scipy import ndimage

from structrack_core.imaging import layers
from structrack_core.motion.flow import STRIDE, WINDOW

SIDE = 32


@pytest.fixture
def layer(photo, rng):
    layer = layers.layer_of(np.ascontiguousarray(photo[60 : 60 + SIDE, 80 : 80 + SIDE]))
    layer[layers.LABEL] = rng.uniform(-1, 1, (SIDE, SIDE))
    return layer


def test_a_layer_holds_brightness_and_colour_differences(photo, layer):
    mixing = [[0.25, 0.5, 0.25], [0, -1, 1], [1, -0.5, -0.5]]
    plain = np.einsum("pc,yxc->pyx", mixing, photo[60 : 60 + SIDE, 80 : 80 + SIDE])
    assert layer[:3] == pytest.approx(plain)


def test_warping_is_bilinear_and_repeats_the_edge(layer):
    matrix = np.array([[0.9, 0.2, -3.3], [-0.1, 1.1, 2.6]])
    field = layers.affine_field(matrix, SIDE)
    x, y = np.tensordot(matrix, [*np.indices((SIDE, SIDE))[::-1], np.ones((SIDE, SIDE))], 1)
    plain = [ndimage.map_coordinates(plane, (y, x), order=1, mode="nearest") for plane in layer]
    assert layers.warped(layers.interleaved(layer), field) == pytest.approx(
        np.array(plain), abs=0.2
    )
    is_inside = (np.minimum(x, y) > -0.5) & (np.maximum(x, y) < SIDE - 0.5)
    assert (layers.inside(field, SIDE, SIDE) != is_inside).mean() < 0.01  # exact ties may differ


def test_a_flow_field_interpolates_the_windows(rng):
    flow = rng.normal(size=(7, 7, 3)).astype(np.float32)
    places = (np.indices((SIDE, SIDE)) - (WINDOW - 1) / 2) / STRIDE
    shifts = [
        ndimage.map_coordinates(flow[..., i], places, order=1, mode="nearest") for i in (0, 1)
    ]
    plain = np.indices((SIDE, SIDE))[::-1] + shifts
    assert layers.flow_field(flow, SIDE) == pytest.approx(plain, abs=0.02)


def test_mismatch_is_a_local_mean(layer):
    other, found = np.ascontiguousarray(layer[:, ::-1]), np.empty((SIDE, SIDE), np.float32)
    layers.mismatch(layer, other, found)
    plain = ndimage.uniform_filter(np.tensordot([1, 0.25, 0.25, 0], abs(layer - other), 1), 3)
    assert found[1:-1, 1:-1] == pytest.approx(plain[1:-1, 1:-1], abs=1e-3)


def test_a_vote_is_a_joint_bilateral_filter(layer):
    offsets, voters = np.array([[0, 0], [3, 0], [-1, 2], [0, -3]]), np.roll(layer, 1, axis=2)
    votes, weights = 0, 0.3
    for dx, dy in offsets:
        other = ndimage.shift(voters, (0, -dy, -dx), order=0, mode="nearest")
        unlike = 1 + ((other - layer)[:3] ** 2).sum(axis=0) / 13**2
        weight = np.exp(-(dx**2 + dy**2) / 9) / unlike**2
        votes, weights = votes + weight * other[3], weights + weight
    assert layers.vote(layer, voters, offsets, 13.0, 0.3) == pytest.approx(
        votes / weights, abs=1e-3
    )
