"""One target: a set of one."""

from typing import Any

from structrack.families.loop import Internals
from structrack.multitracker import MultiTracker
from structrack.result import Result

ONLY = "target"


class Tracker:
    """Follows one target. Made by `structrack.create`."""

    takes_any_region = True

    def __init__(self, name: str, /, **options: Any) -> None:
        self._set = MultiTracker(name, **options)
        self.name, self.options, self.rotates = name, self._set.options, self._set.rotates

    def init(self, image: Any, region: Any) -> Result:
        """Forget everything and start on a box (x, y, w, h), points, an HxW mask or `Clicks`.

        Returns the region as a result. Raises `RegionError` if it is empty, not finite or outside.
        """
        if self._set.keys():
            self._set.remove(ONLY)
        return self._set.add(ONLY, image, region)

    def update(self, image: Any) -> Result:
        """Find the target in the next frame."""
        self._require_start("update(image)")
        return self._set.update(image)[ONLY]

    def correct(self, image: Any, region: Any) -> Result:
        """Say where the target really is. What was rightly learnt stays; a mistake is dropped."""
        self._require_start("correct(image, region)")
        return self._set.correct(ONLY, image, region)

    def internals(self) -> Internals:
        """Superpixels, candidate boxes and the filter's box behind the last result."""
        return self._set.internals(ONLY) if self._set.keys() else Internals()

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame waits. Tracking state is untouched."""
        self._set.warm_up()

    def _require_start(self, call: str) -> None:
        if not self._set.keys():
            raise RuntimeError(f"call init(image, region) before {call}")


def create(name: str, /, **options: Any) -> Tracker:
    """Make a tracker. Option values may be text; a bad name or value raises ValueError."""
    return Tracker(name, **options)
