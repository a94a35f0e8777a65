import numpy as np
import pytest

from structrack_core.geometry import RotatedBox, overlap
from structrack_core.imaging.hulls import find_hull
from structrack_core.imaging.masks import crop_mask, fill_box


@pytest.mark.parametrize(("angle", "expected"), [(0.5, 0.5), (0.02, 0)])
def test_a_hull_ignores_specks_and_turns_only_when_that_is_tighter(angle, expected):
    box, region = RotatedBox(50, 50, 60, 20, angle), RotatedBox(50, 50, 100, 100)
    mask = crop_mask(fill_box(box, (100, 100)), region, (200, 200)) > 0.5
    mask[2:8, 2:8] = True
    tight = find_hull(mask, region).tight_box()
    assert tight.angle == pytest.approx(expected, abs=0.02)
    assert overlap(tight, box) > 0.85
    assert find_hull(np.zeros((4, 4), bool), region) is None
