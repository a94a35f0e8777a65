import numpy as np
import pytest

from structrack_core.sampling import disc, m_best, rings


def test_grids_have_the_papers_counts():
    assert [len(disc(4)), len(disc(10)), len(disc(25, step=4))] == [45, 305, 121]
    assert [len(disc(30.001)), len(disc(30.001, step=2)), len(rings(60, 5, 16))] == [2821, 709, 81]
    assert np.hypot(*disc(30, inner=8).T).min() > 8


@pytest.mark.parametrize("diversity", [0, 0.0875, 2])
def test_m_best_is_equation_8(diversity, rng):
    scores, features = rng.random(200), rng.integers(0, 256, (200, 45), np.uint8)
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    plain = []
    for _ in range(20):
        energy = -scores - diversity * (1 - unit @ unit[plain].T).sum(axis=1)
        energy[plain] = np.inf
        plain.append(energy.argmin())
    assert m_best(scores, features, 20, float(diversity)).tolist() == plain


def test_m_best_of_too_few_blank_boxes():
    assert sorted(m_best(np.zeros(3), np.zeros((3, 8), np.uint8), 64, 0.1)) == [0, 1, 2]
