"""Small float32 matrix products inside kernels, on the calling thread.

BLAS would bring a thread pool that is set for the whole process, and a call overhead that the
many small products of a frame cannot pay.
"""

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import subkernel
from structrack_core.compute.simd import fill16, load16, store

PANEL = 32  # columns kept in registers; the right-hand matrix needs at least as many


@subkernel
def matmul_into(first: Array, second: Array, products: Array) -> None:
    """products = first @ second; all are C-contiguous."""
    count, (depth, width) = len(first), second.shape
    for start in range(0, width, PANEL):
        left = min(start, width - PANEL)  # the last panel, like the last rows, overlaps
        for i in range(0, count, 4):
            j, k, m = min(i + 1, count - 1), min(i + 2, count - 1), min(i + 3, count - 1)
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = fill16(0)
            for d in range(depth):
                low, high = load16(second, d * width + left), load16(second, d * width + left + 16)
                a, b = fill16(first[i, d]), fill16(first[j, d])
                a0, a1, b0, b1 = a0 + a * low, a1 + a * high, b0 + b * low, b1 + b * high
                a, b = fill16(first[k, d]), fill16(first[m, d])
                c0, c1, d0, d1 = c0 + a * low, c1 + a * high, d0 + b * low, d1 + b * high
            for row, low, high in ((i, a0, a1), (j, b0, b1), (k, c0, c1), (m, d0, d1)):
                store(products, row * width + left, low)
                store(products, row * width + left + 16, high)


@subkernel
def matmul(first: Array, second: Array) -> Array:
    products = np.empty((len(first), second.shape[1]), np.float32)
    matmul_into(first, second, products)
    return products
