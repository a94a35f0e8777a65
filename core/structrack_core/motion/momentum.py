"""Where a box should be in the next frame, from its own motion and the camera's."""

from typing import NamedTuple, Self

from structrack_core.geometry import RotatedBox

Vector = tuple[float, float]


class Momentum(NamedTuple):
    """Running means of motion, per frame."""

    velocity: Vector = (0.0, 0.0)  # px
    pan: Vector = (0.0, 0.0)  # the camera's steady part, which `velocity` already holds
    spin: float = 0.0  # radians

    def predict(self, box: RotatedBox, camera: Vector, trust: float) -> RotatedBox:
        """`trust` is the share of the box's own motion that is expected to go on."""
        x, y = (
            place + trust * speed + shift - pan
            for place, speed, shift, pan in zip(
                box[:2], self.velocity, camera, self.pan, strict=True
            )
        )
        return RotatedBox(x, y, box.width, box.height, box.angle + trust * self.spin)

    def after(self, before: RotatedBox, after: RotatedBox, camera: Vector, rate: float) -> Self:
        def mixed(old: Vector, x: float, y: float) -> Vector:
            return old[0] + rate * (x - old[0]), old[1] + rate * (y - old[1])

        velocity = mixed(self.velocity, after.cx - before.cx, after.cy - before.cy)
        spin = self.spin + rate * ((after.angle - before.angle) / 2 - self.spin)  # angles are noisy
        return type(self)(velocity, mixed(self.pan, *camera), spin)
