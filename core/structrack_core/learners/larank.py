"""LaRank's steps on the dual of the structured SVM (MBestStruck eq. 1-2), from cached kernels.

A pattern is one frame's training boxes; its label 0 is the true box. A support vector is a
(pattern, label) with a weight beta. Within a pattern the betas sum to 0, that of label 0 is at
most C, and the others are at most 0. The gradient is g = -loss - F.
"""

from typing import NamedTuple, Self

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import inline, kernel

FREE = -1
SMALLEST_GAIN = 1e-5
SMALLEST_BETA = 1e-8
SMALLEST_CURVATURE = 1e-9  # a featureless patch has none


class Dual(NamedTuple):
    """S slots for support vectors and P for patterns of L labels."""

    pattern: Array  # S: the vector's pattern, or FREE
    label: Array  # S
    beta: Array  # S; 0 in free slots
    gradient: Array  # S
    gram: Array  # SxS
    losses: Array  # PxL
    diagonal: Array  # PxL: each box's kernel with itself
    rows: Array  # PxSxL: the kernel of each support vector with a pattern's boxes
    cached: Array  # PxS: whether that row is up to date

    @classmethod
    def empty(cls, budget: int, labels: int) -> Self:
        slots = budget + 2  # a new pattern adds two vectors before any is trimmed
        patterns = slots // 2 + 1
        return cls(
            np.full(slots, FREE),
            np.zeros(slots, np.int64),
            np.zeros(slots),
            np.zeros(slots),
            np.zeros((slots, slots)),
            np.zeros((patterns, labels)),
            np.zeros((patterns, labels)),
            np.zeros((patterns, slots, labels)),
            np.zeros((patterns, slots), np.bool_),
        )


@kernel
def stale_slots(dual: Dual, pattern: int) -> Array:
    """The support vectors whose kernel row for this pattern must be computed."""
    return np.flatnonzero((dual.pattern != FREE) & ~dual.cached[pattern])


@kernel
def pick_pattern(dual: Dual, chance: float) -> int:
    """The pattern at this point, 0 to 1, along those in use; FREE if there is none."""
    positives = np.flatnonzero((dual.pattern != FREE) & (dual.label == 0))
    return int(dual.pattern[positives[int(chance * len(positives))]]) if len(positives) else FREE


@kernel
def add_vector(dual: Dual, pattern: int, label: int) -> int:
    """Give a box a slot, at beta 0. The pattern's kernel rows must be up to date."""
    slot = 0
    while dual.pattern[slot] != FREE:
        slot += 1
    gradient = -dual.losses[pattern, label]
    for other in range(len(dual.beta)):
        dual.gram[slot, other] = dual.gram[other, slot] = dual.rows[pattern, other, label]
        gradient -= dual.beta[other] * dual.rows[pattern, other, label]
    dual.gram[slot, slot] = dual.diagonal[pattern, label]
    dual.pattern[slot], dual.label[slot], dual.gradient[slot] = pattern, label, gradient
    dual.cached[:, slot] = False
    return slot


@kernel
def process(dual: Dual, pattern: int, limit: float) -> None:
    """ProcessNew and ProcessOld: a step against the worst of all the pattern's boxes."""
    gradients = -dual.losses[pattern]
    for slot in range(len(dual.beta)):
        beta, row = dual.beta[slot], dual.rows[pattern, slot]
        for label in range(len(gradients)):
            gradients[label] -= beta * row[label]
    worst = int(gradients.argmin())
    rising, _ = _extremes(dual, pattern, limit)
    falling = _find(dual, pattern, worst)
    _step(dual, rising, add_vector(dual, pattern, worst) if falling == FREE else falling, limit)


@kernel
def optimise(dual: Dual, chances: Array, limit: float) -> None:
    """Optimize: for each chance, a step between two support vectors of a random pattern."""
    for chance in chances:
        pattern = pick_pattern(dual, chance)
        if pattern != FREE:
            rising, falling = _extremes(dual, pattern, limit)
            _step(dual, rising, falling, limit)


@kernel
def trim(dual: Dual, budget: int) -> None:
    """Merge into their positives the negative vectors whose loss changes F least."""
    while (dual.pattern != FREE).sum() > budget:
        positives = np.empty(len(dual.losses), np.int64)
        for slot in range(len(dual.beta)):
            if dual.pattern[slot] != FREE and dual.label[slot] == 0:
                positives[dual.pattern[slot]] = slot
        least, victim = np.inf, 0
        for slot in range(len(dual.beta)):
            if dual.pattern[slot] != FREE and dual.label[slot] != 0:
                change = dual.beta[slot] ** 2 * _distance(dual, slot, positives[dual.pattern[slot]])
                if change < least:
                    least, victim = change, slot
        _transfer(dual, victim, positives[dual.pattern[victim]], -dual.beta[victim])


@inline
def _find(dual: Dual, pattern: int, label: int) -> int:
    for slot in range(len(dual.beta)):
        if dual.pattern[slot] == pattern and dual.label[slot] == label:
            return slot
    return FREE


@inline
def _headroom(dual: Dual, slot: int, limit: float) -> float:
    room: float = (limit if dual.label[slot] == 0 else 0.0) - dual.beta[slot]
    return room


@inline
def _distance(dual: Dual, a: int, b: int) -> float:
    squared: float = dual.gram[a, a] + dual.gram[b, b] - 2 * dual.gram[a, b]
    return squared


@kernel
def _extremes(dual: Dual, pattern: int, limit: float) -> tuple[int, int]:
    """The pattern's vector of highest gradient that can still rise, and that of lowest."""
    rising = falling = FREE
    for slot in range(len(dual.beta)):
        if dual.pattern[slot] == pattern:
            can_rise = _headroom(dual, slot, limit) > 0
            if can_rise and (rising == FREE or dual.gradient[slot] > dual.gradient[rising]):
                rising = slot
            if falling == FREE or dual.gradient[slot] < dual.gradient[falling]:
                falling = slot
    return rising, falling


@kernel
def _step(dual: Dual, rising: int, falling: int, limit: float) -> None:
    """The SMO step: the best amount of weight to move between two vectors of one pattern."""
    gain = dual.gradient[rising] - dual.gradient[falling]
    best = gain / max(_distance(dual, rising, falling), SMALLEST_CURVATURE)
    amount = min(best, _headroom(dual, rising, limit)) if gain >= SMALLEST_GAIN else 0.0
    _transfer(dual, rising, falling, amount)


@kernel
def _transfer(dual: Dual, rising: int, falling: int, amount: float) -> None:
    pattern = dual.pattern[rising]
    dual.beta[rising] += amount
    dual.beta[falling] -= amount
    for slot in range(len(dual.beta)):
        dual.gradient[slot] -= amount * (dual.gram[rising, slot] - dual.gram[falling, slot])

    # Drop spent negatives, and the positive with the last of them.
    negatives = 0
    for slot in range(len(dual.beta)):
        if dual.pattern[slot] == pattern and dual.label[slot] != 0:
            if dual.beta[slot] > -SMALLEST_BETA:
                dual.pattern[slot], dual.beta[slot] = FREE, 0.0
            else:
                negatives += 1
    if negatives == 0:
        slot = _find(dual, pattern, 0)
        dual.pattern[slot], dual.beta[slot] = FREE, 0.0
