import numpy as np
import pytest

from structrack_core.compute import fourier

PERIOD = 33  # odd, so that no frequency is left out


def test_a_map_comes_back_from_its_spectrum(rng):
    maps, basis = (
        rng.random((PERIOD, PERIOD, 32), np.float32),
        fourier.basis(PERIOD, PERIOD, PERIOD),
    )
    spectrum = fourier.forward(basis, maps)
    plain = np.fft.fft2(np.fft.ifftshift(maps, (0, 1)), axes=(0, 1))
    assert spectrum[:, 0] + 1j * spectrum[:, 1] == pytest.approx(
        np.fft.fftshift(plain, 1)[:17], abs=1e-3
    )
    assert fourier.inverse(basis, spectrum) == pytest.approx(maps, abs=1e-4)


def test_correlation_equals_the_sum_over_taps(rng):
    maps, taps = rng.random((PERIOD, PERIOD, 32), np.float32), rng.normal(size=(5, 7, 32))
    whole = fourier.basis(PERIOD, PERIOD, PERIOD)
    spectrum = fourier.forward(fourier.basis(PERIOD, 7, 5), taps.astype(np.float32))
    plain = sum(np.roll(maps, (2 - y, 3 - x), (0, 1)) @ taps[y, x] for y, x in np.ndindex(5, 7))
    assert fourier.correlate(whole, fourier.forward(whole, maps), spectrum) == pytest.approx(
        plain, abs=1e-3
    )
