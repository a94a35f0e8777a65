import cv2
import pytest

from structrack_core.geometry import RotatedBox, overlap
from structrack_core.imaging.outlines import find_outline
from structrack_core.imaging.segmentation import ColourSegmenter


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
