"""The robust Kalman filter of RobStruck (MBestStruck section 3.2)."""

import numpy as np

from structrack_core.arrays import Array
from structrack_core.geometry import overlaps

# State (x1, y1, x2, y2, vx, vy): both corners share one velocity.
_DRIVEN = np.tile(np.eye(2), (2, 1))
TRANSITION = np.block([[np.eye(4), _DRIVEN], [np.zeros((2, 4)), np.eye(2)]])
# The authors' matrix. It is not positive semi-definite, but repairing it freezes the box's size.
PROCESS_NOISE = 13 * np.block([[np.eye(4) / 4, _DRIVEN / 2], [_DRIVEN.T / 2, np.eye(2)]])
MEASUREMENT_NOISE = 13 * np.eye(4)
LONGEST_CORRECTION = {True: 10.0, False: 5.0}  # by whether filter and detector agree
AGREEMENT = 0.5


class RobustKalman:
    """A constant-velocity filter on an upright box, whose corrections have a bounded length."""

    def __init__(self, box: Array, unit: float = 1.0) -> None:
        """`unit` is the length in pixels that the bounds on a correction count in."""
        self._unit = unit
        self.state = np.concatenate([_corners(box), np.zeros(2)])
        self.covariance = 10 * np.eye(6)
        self.agrees = True

    @property
    def box(self) -> Array:
        return _box(self.state)

    def update(self, detection: Array) -> bool:
        """Advance a frame. Returns whether the corrected box and the detection agree."""
        predicted = TRANSITION @ self.state
        covariance = TRANSITION @ self.covariance @ TRANSITION.T + PROCESS_NOISE
        self.gain = covariance[:, :4] @ np.linalg.inv(covariance[:4, :4] + MEASUREMENT_NOISE)
        self.covariance = covariance - self.gain @ covariance[:4]
        correction = self.gain @ (_corners(detection) - predicted[:4])
        length = float(np.linalg.norm(correction)) / self._unit

        def corrected() -> Array:
            bound = LONGEST_CORRECTION[self.agrees]
            return np.asarray(predicted + correction * (bound / max(length, bound)))

        self.agrees = bool(overlaps(_box(corrected()), detection) > AGREEMENT)
        self.state = corrected()  # again, with the bound that this frame's agreement sets
        return self.agrees


def _corners(box: Array) -> Array:
    return np.concatenate([box[:2], box[:2] + box[2:]])


def _box(state: Array) -> Array:
    return np.concatenate([state[:2], np.maximum(state[2:4] - state[:2], 1)])
