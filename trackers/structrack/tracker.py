"""The public face of every tracker: checks its input, then hands frames to a family's loop."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import cv2
import numpy as np
from numba.core import event

from structrack.options import Options
from structrack.regions import Region, parse_region
from structrack.result import Internals, Result
from structrack.threads import opencv_threads
from structrack_core.arrays import Image
from structrack_core.geometry import RotatedBox, Size
from structrack_core.patches import pixel_bounds

WARM_UP_FRAMES = 3


class FrameLoop(Protocol):
    """The state of one target, from its first frame on. `init` makes a new one."""

    def step(self, image: Image) -> Result: ...

    def internals(self) -> Internals: ...


Start = Callable[[Image, Region], FrameLoop]


class Tracker:
    """Follows one target. Made by `structrack.create`."""

    def __init__(self, name: str, options: Options, start: Start) -> None:
        self.name = name
        self.options = options
        self.rotates = options.rotates
        self._start = start
        self._explaining_pauses = partial(
            event.install_listener, "numba:compile", _CompileNotice(name)
        )
        self._loop: FrameLoop | None = None

    def init(self, image: Image, region: Any) -> Result:
        """Forget everything and start on a box (x, y, w, h), polygon points or an HxW mask.

        Returns the region as a result. Raises `RegionError` if it is empty, not finite or outside.
        """
        self._loop = None
        self._frame_size = size = _checked_size(image)
        first = parse_region(region, size)
        with opencv_threads(self.options.threads), self._explaining_pauses():
            self._loop = self._start(image, _trackable(first, size))
            mask = first.mask
            segment = None if mask is None else lambda: mask
            return self._keep(image, Result(first.rotated, size, box=first.box, segment=segment))

    def update(self, image: Image) -> Result:
        """Find the target in the next frame."""
        if self._loop is None:
            raise RuntimeError("call init(image, region) before update(image)")
        size = _checked_size(image)
        if size != self._frame_size:
            raise ValueError(
                "the frame size changed from {}x{} to {}x{}; call init again".format(
                    *self._frame_size, *size
                )
            )
        with opencv_threads(self.options.threads), self._explaining_pauses():
            # A repeated picture holds no news, and learning from it again only makes models drift.
            if self._last.visible and np.array_equal(self._glance(image), self._seen):
                return self._last
            return self._keep(image, self._loop.step(image))

    def internals(self) -> Internals:
        """Superpixels, candidate boxes and the filter's box behind the last result."""
        return Internals() if self._loop is None else self._loop.internals()

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame waits. Tracking state is untouched."""
        noise = np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8)
        scene = cv2.resize(noise, (160, 120), interpolation=cv2.INTER_CUBIC)
        rehearsal = Tracker(self.name, self.options, self._start)
        rehearsal.init(scene, (50, 40, 40, 36))
        frames = [np.roll(scene, shift + 1, axis=1) for shift in range(WARM_UP_FRAMES)]
        for frame in [*frames, np.zeros_like(scene), scene]:  # lost, then found
            rehearsal.update(frame)

    def _keep(self, image: Image, result: Result) -> Result:
        self._last = result
        self._watched = pixel_bounds(result.rotated.scaled(1.5), self._frame_size, margin=8)
        self._seen = self._glance(image)
        return result

    def _glance(self, image: Image) -> Image:
        return cv2.resize(image[self._watched], (64, 64), interpolation=cv2.INTER_NEAREST)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, if numba's cache turns out to be cold."""

    def __init__(self, name: str) -> None:
        self._notice = f"structrack: compiling {name} for this machine; later starts are quick\n"

    def on_start(self, _: object) -> None:
        sys.stderr.write(self._notice)
        self._notice = ""

    def on_end(self, _: object) -> None:
        pass


def _checked_size(image: Any) -> Size:
    if not isinstance(image, np.ndarray):
        found = "None" if image is None else type(image).__name__
    elif image.dtype != np.uint8:
        found = f"{image.dtype} values"
    elif image.size == 0 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        found = f"shape {image.shape}"
    else:
        return image.shape[1], image.shape[0]
    raise ValueError(
        f"an image is a uint8 array: HxW or HxWx1 grey, HxWx3 BGR or HxWx4 BGRA; got {found}"
    )


def _trackable(region: Region, frame_size: Size) -> Region:
    """The region with sides of at least a pixel, cut off one frame's length beyond the frame."""
    box = region.rotated
    limits = np.array(frame_size)
    corners = box.corners()
    if (corners < -limits).any() or (corners > 2 * limits).any():
        box = RotatedBox.enclosing(corners.clip(-limits, 2 * limits))
    return region._replace(rotated=box.resized(max(box.width, 1.0), max(box.height, 1.0)))
