import numpy as np
import pytest

from structrack_core.imaging.integrals import (
    cell_sums,
    channel_integral,
    integral_image,
    upright_means,
)


def test_upright_means(grey, boxes):
    origins = np.array([[0, 0], [7, 3], [20, 5]])
    means = upright_means(integral_image(grey), boxes.astype(np.int64), origins)
    plain = [
        [grey[y + dy : y + dy + h, x + dx : x + dx + w].mean() for dx, dy in origins]
        for x, y, w, h in boxes.astype(int)
    ]
    assert means == pytest.approx(np.array(plain), rel=1e-5)


def test_cell_sums_count_fractions_of_pixels_and_nothing_outside(rng):
    maps = rng.random((6, 8, 3), np.float32)
    quarters = np.pad(maps.repeat(4, 0).repeat(4, 1) / 16, ((8, 8), (8, 8), (0, 0)))
    box = np.array([[-0.5, 2.25, 6.5, 5.0]])
    plain = quarters[17:37, 6:32].reshape(2, 10, 2, 13, 3).sum(axis=(1, 3))
    assert cell_sums(channel_integral(maps), box, 2)[0] == pytest.approx(plain, abs=1e-4)
