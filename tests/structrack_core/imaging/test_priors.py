import numpy as np
import pytest

from structrack_core.imaging import superpixels
from structrack_core.imaging.priors import edge_density, find_edges, straddling


def test_straddling_is_equation_5(photo, boxes):
    labels = superpixels.segment(photo, 40)
    plain = []
    for x, y, w, h in boxes.astype(int):
        inside = np.bincount(labels[y : y + h, x : x + w].ravel(), minlength=labels.max() + 1)
        plain.append(1 - np.minimum(inside, np.bincount(labels.ravel()) - inside).sum() / (w * h))
    assert straddling(labels, boxes) == pytest.approx(plain, abs=1e-5)


def test_edge_density_is_equation_6(grey, boxes):
    edges = find_edges(grey)
    plain = []
    for x, y, w, h in boxes.astype(int):
        outline = edges[y : y + h, x : x + w].copy()
        outline[1:-1, 1:-1] = 0
        plain.append(outline.sum() / (2 * (w + h)))
    assert max(plain) > 0.02
    assert edge_density(edges, boxes) == pytest.approx(plain)


def test_superpixels_follow_an_objects_outline():
    patch = np.full((60, 60, 3), 40, np.uint8)
    patch[17:44, 13:38] = (30, 200, 220)
    labels = superpixels.segment(patch, 16)
    fitting, shifted = straddling(labels, np.array([[13, 17, 25, 27], [20, 24, 25, 27]], float))
    assert fitting == pytest.approx(1)
    assert shifted < 0.7
