import numpy as np
import pytest

from structrack_core.learners.kernels import Gaussian, Intersection, Linear, MeanOf


def gaussian(a, b):
    return np.exp(-0.2 * ((a - b) ** 2).sum(axis=-1))


def intersection(a, b):
    return np.minimum(a, b).sum(axis=-1) / 255


CASES = {
    "linear": (Linear(), lambda a, b: (a * b).sum(axis=-1), np.float32),
    "gaussian": (Gaussian(0.2), gaussian, np.float32),
    "intersection": (Intersection(1 / 255), intersection, np.uint8),
    "mean": (
        MeanOf([(Gaussian(0.2), slice(0, 30)), (Linear(), slice(30, 70))]),
        lambda a, b: (gaussian(a[..., :30], b[..., :30]) + (a * b)[..., 30:].sum(axis=-1)) / 2,
        np.float32,
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("supports", "boxes"), [(0, 3), (1, 1), (7, 81), (40, 33)])
def test_matrix_diagonal_and_scorer_follow_the_definition(name, supports, boxes, rng):
    kernel, plain, kind = CASES[name]
    top = 256 if kind == np.uint8 else 1
    first, second = ((top * rng.random((n, 70))).astype(kind) for n in (supports, boxes))
    weights = rng.normal(size=supports)
    expected = plain(first[:, None], second)
    assert kernel.matrix(first, second) == pytest.approx(expected, rel=1e-4)
    assert kernel.diagonal(second) == pytest.approx(plain(second, second), rel=1e-4)
    assert kernel.scorer(first, weights)(second) == pytest.approx(weights @ expected, abs=1e-3)
