"""Finds the target near a box: the correlation filter, helped by the colour model."""

from typing import NamedTuple

import numpy as np

from structrack.families.fusion.parameters import Parameters
from structrack_core.arrays import Array
from structrack_core.compute.fourier import centred
from structrack_core.compute.jit import kernel, subkernel
from structrack_core.features.cells import CELL, cell_maps
from structrack_core.features.layout import Layout
from structrack_core.features.tones import TONES
from structrack_core.features.transplant import transplant
from structrack_core.features.views import maps_of
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.pixels import Pixels
from structrack_core.imaging.resampling import resample
from structrack_core.learners import correlation
from structrack_core.learners.colour import ColourModel, colour_posterior
from structrack_core.learners.correlation import FINE, CorrelationFilter
from structrack_core.motion.pose import parabola_top
from structrack_core.patches import patch_to_frame

CELLS = 32  # a side of the search region
TARGET_CELLS = 8  # a side of the square with the target's area
LONGEST_ASPECT = 3  # a longer target is squashed to this
SUPPORT = 1.5  # the taps' extent over the target's
STEPS, FIRST_STEPS = 3, 30  # of the solver
PATCH = (CELLS * CELL, CELLS * CELL)
POSITIONS = centred(FINE * CELLS, 1 / FINE)  # of the response's values, in cells
CLOSE = (np.abs(POSITIONS) < 0.2 * TARGET_CELLS).astype(np.float32)


class Peak(NamedTuple):
    box: RotatedBox
    sharpness: float  # the filter's response there, in standard deviations of its map


def layout_for(box: RotatedBox) -> Layout:
    stretch = min(max(box.width / box.height, 1 / LONGEST_ASPECT), LONGEST_ASPECT) ** 0.5
    target = (TARGET_CELLS * stretch, TARGET_CELLS / stretch)
    columns, rows = (2 * round(side * SUPPORT / 2) for side in target)
    return Layout(target, (columns, rows))


class Detector:
    def __init__(self, parameters: Parameters, layout: Layout) -> None:
        self._parameters, self._layout = parameters, layout
        self._given: list[tuple[Array, Array]] = []  # maps and silhouettes: the first, the latest
        nearness = np.exp(-0.5 * (POSITIONS / (parameters.nearness * TARGET_CELLS)) ** 2)
        self._nearness = nearness.astype(np.float32)
        self._reach = tuple(int(0.45 * FINE * side) for side in layout.target)
        self.forget()

    def forget(self) -> None:
        """Keep only the user's frames."""
        parameters = self._parameters
        penalty = 1 + parameters.edge_penalty * self._layout.squared_radii() ** 2
        label_width = parameters.label_width * TARGET_CELLS
        self.filter = CorrelationFilter.empty(CELLS, penalty, label_width, parameters.samples)
        self._lessons = 0
        for maps, silhouette in self._given:
            self._learn_well(maps, silhouette)

    def search_region(self, box: RotatedBox) -> RotatedBox:
        return self._layout.region(box, CELLS, CELLS)

    def find(
        self, pixels: Pixels, box: RotatedBox, colours: ColourModel, share: float
    ) -> list[Peak]:
        """The best place round this box, and any other strong one. `share` is the colour's."""
        return self._peaks(pixels, box, colours, share, self._nearness)

    def score(self, pixels: Pixels, box: RotatedBox, colours: ColourModel) -> Peak:
        """This box as it is, with the best response close to its centre."""
        return self._peaks(pixels, box, colours, 0.0, CLOSE)[0]._replace(box=box)

    def _peaks(
        self, pixels: Pixels, box: RotatedBox, colours: ColourModel, share: float, prior: Array
    ) -> list[Peak]:
        matrix = patch_to_frame(self.search_region(box), PATCH)
        scores, rows = _score(
            pixels, matrix, TONES, self.filter, colours, share, prior, self._reach
        )
        peaks = []
        for column, row, sharpness in rows.tolist():
            x, y = int(column), int(row)
            along = POSITIONS[x] + parabola_top(*scores[y, x - 1 : x + 2].tolist()) / FINE
            across = POSITIONS[y] + parabola_top(*scores[y - 1 : y + 2, x].tolist()) / FINE
            cell = self._layout.region(box, 1, 1)
            place = box.moved(float(along) * cell.width, float(across) * cell.height)
            peaks.append(Peak(place, sharpness))
        return peaks

    def learn_given(self, pixels: Pixels, box: RotatedBox, silhouette: Array) -> None:
        """From the user's box. `silhouette` is the target's shape on the search region's cells."""
        self._given[1:] = [(self._maps(pixels, box), silhouette)]
        self._learn_well(*self._given[-1])

    def _learn_well(self, maps: Array, silhouette: Array) -> None:
        correlation.learn(
            self.filter, self._out_of_context(maps, silhouette), 0.5 if self._lessons else 1.0, 1
        )
        correlation.learn(self.filter, maps, 0.4, FIRST_STEPS)
        self._lessons += 1

    def learn(self, pixels: Pixels, box: RotatedBox, silhouette: Array, weight: float) -> None:
        maps = self._maps(pixels, box)
        # The first lessons share the weight equally.
        rate = max(self._parameters.filter_rate, 1 / (self._lessons + 3))
        sample = maps if self._lessons % 3 == 1 else self._out_of_context(maps, silhouette)
        correlation.learn(self.filter, sample, weight * rate, STEPS)
        self._lessons += 1

    def _maps(self, pixels: Pixels, box: RotatedBox) -> Array:
        return np.asarray(maps_of(pixels, [self.search_region(box)], (CELLS, CELLS))[0])

    def _out_of_context(self, maps: Array, silhouette: Array) -> Array:
        """Without such samples the filter holds on to what stood behind the target."""
        return transplant(maps, silhouette, CELLS // 3) if self._parameters.transplant else maps


@kernel
def _score(
    pixels: Pixels,
    matrix: Array,
    tones: Array,
    model: CorrelationFilter,
    colours: ColourModel,
    share: float,
    nearness: Array,
    reach: tuple[int, ...],
) -> tuple[Array, Array]:
    """The map of scores; and the column, row and sharpness of its one or two best peaks."""
    patch = resample(pixels, matrix, PATCH)
    response = correlation.respond(model, cell_maps(patch, tones))
    posterior = colour_posterior(colours, patch, CELL // FINE)
    colour = _box_means(posterior, reach[0], reach[1])
    side, kept = len(response), np.float32(1 - share)
    scores, weighted = np.empty((2, side, side), np.float32)
    squares = np.float32(0)
    for y in range(side):
        for x in range(side):
            squares += response[y, x] ** 2
            scores[y, x] = kept * response[y, x] + np.float32(share) * colour[y, x]
            weighted[y, x] = scores[y, x] * nearness[y] * nearness[x]
    spread = np.sqrt(squares / side**2) + 0.01  # the map's mean is 0

    rows, best, (across, down) = np.empty((2, 3)), 0.0, reach
    for count in range(2):
        x, y = _highest(weighted)
        beside = max(scores[y, x - 1], scores[y, x + 1], scores[y - 1, x], scores[y + 1, x])
        if count and (response[y, x] < best / 2 or scores[y, x] < beside):
            return scores, rows[:1]
        best = response[y, x]
        rows[count, 0], rows[count, 1], rows[count, 2] = x, y, best / spread
        weighted[max(y - down, 0) : y + down + 1, max(x - across, 0) : x + across + 1] = -1
    return scores, rows


@subkernel
def _highest(scores: Array) -> tuple[int, int]:
    """Column and row, leaving out the rim."""
    most, place = scores[1, 1], (1, 1)
    for y in range(1, len(scores) - 1):
        for x in range(1, len(scores) - 1):
            if scores[y, x] > most:
                most, place = scores[y, x], (x, y)
    return place


@subkernel
def _box_means(values: Array, across: int, down: int) -> Array:
    """Over the part of a window round each value that lies in the square array."""
    side = len(values)
    sums = np.zeros((side + 1, side), np.float32)
    for y in range(side):
        for x in range(side):
            sums[y + 1, x] = sums[y, x] + values[y, x]
    means, running = np.empty_like(values), np.zeros(side + 1, np.float32)
    for y in range(side):
        top, bottom = max(y - down, 0), min(y + down + 1, side)
        for x in range(side):
            running[x + 1] = running[x] + (sums[bottom, x] - sums[top, x])
        for x in range(side):
            left, right = max(x - across, 0), min(x + across + 1, side)
            count = np.float32((right - left) * (bottom - top))
            means[y, x] = (running[right] - running[left]) / count
    return means
