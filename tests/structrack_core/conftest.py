import cv2
import numpy as np
import pytest
from skimage import data


@pytest.fixture(scope="session")
def photo():
    return np.ascontiguousarray(data.astronaut()[40:240, 120:360, ::-1])


@pytest.fixture(scope="session")
def grey(photo):
    return cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def boxes(rng):
    """Whole-pixel boxes inside the photograph, with sides that 2, 3, 4 and 8 divide."""
    sides = rng.choice([24, 48, 72], (12, 2))
    return np.hstack([rng.integers(1, 120, (12, 2)), sides]).astype(float)
