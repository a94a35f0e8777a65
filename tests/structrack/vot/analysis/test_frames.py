import numpy as np
import pytest

from structrack.vot.analysis.frames import FRAME, OVERLAP, losses

ON, OFF, GONE = [0.5], [0.1], [np.nan]


@pytest.mark.parametrize(
    ("overlaps", "lengths"),
    [
        (ON + OFF * 9 + ON, {}),
        (ON + OFF * 10 + ON, {1: 10}),
        (ON + OFF * 10 + ON + OFF * 2, {1: 10, 12: 2}),
        (ON + GONE * 20 + OFF * 9 + ON, {}),
        (ON + GONE * 3 + OFF * 10 + ON, {4: 10}),
        (ON + OFF * 5 + GONE * 3 + OFF * 5 + ON, {1: 13}),
        (ON + OFF + GONE * 3, {1: 1}),
        (GONE * 3, {}),
    ],
)
def test_a_loss_lasts_ten_frames_in_sight_or_to_the_end(overlaps, lengths):
    assert {index: n for index, n in enumerate(losses(np.array(overlaps))) if n} == lengths


def test_a_sequence_without_scored_frames_keeps_its_place_and_gives_no_interval():
    scored, unscored = np.zeros((2, 3), FRAME)
    scored["scored"], scored["overlap"] = True, 0.5
    statistic = OVERLAP.of([unscored, scored])
    assert statistic.value() == 0.5
    np.testing.assert_equal(statistic.by_sequence(), [np.nan, 0.5])
    assert np.isnan(statistic.resampled()).all()
