"""One target of the Struck family: MBestStruck's algorithm 1, with or without its algorithm 2."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import numpy as np

from structrack.families.loop import Estimate, Internals, Prompt
from structrack.families.padding import Padding
from structrack.families.struck.boxes import LARGEST_SIDE, Candidates, Search
from structrack.families.struck.options import StruckOptions
from structrack.families.struck.scorer import Scorer
from structrack_core.appearance import VISIBLE_ABOVE, AppearanceCheck
from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, overlap, size_of
from structrack_core.motion.kalman import RobustKalman
from structrack_core.patches import working_step

if TYPE_CHECKING:
    from structrack.families.struck.mbest import DeepChooser

SMALLEST_SIDE = 8  # patch px; thinner targets are padded to this
ON_TARGET = 0.5  # a box that overlaps the user's correction less than this was a mistake


class StruckTarget:
    def __init__(
        self,
        options: StruckOptions,
        scorer: Scorer,
        chooser: "DeepChooser | None",
        image: Image,
        prompt: Prompt,
    ) -> None:
        self._options, self._scorer, self._chooser = options, scorer, chooser
        self._frame_size = size_of(image)
        self._frames = 1
        target = prompt.box.upright()
        step = working_step(target, LARGEST_SIDE)
        self._smallest = SMALLEST_SIDE * step
        self._padding = Padding(target, self._smallest)
        self._box = np.array(self._padding.box.bounds())
        self._search = Search(self._box, step, self._frame_size, options.search)
        self._filter = RobustKalman(self._box, step)  # agrees until it is updated
        self._appearance = AppearanceCheck(image, self._padding.box)
        self._learn(image, given=True)

    @classmethod
    def start(
        cls,
        options: StruckOptions,
        new_chooser: "Callable[[], DeepChooser] | None",
        image: Image,
        prompt: Prompt,
    ) -> Self:
        return cls(options, Scorer(options), new_chooser() if new_chooser else None, image, prompt)

    def corrected(self, image: Image, prompt: Prompt) -> Self:
        """The SVMs go on; after a mistake, with only the frames that the user marked."""
        if overlap(self._padding.removed(RotatedBox.from_box(self._box)), prompt.box) < ON_TARGET:
            self._scorer.learner.keep_only_given()
            if self._chooser:
                self._chooser.learner.keep_only_given()
        return type(self)(self._options, self._scorer, self._chooser, image, prompt)

    def step(self, image: Image) -> Estimate:
        self._frames += 1
        searches = [self._search.around(self._box)]
        if not self._filter.agrees:
            expected = RotatedBox.from_box(self._filter.box).kept_in(self._frame_size)
            centre = np.array(expected.at_least(self._smallest).bounds())
            searches.append(self._search.recovery(centre))
        self._box = self._best(image, [self._search.in_image(image, boxes) for boxes in searches])

        if self._options.kalman:
            self._filter.update(self._box)
        if self._filter.agrees and self._frames % self._options.learn_every == 0:
            self._learn(image, given=False)

        box = RotatedBox.from_box(self._box)
        confidence = self._appearance.confidence(image, box)
        return Estimate(self._padding.removed(box), confidence, confidence > VISIBLE_ABOVE)

    def internals(self) -> Internals:
        shortlist = self._chooser.shortlist if self._chooser else ()
        return Internals(
            self._scorer.superpixel_outlines(),
            [RotatedBox.from_box(box).corners() for box in shortlist],
            RotatedBox.from_box(self._filter.box).corners() if self._options.kalman else None,
        )

    def _best(self, image: Image, searches: list[Candidates]) -> Array:
        with_priors = self._filter.agrees
        scores, unit = self._scorer.scores(searches, with_priors)
        if self._chooser is None:
            return np.asarray(np.vstack([each.boxes for each in searches])[scores.argmax()])

        def rescore(boxes: Array) -> Array:
            return self._scorer.scores([self._search.in_image(image, boxes)], with_priors, unit)[0]

        return self._chooser.choose(image, searches, scores, self._search, rescore)

    def _learn(self, image: Image, given: bool) -> None:
        boxes, losses = self._search.training(self._box)
        training = self._search.in_image(image, boxes)
        self._scorer.learn(training, losses, given)
        if self._chooser:
            self._chooser.learn(image, training, losses, given)
