"""Where the target should be in the next frame, from its own motion and the camera's."""

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, size_of
from structrack_core.patches import crop

THUMBNAIL = (64, 64)
WINDOW = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)
CLEAR_PEAK = 0.2  # of the phase correlation; below it the frames share too little
# Of x, y and angle: how fast the velocity follows a change, and how much of it is trusted.
SMOOTHING, MOMENTUM = np.array([0.5, 0.5, 0.3]), np.array([0.6, 0.6, 0.5])


class CameraShake:
    """The sudden part of the whole picture's motion. A steady pan is in the target's velocity."""

    def __init__(self, image: Image) -> None:
        self._frame = RotatedBox.from_box((0, 0, *size_of(image)))
        self._previous = self._thumbnail(image)
        self._pan = np.zeros(2)

    def measure(self, image: Image) -> Array:
        """(x, y) in frame pixels, since the previous call."""
        current = self._thumbnail(image)
        shift, peak = cv2.phaseCorrelate(self._previous, current)
        self._previous = current
        motion = np.multiply(shift, self._frame[2:4]) / THUMBNAIL if peak > CLEAR_PEAK else 0
        shake = motion - self._pan
        self._pan += SMOOTHING[:2] * shake
        return np.asarray(shake)

    def _thumbnail(self, image: Image) -> Array:
        return np.asarray(crop(image, self._frame, THUMBNAIL)[..., 1] * WINDOW)


class Momentum:
    """A damped constant velocity of a box's centre and angle."""

    def __init__(self) -> None:
        self._velocity = np.zeros(3)

    def predict(self, box: RotatedBox, shake: Array) -> RotatedBox:
        x, y, angle = (MOMENTUM * self._velocity).tolist()
        x, y = box.cx + x + float(shake[0]), box.cy + y + float(shake[1])
        return RotatedBox(x, y, box.width, box.height, box.angle + angle)

    def observe(self, before: RotatedBox, after: RotatedBox) -> None:
        moved = np.array([after.cx - before.cx, after.cy - before.cy, after.angle - before.angle])
        self._velocity += SMOOTHING * (moved - self._velocity)
