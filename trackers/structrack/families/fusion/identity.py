"""Whether a box shows the target or something like it, by DINOv2's description of it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np

from structrack.families.fusion.decision import Candidate, probability
from structrack.families.fusion.parameters import Parameters
from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, shared_area
from structrack_core.imaging.pixels import Pixels
from structrack_core.imaging.resampling import resample
from structrack_core.patches import patch_to_frame

if TYPE_CHECKING:  # `fusion` runs without onnxruntime
    from structrack.models.dino import Describer

CONTEXT = 1.3  # the crop over the box
SPREAD = 0.23  # of the crop's side: the bell that weighs its patches, since its rim is background


@dataclass
class Exemplar:
    """A crop of a box. The network runs only once it is asked about, which most never are."""

    describer: "Describer"
    crop: Image

    @cached_property
    def descriptor(self) -> Array:
        """A unit vector for what it shows, in any pose."""
        return _unit(np.tensordot(self._bell, self._tokens))

    @cached_property
    def layout(self) -> Array:
        """A unit vector for where in the box each part lies."""
        return np.ravel(_unit(self._tokens) * np.sqrt(self._bell)[..., None])

    @cached_property
    def _tokens(self) -> Array:
        return self.describer.describe(self.crop)

    @property
    def _bell(self) -> Array:
        line = cv2.getGaussianKernel(len(self._tokens), SPREAD * len(self._tokens), cv2.CV_32F)
        return np.outer(line, line)


class Identity:
    def __init__(self, parameters: Parameters, describer: "Describer") -> None:
        self._parameters, self._describer = parameters, describer
        self._given: list[Exemplar] = []  # from the user's first frame, and the latest
        self._recent: deque[tuple[int, Exemplar]] = deque(maxlen=parameters.exemplars)

    def learn_given(self, pixels: Pixels, box: RotatedBox) -> None:
        self._given[1:] = [self._exemplar(pixels, box)]

    def learn(self, pixels: Pixels, box: RotatedBox, frame: int) -> None:
        if frame % self._parameters.exemplar_spacing == 0:
            self._recent.append((frame, self._exemplar(pixels, box)))

    def forget_since(self, frame: int) -> None:
        while self._recent and self._recent[-1][0] >= frame - self._parameters.suspect_frames:
            self._recent.pop()

    def judge(
        self, pixels: Pixels, candidates: Sequence[Candidate], was_sure: bool
    ) -> list[Candidate]:
        """With the evidence of identity, for those that SAM has looked at.

        That evidence is never in favour, so one that cannot win without it is not described.
        """
        parameters, judged = self._parameters, list(candidates)
        hopes = [probability(each, parameters) for each in candidates]
        layouts: dict[int, float] = {}
        best = 0.0
        for i in sorted(range(len(hopes)), key=lambda i: (i > 0, -hopes[i])):
            is_obvious = i == 0 and was_sure and hopes[i] > parameters.beyond_doubt
            if judged[i].is_segmented and not is_obvious:
                identity = parameters.undescribed
                if hopes[i] > max(best, parameters.faint):
                    exemplar = self._exemplar(pixels, judged[i].box)
                    identity, layouts[i] = self._shortfall(exemplar), self._fit(exemplar)
                judged[i] = judged[i].with_evidence(identity=identity)
            best = max(best, probability(judged[i], parameters))
        for i, layout in layouts.items():  # boxes that touch may be a part and the whole
            box = judged[i].box
            touching = [fit for k, fit in layouts.items() if shared_area(judged[k].box, box) > 0]
            judged[i] = judged[i].with_evidence(layout=layout - max(touching, default=layout))
        return judged

    def fit(self, pixels: Pixels, box: RotatedBox) -> float:
        """A cosine: how nearly the parts lie in this box as they did in the user's."""
        return self._fit(self._exemplar(pixels, box))

    def _fit(self, exemplar: Exemplar) -> float:
        return max(float(exemplar.layout @ each.layout) for each in self._given)

    def _shortfall(self, exemplar: Exemplar) -> float:
        """0 once any stored exemplar is of the same object, so the rest need no describing."""
        same, best = self._parameters.same_identity, -1.0
        for known in (*self._given, *(each for _, each in reversed(self._recent))):
            best = max(best, float(exemplar.descriptor @ known.descriptor))
            if best >= same:
                return 0.0
        return best - same

    def _exemplar(self, pixels: Pixels, box: RotatedBox) -> Exemplar:
        size = self._describer.size
        crop = resample(pixels, patch_to_frame(box.scaled(CONTEXT), size), size)
        return Exemplar(self._describer, crop)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
