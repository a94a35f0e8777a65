import numpy as np
import pytest

from structrack_core.learners import colour


def test_the_posterior_is_the_ratio_of_two_running_histograms(photo, rng):
    patch, model = np.ascontiguousarray(photo[40:80, 60:100]), colour.ColourModel.empty()
    bins, plain = patch // 16 @ [256, 16, 1], 0
    for rate in (1.0, 0.25):
        weights = rng.random((2, 40, 40), np.float32)
        colour.learn_colours(model, patch, weights, rate)
        shares = [np.bincount(bins.ravel(), w.ravel(), colour.BINS) / w.sum() for w in weights]
        plain = (1 - rate) * plain + rate * np.array(shares)
    posterior = (plain[0] + colour.UNSEEN * colour.RARE) / (plain.sum(axis=0) + colour.RARE)
    assert colour.colour_posterior(model, patch, 2) == pytest.approx(
        posterior[bins[::2, ::2]], 1e-3
    )
