import numba
import numpy as np
import pytest

from structrack_core.compute.matmul import matmul
from structrack_core.compute.simd import exp16, load16, store, total


def test_exponential():
    @numba.njit
    def apply(values):
        for at in range(0, len(values), 16):
            store(values, at, exp16(load16(values, at)))

    exponents = np.linspace(-30, 0, 160, dtype=np.float32)
    values = exponents.copy()
    apply(values)
    assert values == pytest.approx(np.exp(exponents), rel=1e-5, abs=0)


def test_bounds_checking_sees_the_last_lane():
    read = numba.njit(boundscheck=True)(lambda values, at: total(load16(values, at)))
    values = np.ones(20, np.float32)
    assert read(values, 4) == 16
    with pytest.raises(IndexError):
        read(values, 5)


@pytest.mark.parametrize("shape", [(1, 1, 32), (5, 7, 33), (8, 40, 100)])
def test_matrix_product(shape, rng):
    first, second = rng.random(shape[:2], np.float32), rng.random(shape[1:], np.float32)
    assert matmul(first, second) == pytest.approx(first @ second, rel=1e-5)
