import numpy as np
import pytest

from structrack_core.geometry import RotatedBox
from structrack_core.imaging.masks import crop_mask, fill_box, paste_mask, snap_to_edges


def test_a_mask_one_pixel_off_snaps_to_the_edge():
    patch = np.zeros((20, 40, 3), np.uint8)
    patch[:, 20:] = 200
    logits = np.tile(np.arange(40, dtype=np.float32) - 20.5, (20, 1))
    assert ((snap_to_edges(logits, patch) > 0) == (patch[..., 0] > 0)).all()


def test_a_mask_survives_cropping_and_pasting():
    mask = fill_box(RotatedBox(50, 40, 40, 20, 0.4), (100, 80))
    assert np.count_nonzero(mask.pixels) == pytest.approx(800, abs=8)
    region = RotatedBox(48, 43, 70, 60, -0.3)
    pasted = paste_mask(crop_mask(mask, region, (90, 80)) - 0.5, region, (100, 80))
    before, after = (set(map(tuple, np.argwhere(m.pixels) + (m.y, m.x))) for m in (mask, pasted))  # noqa: RUF005
    assert len(before ^ after) < 16
