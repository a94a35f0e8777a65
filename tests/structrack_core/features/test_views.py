import numpy as np
import pytest

from structrack_core.features import palette
from structrack_core.features.tokens import Tokens
from structrack_core.features.views import correlations, match_view, signature
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.pixels import Pixels
from structrack_core.patches import crop


@pytest.fixture
def weights(rng):
    weights = rng.random((3, 4), np.float32)
    return weights / weights.sum()


def test_signatures_multiply_to_a_weighted_correlation(rng, weights):
    views = rng.random((2, 5, 6, 32), np.float32)
    inner, w = views[:, 1:-1, 1:-1], weights[..., None]
    a, b = inner - (inner * w).sum(axis=(1, 2), keepdims=True)
    plain = (w * a * b).sum() / np.sqrt((w * a * a).sum() * (w * b * b).sum())
    rows = np.array([signature(view, weights) for view in views])
    assert correlations(rows[0], rows) == pytest.approx([1, plain], abs=1e-5)


def test_matching_is_a_weighted_cosine_at_each_place(rng, weights):
    maps, view = rng.random((8, 9, 32), np.float32), rng.random((5, 6, 32), np.float32)
    mean, w = maps.mean(axis=(0, 1)), weights[..., None]
    a, plain = view[1:-1, 1:-1] - mean, np.empty((6, 6))
    for y, x in np.ndindex(plain.shape):
        b = maps[y : y + 3, x : x + 4] - mean
        plain[y, x] = (w * a * b).sum() / np.sqrt((w * a * a).sum() * (w * b * b).sum())
    assert match_view(maps, view, weights) == pytest.approx(plain, abs=1e-3)


def test_a_palette_is_the_root_of_a_banded_histogram(photo):
    box = RotatedBox(105, 80, 70, 90, 0.2)
    blue, green, red = crop(photo, box, (32, 32)).astype(float).transpose(2, 0, 1)
    light, (y, x) = (blue + 2 * green + red) / 4, np.indices((32, 32))
    hues = [4.5 + 8 * each / (light + 30) for each in (red - green, blue - (red + green) / 2)]
    bins = np.array([y * 3 // 32, light // 32, *np.clip(hues, 0, 8)], int)
    weights = (1 - 0.8 * ((x - 15.5) ** 2 + (y - 15.5) ** 2) / 256).clip(0)
    counts = np.bincount(np.ravel_multi_index(bins, (3, 8, 9, 9)).ravel(), weights.ravel(), 1944)
    assert palette.palette(Pixels.of(photo), box) @ np.sqrt(counts / counts.sum()) > 0.999


def test_tokens_tell_the_known_object_from_its_background(rng):
    own, other = rng.normal(size=(2, 32))
    is_left = np.indices((4, 4))[1].reshape(-1, 1) < 2
    features = (np.where(is_left, own, other) + rng.normal(0, 0.1, (16, 32)))[None].astype("f")
    left = np.tile(np.repeat([1.0, -1.0], 8), (16, 1))
    known = Tokens.of(features, left)
    assert Tokens.of(features, left, known.mean).margin([known]) > 0.9
    assert Tokens.of(features, -left, known.mean).margin([known]) < -0.9
