import numpy as np
import pytest

from structrack.models.sam.memory import Memory, MemoryBank, Tokens

IMAGE_AGES = np.arange(100, 800, 100, dtype=np.float32)
POINTER_AGES = np.arange(100, 1600, 100, dtype=np.float32)


def memory(frame):
    """One token for the image, valued `frame`, and one for the pointer, valued `-frame`."""
    return Memory(*(Tokens(*np.full((4, 1, 1), value)) for value in (frame, -frame)))


def contents(frames, capacity, spacing):
    """The frames and ages of the images, then of the pointers, after frames 1 to `frames`."""
    bank = MemoryBank(memory(1), capacity, spacing, IMAGE_AGES, POINTER_AGES)
    for frame in range(2, frames + 1):
        bank.add(memory(frame))
    keys, values, _, _ = bank.tokens()
    pairs = [(v, (k - v) / 100) for k, v in zip(keys[:, 0], values[:, 0], strict=True)]
    return [(v, age) for v, age in pairs if v > 0], [(-v, age) for v, age in pairs if v < 0]


@pytest.mark.parametrize(
    ("frames", "capacity", "spacing", "expected"),
    [
        (1, 4, 1, [1]),
        (10, 4, 1, [1, 10, 9, 8]),
        (13, 4, 4, [1, 13, 9, 5]),
        (14, 4, 4, [1, 14, 13, 9]),
        (16, 4, 4, [1, 16, 13, 9]),
        (16, 2, 4, [1, 16]),
        (30, 7, 1, [1, 30, 29, 28, 27, 26, 25]),
    ],
)
def test_images_are_the_first_the_latest_and_spaced_ones(frames, capacity, spacing, expected):
    images, _ = contents(frames, capacity, spacing)
    assert images == list(zip(expected, [7, 1, 2, 3, 4, 5, 6], strict=False))


def test_pointers_are_the_first_and_the_last_fifteen():
    assert contents(3, 4, 4)[1] == [(1, 3), (3, 1), (2, 2)]
    assert contents(40, 4, 4)[1] == [(1, 15), *((41 - age, age) for age in range(1, 16))]


def test_the_last_three_pinned_memories_are_kept_like_the_first():
    bank = MemoryBank(memory(1), 2, 1, IMAGE_AGES, POINTER_AGES)
    for frame in range(2, 6):
        bank.pin(memory(frame))
    for frame in range(6, 40):
        bank.add(memory(frame))
    keys, values, _, _ = bank.tokens()
    assert keys[values[:, 0] > 0, 0].tolist() == [701, 703, 704, 705, 139]
