"""Hold OpenCV's process-wide thread count while trackers work, and then give it back."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

_lock = threading.Lock()
_callers_count: list[int] = []  # one entry per tracker at work; the first is the program's own


@contextmanager
def opencv_threads(count: int) -> Iterator[None]:
    """Trackers that overlap in time share the count of the one that began first."""
    with _lock:
        _callers_count.append(cv2.getNumThreads())
        if len(_callers_count) == 1:
            cv2.setNumThreads(count)
    try:
        yield
    finally:
        with _lock:
            previous = _callers_count.pop()
            if not _callers_count:
                cv2.setNumThreads(previous)
