import pytest

from structrack_core.geometry import RotatedBox
from structrack_core.motion.momentum import Momentum


def test_a_steady_pan_counts_once_and_a_jolt_is_added():
    momentum, box = Momentum(), RotatedBox(0, 0, 10, 10)
    for _ in range(20):  # the camera gives 3 px a frame, and the target 2 more
        momentum, box = momentum.after(box, box.moved(5, 0), (3, 0), 0.5), box.moved(5, 0)
    assert momentum.predict(box, (3, 0), 1.0)[:2] == pytest.approx((105, 0), abs=1e-3)
    assert momentum.predict(box, (3, -7), 1.0)[:2] == pytest.approx((105, -7), abs=1e-3)
