import math

import numpy as np
import pytest

from structrack_core.geometry import RotatedBox, overlaps, shared_area


@pytest.mark.parametrize("degrees", range(-40, 45, 10))
def test_corners_give_the_box_back_in_any_order(degrees, rng):
    box = RotatedBox(50, 60, 30, 12, math.radians(degrees))
    assert RotatedBox.enclosing(rng.permutation(box.corners())) == pytest.approx(box, abs=1e-4)


def test_angles_are_clockwise_on_the_screen():
    assert RotatedBox(0, 0, 4, 2, math.pi / 2).moved(10, 0)[:2] == pytest.approx((0, 10))


def test_a_quarter_turn_swaps_the_sides():
    assert RotatedBox(0, 0, 4, 2, 1.5).aligned_with(0) == pytest.approx(
        (0, 0, 2, 4, 1.5 - math.pi / 2)
    )


def test_bounds_enclose_and_upright_keeps_the_area():
    box = RotatedBox(5, 7, 30, 10, 0.5)
    low, high = box.corners().min(axis=0), box.corners().max(axis=0)
    assert box.bounds() == pytest.approx((*low, *(high - low)))
    assert (box.upright().side, box.upright().angle) == pytest.approx((box.side, 0))


def test_overlaps():
    others = np.array([[0, 0, 10, 10], [5, 0, 10, 10], [20, 20, 5, 5]], float)
    assert overlaps(others, others[0]) == pytest.approx([1, 1 / 3, 0])
    square = RotatedBox(0, 0, 2, 2)
    assert shared_area(square, square.turned(math.pi / 4)) == pytest.approx(8 * (2**0.5 - 1), 1e-5)
