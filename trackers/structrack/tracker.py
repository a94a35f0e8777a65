"""The public face of every tracker: checks its input, then hands frames to a family's loop."""

from collections.abc import Callable
from typing import Any, Protocol

import cv2
import numpy as np

from structrack.compilation import CompileNotice
from structrack.options import Options
from structrack.regions import Region, parse_region, trackable
from structrack.result import Internals, Result
from structrack.threads import opencv_threads
from structrack_core.arrays import Image
from structrack_core.geometry import Size, size_of
from structrack_core.glance import Glance
from structrack_core.imaging.masks import fill_box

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
        self._notice = CompileNotice(name)
        self._loop: FrameLoop | None = None

    def init(self, image: Image, region: Any) -> Result:
        """Forget everything and start on a box (x, y, w, h), polygon points or an HxW mask.

        Returns the region as a result. Raises `RegionError` if it is empty, not finite or outside.
        """
        self._loop = None
        self._frame_size = size = _checked_size(image)
        first = parse_region(region, size)
        with opencv_threads(self.options.threads), self._notice.listening():
            self._loop = self._start(image, trackable(first, size))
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
        with opencv_threads(self.options.threads), self._notice.listening():
            # A repeated picture holds no news, and learning from it again only makes models drift.
            if self._last.visible and self._glance.is_repeated_in(image):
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
        fill_box(rehearsal.init(scene, (50, 40, 40, 36)).rotated, size_of(scene))  # as `mask` may
        frames = [np.roll(scene, shift + 1, axis=1) for shift in range(WARM_UP_FRAMES)]
        for frame in [*frames, np.zeros_like(scene), scene]:  # lost, then found
            rehearsal.update(frame)

    def _keep(self, image: Image, result: Result) -> Result:
        self._last, self._glance = result, Glance(image, result.rotated)
        return result


def _checked_size(image: Any) -> Size:
    if not isinstance(image, np.ndarray):
        found = "None" if image is None else type(image).__name__
    elif image.dtype != np.uint8:
        found = f"{image.dtype} values"
    elif image.size == 0 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        found = f"shape {image.shape}"
    else:
        return size_of(image)
    raise ValueError(
        f"an image is a uint8 array: HxW or HxWx1 grey, HxWx3 BGR or HxWx4 BGRA; got {found}"
    )
