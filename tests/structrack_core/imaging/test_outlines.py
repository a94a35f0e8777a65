import numpy as np
import pytest

from structrack_core.geometry import RotatedBox, overlap
from structrack_core.imaging.masks import crop_mask, fill_box
from structrack_core.imaging.outlines import find_outline


@pytest.mark.parametrize(("angle", "expected"), [(0.5, 0.5), (0.02, 0)])
def test_an_outline_ignores_specks_and_turns_only_when_that_is_tighter(angle, expected):
    box, region = RotatedBox(50, 50, 60, 20, angle), RotatedBox(50, 50, 100, 100)
    mask = crop_mask(fill_box(box, (100, 100)), region, (200, 200)) > 0.5
    mask[2:8, 2:8] = True
    tight = find_outline(mask, region).tight_box()
    assert tight.angle == pytest.approx(expected, abs=0.02)
    assert overlap(tight, box) > 0.85
    assert find_outline(np.zeros((4, 4), bool), region) is None
