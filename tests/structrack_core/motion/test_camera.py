import numpy as np
import pytest

from structrack_core.motion.camera import CameraShake


def test_a_jolt_is_measured_and_a_steady_pan_is_not(photo):
    camera = CameraShake(photo)
    shakes = [camera.measure(np.roll(photo, (-4 * i, 8 * i), (0, 1))) for i in range(1, 7)]
    assert shakes[0] == pytest.approx((8, -4), abs=1.5)
    assert shakes[-1] == pytest.approx((0, 0), abs=1.5)
