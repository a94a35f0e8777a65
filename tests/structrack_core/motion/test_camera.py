import numpy as np
import pytest
from skimage import data

from structrack_core.motion.camera import Thumbnail


def test_a_shift_is_measured(photo):
    motion = Thumbnail.of(np.roll(photo, (-4, 8), (0, 1))).motion_since(Thumbnail.of(photo))
    assert motion.shift == pytest.approx((8, -4), abs=1.5)
    assert not motion.is_cut


def test_another_shot_is_a_cut(photo):
    other = np.ascontiguousarray(data.rocket()[:200, :240, ::-1])
    assert Thumbnail.of(other).motion_since(Thumbnail.of(photo)) == ((0, 0), True)
