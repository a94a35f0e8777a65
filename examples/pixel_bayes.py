"""A new tracker from core parts: FCT's classifier, on an 8x8 thumbnail instead of projections."""

import numpy as np

import structrack
from structrack_core.appearance import AppearanceCheck
from structrack_core.geometry import RotatedBox
from structrack_core.learners.bayes import NaiveBayes
from structrack_core.patches import crop_grey
from structrack_core.sampling import disc

SEARCH, TARGET, BACKGROUND = disc(16, step=2), disc(3), disc(30, step=6, inner=8)


class PixelBayes:
    def init(self, image, box):
        self.box = RotatedBox.from_box(box)
        self.bayes, self.check = NaiveBayes(64, memory=0.9), AppearanceCheck(image, self.box)
        self.learn(image)

    def update(self, image):
        self.box = self.box.moved(*SEARCH[self.bayes.score(self.features(image, SEARCH)).argmax()])
        self.learn(image)
        confidence = self.check.confidence(image, self.box)
        return structrack.Result(self.box, image.shape[1::-1], confidence, confidence > 0.3)

    def learn(self, image):
        self.bayes.learn(self.features(image, [*TARGET, *BACKGROUND]), len(TARGET))

    def features(self, image, offsets):
        patches = [crop_grey(image, self.box.moved(*offset), (8, 8)).ravel() for offset in offsets]
        return np.stack(patches, axis=1, dtype=np.float32)


if __name__ == "__main__":
    structrack.serve(PixelBayes)
