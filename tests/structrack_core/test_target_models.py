"""The parts of `fusion` round its filter: pose, motion, colour segmentation, and mask outlines."""

import cv2
import numpy as np
import pytest

from structrack_core.features.cells import Layout
from structrack_core.geometry import RotatedBox, overlap
from structrack_core.masks import find_outline, snap_to_edges
from structrack_core.motion import CameraShake
from structrack_core.patches import crop_mask, fill_box
from structrack_core.pose import PoseEstimator, parabola_top
from structrack_core.sampling import tiles
from structrack_core.segmentation import ColourSegmenter

BOX = RotatedBox(105, 80, 70, 70)


def test_parabola_top():
    assert parabola_top(*(-((np.array([-1, 0, 1]) - 0.3) ** 2))) == pytest.approx(0.3)
    assert [parabola_top(0, 1, 5), parabola_top(2, 2, 2)] == [1, 0]


@pytest.mark.parametrize(("degrees", "scale"), [(10, 1.0), (0, 1.12), (-8, 0.92)])
def test_the_pose_converges_on_a_turned_and_scaled_target(photo, degrees, scale):
    pose = PoseEstimator(photo, BOX, Layout((7, 7), (10, 10)), 3, turns=True)
    changed = cv2.warpAffine(
        photo, cv2.getRotationMatrix2D((104.5, 79.5), -degrees, scale), (240, 200)
    )
    box = BOX
    for _ in range(10):
        box = pose.refine(changed, box, np.zeros((10, 10, 32), np.float32))
    assert np.degrees(box.angle) == pytest.approx(degrees, abs=1.5)
    assert box.side == pytest.approx(70 * scale, rel=0.02)
    assert pose.likeness(changed, box) > 0.9
    assert pose.likeness(changed, box.moved(40, 40)) < 0.3


def test_a_jolt_is_measured_and_a_steady_pan_is_not(photo):
    camera = CameraShake(photo)
    shakes = [camera.measure(np.roll(photo, (-4 * i, 8 * i), (0, 1))) for i in range(1, 7)]
    assert shakes[0] == pytest.approx((8, -4), abs=1.5)
    assert shakes[-1] == pytest.approx((0, 0), abs=1.5)


def test_tiles_cover_the_frame_nearest_first():
    centres = tiles((10, 10), 45, (100, 80))
    assert len(centres) == 6
    assert centres[[0, -1]] == pytest.approx(np.array([[100 / 6, 20], [500 / 6, 60]]))


def test_the_colour_mask_follows_a_stretching_target(photo):
    def frame(width):
        return cv2.ellipse(photo.copy(), (105, 80), (width // 2, 30), 0, 0, 360, (200, 30, 30), -1)

    box = RotatedBox(105.5, 80.5, 60, 60)
    segmenter = ColourSegmenter(frame(60), box, None)
    segment = segmenter.update(frame(40), box)
    outline = find_outline(segment.log_odds > 0, segment.region)
    assert overlap(outline.box_at(0), box.resized(40, 60)) > 0.8
    assert segment.fitted.width < 48
    assert segment.fitted.height == pytest.approx(60, abs=4)


@pytest.mark.parametrize(("angle", "expected"), [(0.5, 0.5), (0.02, 0)])
def test_an_outline_ignores_specks_and_turns_only_when_that_is_tighter(angle, expected):
    box, region = RotatedBox(50, 50, 60, 20, angle), RotatedBox(50, 50, 100, 100)
    mask = crop_mask(fill_box(box, (100, 100)), region, (200, 200)) > 0.5
    mask[2:8, 2:8] = True
    tight = find_outline(mask, region).tight_box()
    assert tight.angle == pytest.approx(expected, abs=0.02)
    assert overlap(tight, box) > 0.85
    assert find_outline(np.zeros((4, 4), bool), region) is None


def test_a_mask_one_pixel_off_snaps_to_the_edge():
    patch = np.zeros((20, 40, 3), np.uint8)
    patch[:, 20:] = 200
    logits = np.tile(np.arange(40, dtype=np.float32) - 20.5, (20, 1))
    assert ((snap_to_edges(logits, patch) > 0) == (patch[..., 0] > 0)).all()
