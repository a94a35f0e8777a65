"""Fast directional integration: sums over rotated rectangles (SCT section 3.2).

Eq. 3 takes four right triangles off the enclosing box. Eq. 4 cuts each hypotenuse where it
leaves a quadtree block and counts the triangle under each piece as half its rectangle. With H the
integral image, all those rectangle sums telescope clockwise round the outline to

    sum = 1/2 * (total over pieces P -> Q of H(Px, Qy) - H(Qx, Py)),

so a piece costs two look-ups. Pieces end on the pixel lattice.
"""

import math
from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import inline, kernel
from structrack_core.geometry import RotatedBox, shared_area, size_of
from structrack_core.imaging.integrals import box_sum, integral_image

SPLIT_THRESHOLD = 0.05
LEVELS = 6  # the largest block is 2**LEVELS px square
LARGEST_IMAGE = 2**23  # pixels, so that int32 holds their sum
AREA = 2**36  # well above twice any sum of values
LARGEST_COORDINATE = 2**16
SHORTEST_PIECE = 4  # px
FIXED_POINT = 10  # fractional bits of the steps that an edge takes per pixel


class Quadtree(NamedTuple):
    """A grey image prepared for directional integration; both arrays are (H+1)x(W+1)."""

    integral: Array  # int64: of each pixel's value plus AREA, so that one sum holds the area too
    blocks: Array  # uint8: the side, less one, of the block that holds each pixel


class Edge(NamedTuple):
    """One side of a box on the pixel lattice, as steps of at most a pixel in x and in y."""

    columns: Array  # x at each step
    rows: Array  # y at each step, times the integral image's stride
    steps: int
    pace_x: int  # steps per pixel, in fixed point
    pace_y: int
    shortest: int  # steps in a piece


def build_quadtree(grey: Image, threshold: float = SPLIT_THRESHOLD) -> Quadtree:
    """Split blocks while their standard deviation, on intensities of 0 to 1, is over threshold."""
    if grey.ndim != 2 or grey.dtype != np.uint8 or not 0 < grey.size <= LARGEST_IMAGE:
        raise ValueError(f"the image must be HxW uint8 with 1 to {LARGEST_IMAGE} pixels")
    grey = np.ascontiguousarray(grey)
    blocks = _merge_blocks(grey, (255.0 * threshold) ** 2)
    return Quadtree(_with_areas(integral_image(grey)), blocks)


@kernel
def _with_areas(integral: Array) -> Array:
    both = np.empty(integral.shape, np.int64)
    for y in range(integral.shape[0]):
        for x in range(integral.shape[1]):
            both[y, x] = integral[y, x] + x * y * AREA
    return both


@kernel
def _merge_blocks(grey: Image, variance_limit: float) -> Array:
    height, width = grey.shape
    blocks = np.zeros((height + 1, width + 1), np.uint8)
    sums = grey.astype(np.float32)
    squares = sums * sums
    for level in range(1, LEVELS + 1):
        side = 1 << level
        for row in range(height >> level):
            for column in range(width >> level):
                # Means of this level overwrite the level below, which is no longer needed.
                y, x = 2 * row, 2 * column
                mean = (sums[y, x] + sums[y, x + 1] + sums[y + 1, x] + sums[y + 1, x + 1]) / 4
                upper, lower = squares[y], squares[y + 1]
                square = (upper[x] + upper[x + 1] + lower[x] + lower[x + 1]) / 4
                sums[row, column], squares[row, column] = mean, square
                if square - mean * mean <= variance_limit:
                    for line in range(row * side, (row + 1) * side):
                        blocks[line, column * side : (column + 1) * side] = side - 1
    return blocks


@inline
def _nearest(value: float) -> int:
    return math.floor(value + 0.5 + 1e-6)  # ties go one way whatever the rounding error


@kernel
def directional_means(tree: Quadtree, boxes: Array, offsets: Array) -> Array:
    """RxN float32 means of R boxes (cx, cy, w, h, angle), each moved by N int64 offsets (x, y).

    Outlines are pressed into the part of the image that every offset keeps inside, so with the
    single offset (0, 0) a mean is that of the box's part on the image. A box that covers no pixel
    takes the value of the pixel nearest to its centre.
    """
    count, stride, integral = len(offsets), tree.integral.shape[1], tree.integral.ravel()
    dx, dy = offsets[:, 0], offsets[:, 1]
    left, right = -dx.min(), stride - 1 - dx.max()
    top, bottom = -dy.min(), tree.integral.shape[0] - 1 - dy.max()
    shifts = dy * stride + dx
    rooms = np.empty((4, *tree.blocks.shape), np.uint16)  # by heading; filled when first needed
    is_filled = np.zeros(4, np.bool_)

    longest = int(boxes[:, 2:4].max()) + 3 if len(boxes) else 0
    columns, rows = np.empty(longest, np.int64), np.empty(longest, np.int64)
    walkers, sums = np.empty((2, count), np.int64)
    means = np.empty((len(boxes), count), np.float32)
    for index in range(len(boxes)):
        cx, cy, width, height, angle = boxes[index]
        cos, sin = math.cos(angle), math.sin(angle)
        end_x = cx - (width * cos - height * sin) / 2
        end_y = cy - (width * sin + height * cos) / 2
        sums[:] = 0
        for side in range(4):
            length = height if side % 2 else width
            start_x, start_y = end_x, end_y
            end_x, end_y = start_x + length * cos, start_y + length * sin
            steps = max(1, math.ceil(length * max(abs(cos), abs(sin))))
            for step in range(steps + 1):
                along = length * step / steps
                columns[step] = min(max(_nearest(start_x + along * cos), left), right)
                rows[step] = min(max(_nearest(start_y + along * sin), top), bottom) * stride
            pace_x = int((1 << FIXED_POINT) * steps / max(abs(end_x - start_x), 1e-3))
            pace_y = int((1 << FIXED_POINT) * steps / max(abs(end_y - start_y), 1e-3))
            # A triangle one pixel thick is below the lattice's resolution, so it is never cut.
            shortest = max(-(-max(pace_x, pace_y) >> FIXED_POINT), SHORTEST_PIECE)
            if steps <= shortest:
                plus, minus = _corners(columns, rows, 0, steps)
                for n in range(count):
                    sums[n] += integral[np.uint64(plus + shifts[n])]
                    sums[n] -= integral[np.uint64(minus + shifts[n])]
            else:
                heading = 2 * (sin < 0) + (cos < 0)
                if not is_filled[heading]:
                    _fill_rooms(tree.blocks, cos < 0, sin < 0, rooms[heading])
                    is_filled[heading] = True
                edge = Edge(columns, rows, steps, pace_x, pace_y, shortest)
                _walk(integral, rooms[heading].ravel(), edge, shifts, walkers, sums)
            cos, sin = -sin, cos

        column = min(max(math.floor(cx), left), right - 1)
        row = min(max(math.floor(cy), top), bottom - 1)
        for n in range(count):
            area = (sums[n] + AREA // 2) // AREA  # like the sum, doubled
            if area > 0:
                means[index, n] = min(max((sums[n] - area * AREA) / area, 0), 255)
            else:
                x, y = column + dx[n], row + dy[n]
                means[index, n] = box_sum(tree.integral, x, y, x + 1, y + 1) - AREA
    return means


@kernel
def _fill_rooms(blocks: Array, leftwards: bool, upwards: bool, rooms: Array) -> None:
    """Pixels from each lattice point to the end of the block ahead: in x, plus 256 times in y."""
    back_x, back_y = -int(leftwards), -int(upwards)  # moving backwards, that is the pixel before
    for y in range(blocks.shape[0]):
        ahead_y = max(y + back_y, 0)
        for x in range(blocks.shape[1]):
            ahead_x = max(x + back_x, 0)
            mask = blocks[ahead_y, np.uint64(ahead_x)]
            room_x, room_y = (~(ahead_x ^ back_x) & mask) + 1, (~(ahead_y ^ back_y) & mask) + 1
            rooms[y, x] = room_x + 256 * room_y


@inline
def _corners(columns: Array, rows: Array, start: int, end: int) -> tuple[int, int]:
    """Flat indices of (Px, Qy) and (Qx, Py), for the piece between two steps."""
    first, last = np.uint64(start), np.uint64(end)  # unsigned: no test for a negative index
    return rows[last] + columns[first], rows[first] + columns[last]


@inline
def _walk(
    integral: Array, rooms: Array, edge: Edge, shifts: Array, walkers: Array, sums: Array
) -> None:
    """Add the edge's pieces to each offset's sum.

    All offsets take one piece in turn: no branch to mispredict, no load to wait for.
    """
    active = len(shifts)
    for n in range(active):
        walkers[n] = n << 32  # and below that, the steps taken
    while active:
        unfinished = 0
        for slot in range(active):
            walker = walkers[slot]
            lane, taken = np.uint64(walker >> 32), walker & 0xFFFFFFFF
            room = rooms[np.uint64(edge.rows[taken] + edge.columns[taken] + shifts[lane])]
            jump = min((room & 255) * edge.pace_x, (room >> 8) * edge.pace_y) >> FIXED_POINT
            reached = min(taken + max(jump, edge.shortest), edge.steps)
            plus, minus = _corners(edge.columns, edge.rows, taken, reached)
            piece = integral[np.uint64(plus + shifts[lane])]
            sums[lane] += piece - integral[np.uint64(minus + shifts[lane])]
            walkers[np.uint64(unfinished)] = walker - taken + reached
            unfinished += reached < edge.steps
        active = unfinished


def rotated_means(grey: Image, boxes: Array, threshold: float = SPLIT_THRESHOLD) -> Array:
    """Mean of an HxW uint8 image over the part of each Nx5 box (cx, cy, w, h, angle) on it."""
    boxes = np.ascontiguousarray(boxes, np.float64).reshape(-1, 5)
    if not (np.abs(boxes) <= LARGEST_COORDINATE).all() or (boxes[:, 2:4] < 0).any():
        raise ValueError(f"boxes need sides of 0 or more and numbers up to {LARGEST_COORDINATE}")
    tree = build_quadtree(grey, threshold)
    return directional_means(tree, boxes, np.zeros((1, 2), np.int64))[:, 0]


def rotated_sums(grey: Image, boxes: Array, threshold: float = SPLIT_THRESHOLD) -> Array:
    """Integral of the image over each box, as `rotated_means` takes them; outside counts as 0."""
    means = rotated_means(grey, boxes, threshold)
    frame = RotatedBox.from_box((0, 0, *size_of(grey)))
    areas = [shared_area(RotatedBox(*box), frame) for box in np.reshape(boxes, (-1, 5))]
    return np.asarray(means * np.array(areas))
