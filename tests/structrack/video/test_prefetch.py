import itertools

import numpy as np
import pytest

from structrack.media.sources import Frame
from structrack.video.prefetch import BATCH_FRAMES, decode_ahead


@pytest.mark.parametrize("count", [0, 1, BATCH_FRAMES, 2 * BATCH_FRAMES + 5])
def test_an_error_comes_after_every_frame_before_it(count):
    def frames():
        yield from (Frame(number, np.zeros(9)) for number in range(count))
        raise ValueError("bad frame")

    seen = []
    with pytest.raises(ValueError, match="bad frame"):
        seen.extend(frame.number for frame in decode_ahead(frames()))
    assert seen == list(range(count))


@pytest.mark.parametrize(("shape", "most"), [((24, 32, 3), 2 * BATCH_FRAMES), ((2160, 3840, 3), 2)])
def test_decoding_runs_ahead_but_only_a_little(shape, most):
    numbers, image = itertools.count(), np.zeros(shape, np.uint8)
    ahead = decode_ahead(Frame(number, image) for number in numbers)
    next(ahead)
    ahead.close()
    assert next(numbers) == most
