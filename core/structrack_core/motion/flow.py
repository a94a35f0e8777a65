"""Optical flow between two small patches, by inverse search (Kroeger et al. 2016).

Windows of 8x8 pixels, 4 apart, each take the best of their neighbours' flows and refine it by
Lucas-Kanade steps, from coarse to fine.
"""

from typing import Any

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import inline, subkernel
from structrack_core.compute.simd import fill8, load8, total

WINDOW, STRIDE, LEVELS = 8, 4, 3
STEPS = 3
FLAT = 64.0  # squared grey levels, added to a window's gradients so that a flat one stays put


@subkernel
def pyramid(grey: Array) -> Array:
    """LEVELS halvings of an HxW float32 patch, each in the top left corner of its plane."""
    height, width = grey.shape
    levels = np.zeros((LEVELS, height + 1, width + 1), np.float32)  # a rim for interpolation
    for y in range(height):
        for x in range(width):
            levels[0, y, x] = grey[y, x]
    for level in range(1, LEVELS):
        fine, coarse = levels[level - 1], levels[level]
        for y in range(height >> level):
            upper, lower = fine[2 * y], fine[2 * y + 1]
            for x in range(width >> level):
                four = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
                coarse[y, x] = four * np.float32(0.25)
    return levels


@subkernel
def window_flow(source: Array, other: Array, guesses: Array) -> Array:
    """Where each window of one pyramid lies in another, given Kx2x3 affine guesses at that.

    Returns rows x columns x (dx, dy, weight). The weight is 0 to 1, and falls where the window has
    too little texture for its mismatch, or leaves the patch.
    """
    flow = np.zeros((1, 1, 3), np.float32)
    for level in range(LEVELS - 1, -1, -1):
        flow = _level_flow(source[level], other[level], level, flow, guesses)
    return flow


@subkernel
def _level_flow(source: Array, other: Array, level: int, coarse: Array, guesses: Array) -> Array:
    height, width = (source.shape[0] - 1) >> level, (source.shape[1] - 1) >> level
    rows, columns = (height - WINDOW) // STRIDE + 1, (width - WINDOW) // STRIDE + 1
    across, down = np.zeros_like(source), np.zeros_like(source)
    for y in range(height):
        above, here, below = source[max(y - 1, 0)], source[y], source[min(y + 1, height - 1)]
        for x in range(width):
            down[y, x] = (below[x] - above[x]) * np.float32(0.5)
        for x in range(width - 2):
            across[y, x + 1] = (here[x + 2] - here[x]) * np.float32(0.5)

    flow = np.zeros((rows, columns, 3), np.float32)
    images, limits, scale = (
        (source, other, across, down),
        (width - WINDOW, height - WINDOW),
        1 << level,
    )
    tries = np.empty((len(guesses) + 3, 2), np.float32)
    for row in range(rows):
        for column in range(columns):
            x, y = column * STRIDE, row * STRIDE
            parent = coarse[min(row // 2, len(coarse) - 1), min(column // 2, coarse.shape[1] - 1)]
            left, upper = flow[row, max(column - 1, 0)], flow[max(row - 1, 0), column]
            u, v = (x + WINDOW / 2) * scale - 0.5, (y + WINDOW / 2) * scale - 0.5
            for axis in range(2):
                for k in range(len(guesses)):
                    guess = guesses[k, axis]
                    moved = guess[0] * u + guess[1] * v + guess[2] - (v if axis else u)
                    tries[k, axis] = moved / scale
                tries[-3, axis], tries[-2, axis] = 2 * parent[axis], left[axis]
                tries[-1, axis] = upper[axis]
            dx, dy, weight = _search(images, x, y, tries, limits)
            flow[row, column, 0], flow[row, column, 1], flow[row, column, 2] = dx, dy, weight
    return flow


@inline
def _search(
    images: Any, x: int, y: int, tries: Array, limits: tuple[int, int]
) -> tuple[float, float, float]:
    source, _, across, down = images
    sum_x = sum_y = sum_xx = sum_xy = sum_yy = fill8(0)
    for row in range(WINDOW):
        at = (y + row) * source.shape[1] + x
        gx, gy = load8(across, at), load8(down, at)
        sum_x, sum_y = sum_x + gx, sum_y + gy
        sum_xx, sum_xy, sum_yy = sum_xx + gx * gx, sum_xy + gx * gy, sum_yy + gy * gy
    mean_x, mean_y = total(sum_x) / WINDOW**2, total(sum_y) / WINDOW**2
    xx = total(sum_xx) - WINDOW**2 * mean_x * mean_x + FLAT
    yy = total(sum_yy) - WINDOW**2 * mean_y * mean_y + FLAT
    xy = total(sum_xy) - WINDOW**2 * mean_x * mean_y
    determinant = xx * yy - xy * xy

    least, dx, dy, pull_x, pull_y, count = np.inf, 0.0, 0.0, 0.0, 0.0, len(tries)
    for attempt in range(count + STEPS):
        if attempt < count:
            u, v = float(tries[attempt, 0]), float(tries[attempt, 1])
            if attempt and abs(u - dx) + abs(v - dy) < 0.5:
                continue
        else:
            u = dx - (yy * pull_x - xy * pull_y) / determinant
            v = dy - (xx * pull_y - xy * pull_x) / determinant
        to_x, to_y = min(max(x + u, 0.0), limits[0]), min(max(y + v, 0.0), limits[1])
        cost, gap, along_x, along_y = _mismatch(images, x, y, to_x, to_y)
        if cost < least:
            least, dx, dy = cost, to_x - x, to_y - y
            pull_x, pull_y = along_x - gap * mean_x, along_y - gap * mean_y
        elif attempt >= count:
            break
    texture = determinant / (xx + yy)  # about the lesser eigenvalue
    inside = 0 < x + dx < limits[0] and 0 < y + dy < limits[1]
    return dx, dy, inside * texture / (texture + least + 4 * FLAT)


@inline
def _mismatch(images: Any, x: int, y: int, to_x: float, to_y: float) -> tuple[Any, Any, Any, Any]:
    """Sums over two windows' differences: of their variance, of them, and with each gradient."""
    source, other, across, down = images
    step, left, top = source.shape[1], int(to_x), int(to_y)
    right_share, lower_share = fill8(to_x - left), fill8(to_y - top)
    at, to = y * step + x, top * step + left
    upper = load8(other, to) + right_share * (load8(other, to + 1) - load8(other, to))
    gaps = squares = along_x = along_y = fill8(0)
    for _ in range(WINDOW):
        to += step
        lower = load8(other, to) + right_share * (load8(other, to + 1) - load8(other, to))
        gap = upper + lower_share * (lower - upper) - load8(source, at)
        gaps, squares = gaps + gap, squares + gap * gap
        along_x, along_y = along_x + gap * load8(across, at), along_y + gap * load8(down, at)
        upper, at = lower, at + step
    return (
        total(squares) - total(gaps) ** 2 / WINDOW**2,
        total(gaps),
        total(along_x),
        total(along_y),
    )


@subkernel
def fit_affine(flow: Array, shares: Array, guess: Array, stiffness: float) -> Array:
    """The 2x3 map that most windows follow, each counting by its share.

    `stiffness` is the variance, in px squared, of the places of imagined windows that keep the
    guess's linear part.
    """
    rows, columns = shares.shape
    # Start from the guess, shifted as the window that most others agree with.
    count = rows * columns
    px, py, ex, ey, weights = np.empty((5, count), np.float32)
    for i in range(count):
        row, column = i // columns, i % columns
        px[i], py[i] = column * STRIDE + (WINDOW - 1) / 2, row * STRIDE + (WINDOW - 1) / 2
        ex[i] = (
            px[i] + flow[row, column, 0] - guess[0, 0] * px[i] - guess[0, 1] * py[i] - guess[0, 2]
        )
        ey[i] = (
            py[i] + flow[row, column, 1] - guess[1, 0] * px[i] - guess[1, 1] * py[i] - guess[1, 2]
        )
        weights[i] = shares[row, column] * flow[row, column, 2]
    change, most, one = np.zeros((2, 3), np.float32), np.float32(0), np.float32(1)
    for i in range(count):
        if weights[i] > 0.02:
            votes = np.float32(0)
            for j in range(count):
                votes += weights[j] / (one + (ex[j] - ex[i]) ** 2 + (ey[j] - ey[i]) ** 2)
            if votes > most:
                most, change[0, 2], change[1, 2] = votes, ex[i], ey[i]
    for scale in (np.float32(0.25), np.float32(0.5), one, np.float32(2), np.float32(2)):
        (a, b, c), (d, e, f) = change[0], change[1]
        mass = np.float32(1e-6)
        sx = sy = sxx = sxy = syy = su = sv = sxu = syu = sxv = syv = np.float32(0)
        for i in range(count):
            x, y, u, v = px[i], py[i], ex[i], ey[i]
            miss = (u - a * x - b * y - c) ** 2 + (v - d * x - e * y - f) ** 2
            w = weights[i] / (one + scale * miss) ** 2
            mass, sx, sy, su, sv = mass + w, sx + w * x, sy + w * y, su + w * u, sv + w * v
            sxx, sxy, syy = sxx + w * x * x, sxy + w * x * y, syy + w * y * y
            sxu, syu, sxv, syv = sxu + w * x * u, syu + w * y * u, sxv + w * x * v, syv + w * y * v
        mx, my = sx / mass, sy / mass
        xx, xy, yy = sxx - sx * mx + stiffness, sxy - sx * my, syy - sy * my + stiffness
        for axis, (s, sxs, sys) in enumerate(((su, sxu, syu), (sv, sxv, syv))):
            along, over = sxs - s * mx, sys - s * my
            p = (yy * along - xy * over) / (xx * yy - xy * xy)
            q = (xx * over - xy * along) / (xx * yy - xy * xy)
            change[axis, 0], change[axis, 1], change[axis, 2] = p, q, s / mass - p * mx - q * my
    return np.asarray(guess + change)
