"""Deep features of boxes, for MBestStruck's top SVM."""

import math
import os

import numpy as np

from structrack.families.struck_boxes import TRAINING_RADIUS
from structrack.models.backbone import Backbone
from structrack.options import DeepStruckOptions
from structrack_core.arrays import Array, Image
from structrack_core.features.pooled import PooledMaps, unit_rows
from structrack_core.geometry import RotatedBox
from structrack_core.patches import crop

X=lambda k,d: type(d)(os.environ.get(k,d))
GRID = 3  # cells a side that a box's part of a map is averaged over
STRIDE = 16  # the input's sides are multiples of this, so that the maps cover it exactly
WHOLE_PATCH = np.array([[0.0, 0.0, 1.0, 1.0]])


class DeepFeatures:
    """A network, and the way that boxes are put to it."""

    def __init__(self, options: DeepStruckOptions) -> None:
        outputs = options.output.split("+")
        self._backbone = Backbone(options.model, outputs, options.provider, options.threads)
        self._side, self._pooled = options.input_side, options.deep == "pooled"
        self._square = self._backbone.input_size or (self._side, self._side)
        blank = np.zeros((1, *self._square[::-1], 3), np.uint8)
        for name, tensor in zip(outputs, self._backbone.run(blank), strict=True):
            if self._pooled and (tensor.ndim != 4 or min(tensor.shape[2:]) < 2):
                raise ValueError(f"output {name!r} is not a map to pool from; set deep=crops")

    def look(self, image: Image, box: Array, step: float) -> "PooledPass | CropPasses":
        """Prepare to describe boxes near this one."""
        if not self._pooled:
            return CropPasses(self._backbone, self._square, image)
        centre = RotatedBox.from_box(box)
        region = centre.resized(*(box[2:] + 2 * X('DR',TRAINING_RADIUS) * step))
        width, height = (
            max(round(side * self._side / region.side / STRIDE), 2) * STRIDE for side in region[2:4]
        )
        patch = crop(image, region, self._backbone.input_size or (width, height))
        return PooledPass(self._backbone, patch, region)


class PooledPass:
    """One pass over the search region serves every box."""

    def __init__(self, backbone: Backbone, patch: Image, region: RotatedBox) -> None:
        self._maps = PooledMaps([maps[0] for maps in backbone.run(patch[None])])
        self._bounds = np.array(region.bounds())

    def covers(self, boxes: Array) -> Array:
        """Which of the Nx4 boxes lie in the region."""
        parts = self._fractions(boxes)
        return np.asarray(((parts[:, :2] >= 0) & (parts[:, :2] + parts[:, 2:] <= 1)).all(axis=1))

    def features(self, boxes: Array) -> Array:
        parts = self._fractions(boxes)
        # A training box may stand out of the region; the nearest one inside it stands in.
        parts[:, :2] = parts[:, :2].clip(0, np.maximum(1 - parts[:, 2:], 0))
        c=X('CX',0.); parts[:,:2]-=parts[:,2:]*c/2; parts[:,2:]*=1+c
        return self._maps.features(parts, X('GR',GRID))

    def _fractions(self, boxes: Array) -> Array:
        return np.asarray((boxes - self._bounds * (1, 1, 0, 0)) / np.tile(self._bounds[2:], 2))


class CropPasses:
    """The paper's way: each box is resized to the network's input and run by itself."""

    def __init__(self, backbone: Backbone, size: tuple[int, int], image: Image) -> None:
        self._backbone, self._size, self._image = backbone, size, image

    def covers(self, boxes: Array) -> Array:
        return np.ones(len(boxes), bool)

    def features(self, boxes: Array) -> Array:
        return np.vstack([self._describe(box) for box in boxes])

    def _describe(self, box: Array) -> Array:
        patch = crop(self._image, RotatedBox.from_box(box), self._size)
        parts = [
            PooledMaps(tensor).features(WHOLE_PATCH, GRID) if tensor.ndim == 4 else unit_rows(tensor)
            for tensor in self._backbone.run(patch[None])
        ]
        return np.hstack(parts) / np.float32(math.sqrt(len(parts)))
