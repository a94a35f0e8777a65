import numpy as np
import pytest
from scipy import ndimage

from structrack_core.features import cells
from structrack_core.features.tones import TONES


def test_maps_equal_the_plain_computation(photo):
    patch = np.ascontiguousarray(photo[40:80, 60:108])
    dy, dx = (
        np.pad(2 * part[1:-1, 1:-1], 1)[..., None]
        for part in np.gradient(patch @ [0.25, 0.5, 0.25])
    )
    votes = (dx * cells.COSINES + dy * cells.SINES - cells.VOTE_COSINE * np.hypot(dx, dy)).clip(0)
    down, across = (
        (1 - abs(np.arange(side) - 1.5 - 4 * np.arange(side // 4)[:, None]) / 4).clip(0)
        for side in (40, 48)
    )
    votes = np.einsum("iy,jx,yxc->ijc", down, across, votes)
    energy = ((votes[..., :8] + votes[..., 8:]) ** 2).sum(axis=2)
    energy = ndimage.convolve(energy, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")
    votes /= np.sqrt(energy + cells.NOISE**2)[..., None]
    signed, unsigned = (v.clip(max=cells.CLIP) for v in (votes, votes + np.roll(votes, 8, 2)))
    levels = patch.reshape(20, 2, 24, 2, 3).sum(axis=(1, 3), dtype=int) // 32
    tones = TONES[levels @ [1024, 32, 1]].reshape(10, 2, 12, 2, 16).mean(axis=(1, 3))
    plain = np.dstack([signed + cells.UNSIGNED_SHARE * (unsigned - signed), tones])
    assert cells.cell_maps(patch, TONES) == pytest.approx(plain, abs=1e-4)


def test_tones_tell_colours_of_one_brightness_apart():
    red, green, grey = (
        cells.cell_maps(np.full((4, 4, 3), colour, np.uint8), TONES)[0, 0, 16:]
        for colour in ((40, 40, 200), (40, 120, 40), (80, 80, 80))
    )
    assert max(red @ green, red @ grey, green @ grey) < 0.3 * (red @ red)
