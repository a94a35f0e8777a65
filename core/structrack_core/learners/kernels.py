"""Kernels for the structured SVM. Feature vectors are the rows of 2-D arrays."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import kernel
from structrack_core.compute.matmul import PANEL, matmul_into
from structrack_core.compute.simd import exp16, fill16, load16, minimum, store

Scorer = Callable[[Array], Array]
LEVELS = 256


class Kernel(Protocol):
    def matrix(self, first: Array, second: Array) -> Array:
        """k(a, b) for each row a of `first` and b of `second`."""
        ...

    def diagonal(self, vectors: Array) -> Array:
        """k(a, a) for each row."""
        ...

    def scorer(self, support: Array, weights: Array) -> Scorer:
        """The function that gives sum_s weights[s] k(support[s], x) for each row x."""
        ...


class Linear:
    """a . b, on float32."""

    def matrix(self, first: Array, second: Array) -> Array:
        return _dot_products(first, second)

    def diagonal(self, vectors: Array) -> Array:
        return np.asarray(np.einsum("nd,nd->n", vectors, vectors))

    def scorer(self, support: Array, weights: Array) -> Scorer:
        normal = np.einsum("s,sd->d", weights.astype(np.float32), support)
        return lambda vectors: np.einsum("nd,d->n", vectors, normal)


class Gaussian:
    """exp(-gamma |a - b|^2), on float32."""

    def __init__(self, gamma: float) -> None:
        self._gamma = gamma

    def matrix(self, first: Array, second: Array) -> Array:
        rows = np.ascontiguousarray(first)
        return _gaussians(rows, _as_columns(second), self._gamma)[:, : len(second)]

    def diagonal(self, vectors: Array) -> Array:
        return np.ones(len(vectors), np.float32)

    def scorer(self, support: Array, weights: Array) -> Scorer:
        weights = weights.astype(np.float32)
        return lambda vectors: np.einsum("s,sn->n", weights, self.matrix(support, vectors))


class Intersection:
    """scale * sum_d min(a_d, b_d), on uint8."""

    def __init__(self, scale: float) -> None:
        self._scale = scale

    def matrix(self, first: Array, second: Array) -> Array:
        return self._scale * _intersections(_as_bytes(first), _as_bytes(second))

    def diagonal(self, vectors: Array) -> Array:
        return np.asarray(self._scale * vectors.sum(axis=1, dtype=np.int32))

    def scorer(self, support: Array, weights: Array) -> Scorer:
        """The sum splits into one function per dimension, tabulated here at all 256 values."""
        table = _tabulate(_as_bytes(support), self._scale * weights)
        return lambda vectors: _look_up(table, _as_bytes(vectors))


class MeanOf:
    """The mean of several kernels, each on its own span of the feature vector."""

    def __init__(self, parts: Sequence[tuple[Kernel, slice]]) -> None:
        self._parts = parts

    def matrix(self, first: Array, second: Array) -> Array:
        return _mean([part.matrix(first[:, span], second[:, span]) for part, span in self._parts])

    def diagonal(self, vectors: Array) -> Array:
        return _mean([part.diagonal(vectors[:, span]) for part, span in self._parts])

    def scorer(self, support: Array, weights: Array) -> Scorer:
        scorers = [(part.scorer(support[:, span], weights), span) for part, span in self._parts]
        return lambda vectors: _mean([score(vectors[:, span]) for score, span in scorers])


def _mean(values: list[Array]) -> Array:
    return np.asarray(np.mean(values, axis=0))


def _as_bytes(vectors: Array) -> Array:
    return np.ascontiguousarray(vectors, np.uint8)


def _as_columns(vectors: Array) -> Array:
    if len(vectors) < PANEL:
        vectors = np.pad(vectors, ((0, PANEL - len(vectors)), (0, 0)))
    return np.ascontiguousarray(vectors.T)


@kernel
def _gaussians(rows: Array, columns: Array, gamma: float) -> Array:
    """The kernel of each row with each column, from |a - b|^2 = |a|^2 + |b|^2 - 2 a.b."""
    depth, width = columns.shape
    values = np.empty((len(rows), width), np.float32)
    row_squares = np.zeros(len(rows), np.float32)
    for i in range(len(rows)):
        for d in range(depth):
            row_squares[i] += rows[i, d] * rows[i, d]
    panel, products = np.empty((depth, PANEL), np.float32), np.empty((len(rows), PANEL), np.float32)
    for start in range(0, width, PANEL):  # a panel at a time stays in the first-level cache
        left = min(start, width - PANEL)
        low_squares = high_squares = fill16(0)
        for d in range(depth):
            low, high = load16(columns, d * width + left), load16(columns, d * width + left + 16)
            low_squares, high_squares = low_squares + low * low, high_squares + high * high
            store(panel, d * PANEL, low)
            store(panel, d * PANEL + 16, high)
        matmul_into(rows, panel, products)
        for i in range(len(rows)):
            for half, squares in ((0, low_squares), (16, high_squares)):
                twice = fill16(2) * load16(products, i * PANEL + half)
                exponent = fill16(gamma) * (twice - squares - fill16(row_squares[i]))
                store(values, i * width + left + half, exp16(minimum(exponent, fill16(0))))
    return values


@kernel
def _dot_products(first: Array, second: Array) -> Array:
    # Long vectors and few rows: transposing one side for a matrix product would cost more.
    products = np.empty((len(first), len(second)), np.float32)
    for j in range(len(second)):
        for i in range(len(first)):
            total = np.float32(0)
            for d in range(first.shape[1]):
                total += first[i, d] * second[j, d]
            products[i, j] = total
    return products


@kernel
def _intersections(first: Array, second: Array) -> Array:
    sums = np.empty((len(first), len(second)), np.int32)
    for i in range(len(first)):
        for j in range(len(second)):
            a, b = first[i], second[j]
            total = np.int32(0)
            for d in range(len(a)):
                total = np.int32(total + np.int32(min(a[d], b[d])))
            sums[i, j] = total
    return sums


@kernel
def _tabulate(support: Array, weights: Array) -> Array:
    # The slope at a level is the total weight of the support values above it.
    table = np.empty((support.shape[1], LEVELS), np.float32)
    knots = np.zeros(LEVELS)
    for d in range(support.shape[1]):
        highest, slope, value = 0, 0.0, 0.0
        for s in range(len(support)):
            knots[support[s, d]] += weights[s]
            slope += weights[s]
            highest = max(highest, support[s, d])
        for level in range(highest):
            table[d, level] = value
            slope -= knots[level]
            value += slope
        table[d, highest:] = value
        knots[: highest + 1] = 0
    return table


@kernel
def _look_up(table: Array, vectors: Array) -> Array:
    scores = np.zeros(len(vectors), np.float32)
    for start in range(0, len(table), 64):  # the entries in use then stay in the first-level cache
        part = table[start : start + 64]
        for n in range(len(vectors)):
            values = vectors[n, start : start + 64]
            total = np.float32(0)
            for d in range(len(part)):
                total += part[d, values[d]]
            scores[n] += total
    return scores
