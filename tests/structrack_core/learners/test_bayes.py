import numpy as np
import pytest

from structrack_core.learners.bayes import NaiveBayes


def test_the_update_gives_the_moments_of_the_mixture(rng):
    old, new = rng.normal(40, 9, (2, 6, 30)).astype(np.float32)
    bayes = NaiveBayes(6, memory=0.75)
    bayes.learn(old, 10)
    bayes.learn(new + 20, 10)
    mixture = np.stack([old, old, old, new + 20], axis=2)
    for label, batch in enumerate((mixture[:, :10], mixture[:, 10:])):
        assert bayes.means[label] == pytest.approx(batch.mean(axis=(1, 2)), rel=1e-5)
        assert bayes.variances[label] == pytest.approx(batch.var(axis=(1, 2)), rel=1e-4)


def test_the_score_is_fcts_with_its_epsilon(rng):
    bayes = NaiveBayes(6, memory=0.85)
    bayes.learn(rng.normal(0, 10, (6, 30)).astype(np.float32), 10)
    values = rng.normal(0, 10, (6, 20)).astype(np.float32)
    values[0, 0] = 1e4
    means, sigmas = bayes.means[..., None], np.sqrt(bayes.variances)[..., None]
    target, rest = np.log(np.exp(-0.5 * ((values - means) / sigmas) ** 2) / sigmas + 2.2e-16)
    assert bayes.score(values) == pytest.approx((target - rest).sum(axis=0), abs=1e-3)
