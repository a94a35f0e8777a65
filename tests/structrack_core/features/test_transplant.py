import numpy as np
import pytest

from structrack_core.features.transplant import transplant


def test_a_transplant_keeps_the_target_and_moves_the_rest(rng):
    maps, silhouette = rng.random((12, 12, 32), np.float32), np.zeros((12, 12), np.float32)
    silhouette[5:7, 5:7] = 1
    centred, inside = maps - maps.mean(axis=(0, 1)), silhouette[..., None]
    plain = np.where(inside, centred, np.roll(centred * (1 - inside), (4, 4), (0, 1)))
    assert transplant(maps, silhouette, 4) == pytest.approx(plain, abs=1e-5)
