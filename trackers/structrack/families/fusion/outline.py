"""The target's mask, and a second box that follows it while tethered to the filter's.

The filter's box holds on to a pattern; this one grows with a car that turns or limbs that spread.
"""

import math

import cv2
import numpy as np

from structrack.families.fusion.decision import logistic, weighed
from structrack.families.fusion.parameters import Clarity, Parameters
from structrack_core.arrays import Array
from structrack_core.compute.jit import kernel
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.figure import Cues, Earlier
from structrack_core.imaging.layers import LABEL
from structrack_core.imaging.masks import MaskPatch, MaskScores, crop_mask
from structrack_core.imaging.pixels import Pixels
from structrack_core.learners.colour import ColourModel
from structrack_core.learners.labelling import CONTEXT, first_labels, next_labels, zones_of
from structrack_core.patches import patch_to_frame, patch_to_patch

SIDE, EXACT_SIDE = 64, 96  # px of the patch, after a first box and after a first mask
SETTLING = 3  # frames over which a first box's mask shows where that box lies round it
UNIT = np.array([-1.0, -1.0, 1.0, 1.0])  # a box's edges, in half-sides from its centre
PAST = 8  # patches kept
UNMOVED = np.tile(np.eye(3), (1, 2, 1, 1))


class Outline:
    def __init__(
        self, parameters: Parameters, pixels: Pixels, box: RotatedBox, mask: MaskPatch | None
    ) -> None:
        self._parameters, self._is_exact = parameters, mask is not None
        self._size = (EXACT_SIDE, EXACT_SIDE) if mask else (SIDE, SIDE)
        self._zones = zones_of(self._size[0], parameters.by_box)
        self._cues = Cues(
            parameters.by_history,
            parameters.by_colour,
            parameters.by_motion,
            parameters.ground_bias,
        )
        self.colours = ColourModel.empty()
        self._base, self._region = box, box.scaled(CONTEXT)
        given = crop_mask(mask, self._region, self._size) if mask else self._zones.parts[0]
        matrix = patch_to_frame(self._region, self._size)
        self._last, extent = first_labels(
            pixels, matrix, self.colours, given, self._is_exact, self._zones, self._cues
        )
        self._usual_extent = extent
        self._past, self._maps = [self._last.pixels], UNMOVED
        self._edges = UNIT  # of the second box, in the filter's
        self._frames = 0
        self._separation = self._dissent = self._trust = 0.0
        self._likeness = 1.0  # to the user's frames

    def box(self, base: RotatedBox) -> RotatedBox:
        """The answer, given the filter's box."""
        widened = UNIT * (1 + self._parameters.margin * (1 - self._likeness))
        return _placed(base, widened + self._trust * (self._edges - UNIT))

    @property
    def change(self) -> float:
        """0 while the target looks as it was given, but for noise; soon 1 once it does not."""
        return float(1 - self._likeness**8)

    def silhouette(self, region: RotatedBox, cells: int) -> Array:
        """The last mask, softened, from 0 to 1 on a square map of a region."""
        matrix = patch_to_patch(region, (cells, cells), self._region, self._size)
        soft = cv2.blur(self._last.pixels[..., LABEL], (self._size[0] // 10,) * 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        labels = cv2.warpAffine(soft, matrix, (cells, cells), flags=flags, borderValue=-1)
        return np.asarray(np.minimum(0.65 * (labels + 1), 1))  # undoes what the blur took inside

    def follow(
        self,
        pixels: Pixels,
        base: RotatedBox,
        camera: tuple[float, float],
        likeness: float,
        learns: bool,
    ) -> MaskScores:
        """Segment the target in the filter's new box, and learn its colours if told to.

        `likeness` is to the user's frames.
        """
        parameters, size = self._parameters, self._size
        region = _placed(base, self._edges).scaled(CONTEXT)
        still = region._replace(cx=region.cx - camera[0], cy=region.cy - camera[1])
        earlier = (_placed(self._base, self._edges).scaled(CONTEXT), still)  # figure, then ground
        guesses = np.array([patch_to_patch(each, size, self._region, size) for each in earlier])
        rate = parameters.colour_rate * learns
        self._last, scores, (extent, separation, motions) = next_labels(
            pixels,
            patch_to_frame(region, size),
            self.colours,
            self._last,
            self._earlier(),
            guesses,
            rate,
            self._is_exact,
            self._zones,
            self._cues,
        )
        self._base, self._region = base, region
        self._frames += 1
        self._past = [self._last.pixels, *self._past[: PAST - 1]]
        self._maps = np.concatenate([UNMOVED, self._maps[: PAST - 1] @ motions])
        self._likeness = likeness
        if self._frames <= SETTLING and not self._is_exact:
            self._usual_extent = self._usual_extent + (extent - self._usual_extent) / self._frames
        self._separation += max(0.2, 1 / self._frames) * (separation - self._separation)
        self._move_edges(extent, likeness)
        self._trust = self.change * (1.0 if self._is_exact else self._trusted(base, likeness))
        self._scores = scores
        return MaskScores.of(scores, region)

    def restart(self) -> None:
        """For a target that is found again: what the mask said of its shape is out of date."""
        self._edges = UNIT

    def adopt(self, mask: MaskScores) -> None:
        """Take a better mask's labels."""
        self._last.pixels[..., LABEL] = mask.over(self._region, self._size).clip(-1, 1)

    def cede(self, rivals: list[MaskScores]) -> None:
        """Give up the pixels that these other targets score higher."""
        if self._is_exact:  # a mask from a box is too rough to settle that
            theirs = np.max([each.over(self._region, self._size) for each in rivals], axis=0)
            self._last.pixels[..., LABEL][theirs > self._scores] = -1

    def _earlier(self) -> Earlier:
        """The latest patch against which the centre's figure and ground have moved apart."""
        age = _age_of_parting(self._maps, self._size[0] / 2, self._parameters.apart)
        return Earlier(self._past[age], self._maps[age])

    def _move_edges(self, extent: Array, likeness: float) -> None:
        """Towards the box that lies round this extent as the user's did round the first."""
        # While the target looks as it did at first, the filter's box is right.
        gain = self._parameters.outline_gain
        tether = self._parameters.tether + (0 if self._is_exact else gain * likeness**2)
        self._edges, moved = _followed(self._edges, extent, self._usual_extent, gain, tether)
        self._dissent += gain * likeness**4 * (moved - self._dissent)

    def _trusted(self, base: RotatedBox, likeness: float) -> float:
        """High for a large, clear target that has changed, if the mask agreed while it had not."""
        clarity = Clarity(1.0, math.log(base.side), self._separation, likeness, self._dissent)
        return logistic(weighed(clarity, self._parameters.clarity))


@kernel
def _age_of_parting(maps: Array, centre: float, apart: float) -> int:
    for age in range(1, len(maps)):
        gap = 0.0
        for row in range(2):
            a, b, shift = maps[age, 0, row] - maps[age, 1, row]
            gap += abs((a + b) * centre + shift)
        if gap >= apart:
            return age - 1  # the coming frame adds its own motion
    return len(maps) - 1


@kernel
def _followed(
    edges: Array, extent: Array, usual: Array, gain: float, tether: float
) -> tuple[Array, float]:
    """The new edges, and their mean distance from the filter's."""
    new, moved = np.empty(4), 0.0
    for edge in range(4):
        low, high = edge % 2, edge % 2 + 2
        scale = (extent[high] - extent[low]) / (usual[high] - usual[low])
        place = (extent[high] + extent[low] - scale * (usual[high] + usual[low])) / 2
        place += scale * UNIT[edge]  # in half-sides of the second box
        wanted = (edges[high] + edges[low] + place * (edges[high] - edges[low])) / 2
        offset = (1 - tether) * (edges[edge] - UNIT[edge]) + gain * (wanted - edges[edge])
        offset = min(max(offset, -1.5), 1.5)
        new[edge], moved = UNIT[edge] + offset, moved + abs(offset) / 4
        if edge == high:
            new[high] = max(new[high], new[low] + 0.5)
    return new, moved


def _placed(box: RotatedBox, edges: Array) -> RotatedBox:
    left, top, right, bottom = edges.tolist()
    moved = box.moved((left + right) * box.width / 4, (top + bottom) * box.height / 4)
    return moved.stretched(((right - left) / 2, (bottom - top) / 2))
