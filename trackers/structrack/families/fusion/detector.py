"""Finds the target's centre near a box: the correlation filter, helped by the colour model."""

from typing import NamedTuple

import cv2
import numpy as np

from structrack.families.fusion.options import FusionOptions
from structrack_core.arrays import Array, Image
from structrack_core.compute.fourier import centred
from structrack_core.features.cells import CELL, cell_maps
from structrack_core.features.layout import Layout
from structrack_core.features.transplant import transplant
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.segmentation import ColourSegmenter
from structrack_core.learners.correlation import FINE, CorrelationFilter
from structrack_core.motion.pose import parabola_top
from structrack_core.patches import crop

CELLS = 32  # a side of the search region
TARGET_CELLS = 8  # a side of the square with the target's area
LONGEST_ASPECT = 3  # a longer target is squashed to this
SUPPORT = 1.5  # the taps' extent over the target's
LABEL_WIDTH = 0.12 * TARGET_CELLS  # narrower labels overfit, and fail more often
PENALTY, EDGE_PENALTY = 1.5, 4  # on each tap, and more with the fourth power of its radius
RATE, STEPS = 0.027, 3  # per frame
FIRST_STEPS = 30
PRIOR_WIDTH = 1.35 * TARGET_CELLS

POSITIONS = centred(FINE * CELLS, 1 / FINE)  # of the response's values, in cells
_NEARNESS = np.exp(-0.5 * (POSITIONS / PRIOR_WIDTH) ** 2).astype(np.float32)
MOTION_PRIOR = np.outer(_NEARNESS, _NEARNESS)


class Peak(NamedTuple):
    box: RotatedBox
    response: float  # the filter's alone


class Detector:
    def __init__(
        self, options: FusionOptions, image: Image, box: RotatedBox, segmenter: ColourSegmenter
    ) -> None:
        self._options, self._segmenter = options, segmenter
        stretch = min(max(box.width / box.height, 1 / LONGEST_ASPECT), LONGEST_ASPECT) ** 0.5
        target = (TARGET_CELLS * stretch, TARGET_CELLS / stretch)
        columns, rows = (2 * round(side * SUPPORT / 2) for side in target)
        self.layout = Layout(target, (columns, rows))
        penalty = PENALTY + EDGE_PENALTY * self.layout.squared_radii() ** 2
        self.filter = CorrelationFilter(CELLS, penalty, LABEL_WIDTH, options.samples)
        maps = cell_maps(self._patch(image, box))
        self.filter.learn(self._out_of_context(maps), 1.0, 1)
        self.filter.learn(maps, 0.4, FIRST_STEPS)
        self._frames = 1

    def learn(self, image: Image, box: RotatedBox) -> None:
        maps = cell_maps(self._patch(image, box))
        rate = max(RATE, 1 / (self._frames + 3))  # the first frames share the weight equally
        self.filter.learn(maps if self._frames % 2 else self._out_of_context(maps), rate, STEPS)
        self._frames += 1

    def find(self, image: Image, box: RotatedBox, prior: bool = True) -> Peak:
        """The best place in the search region round this box; with `prior`, nearer is better."""
        patch = self._patch(image, box)
        response = self.filter.respond(cell_maps(patch))
        target, share = self.layout.target, self._options.colour
        posterior = self._segmenter.colours.posterior(patch, CELL // FINE)
        colour = cv2.blur(posterior, [2 * int(0.9 * side) + 1 for side in target])
        scores = cv2.addWeighted(response, 1 - share, colour, share, 0)
        x, y = cv2.minMaxLoc((scores * MOTION_PRIOR if prior else scores)[1:-1, 1:-1])[3]
        around = scores[y : y + 3, x : x + 3]
        along = float(POSITIONS[x + 1]) + parabola_top(*around[1].tolist()) / FINE
        across = float(POSITIONS[y + 1]) + parabola_top(*around[:, 1].tolist()) / FINE
        place = box.moved(along * box.width / target[0], across * box.height / target[1])
        return Peak(place, float(response[y + 1, x + 1]))

    def search_region(self, box: RotatedBox) -> RotatedBox:
        return self.layout.region(box, CELLS, CELLS)

    def _patch(self, image: Image, box: RotatedBox) -> Image:
        return crop(image, self.search_region(box), (CELLS * CELL, CELLS * CELL))

    def _out_of_context(self, maps: Array) -> Array:
        """Without such samples the filter holds on to what stood behind the target."""
        if not self._options.transplant:
            return maps
        return transplant(maps, self._segmenter.silhouette(self.layout.target, CELLS), CELLS // 3)
