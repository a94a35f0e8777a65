"""Decodes frames in a thread, a bounded distance ahead of the tracker."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

from structrack.media.sources import Frame

# Small frames travel in batches: waking another thread for each would cost more than tracking it.
BATCH_BYTES = 4_000_000
BATCH_FRAMES = 32


def decode_ahead(frames: Iterator[Frame]) -> Generator[Frame, None, None]:
    """The same frames. An error is raised only after all the frames before it have been used."""

    def read_batch() -> tuple[list[Frame], Exception | None]:
        batch: list[Frame] = []
        try:
            for frame in frames:
                batch.append(frame)
                if len(batch) >= min(BATCH_FRAMES, BATCH_BYTES // frame.image.nbytes):
                    break
        except Exception as error:
            return batch, error
        return batch, None

    with ThreadPoolExecutor(1, "decoder") as decoder:
        batch, error = read_batch()
        while batch and not error:
            following = decoder.submit(read_batch)
            yield from batch
            batch, error = following.result()
    yield from batch
    if error:
        raise error
