"""A target too thin for a family's features is followed with some of its surroundings."""

from structrack_core.geometry import RotatedBox


class Padding:
    def __init__(self, target: RotatedBox, smallest: float, grid: float | None = None) -> None:
        """`box` has sides of `smallest` px or more, rounded to multiples of `grid` if given."""
        sides = (round(side / grid) * grid if grid else side for side in target[2:4])
        self.box = target.resized(*sides).at_least(smallest)
        self._share = target.share_of(self.box)

    def removed(self, box: RotatedBox) -> RotatedBox:
        """The target in a later box."""
        return box.stretched(self._share)
