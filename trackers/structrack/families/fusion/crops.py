"""Cuts the crops that SAM looks at, and encodes them: once for targets that stand together."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, Size
from structrack_core.imaging.pixels import Pixels
from structrack_core.imaging.resampling import resample
from structrack_core.patches import patch_to_frame

if TYPE_CHECKING:  # `fusion` runs without onnxruntime
    from structrack.models.sam.network import Encoding, Network

BLOCK, FEWEST, MOST = 32, 4, 16  # px of which a crop's sides are multiples; blocks in a side
COARSER = 1.15  # the detail that a target gives up to share a crop; at 1.4 look-alikes swap

Networks = Callable[[Size], "Network"]


class Request(NamedTuple):
    region: RotatedBox  # upright, and inside the frame
    side: int  # px of the crop, if it is cut for this target alone


class Crop(NamedTuple):
    region: RotatedBox
    patch: Image
    network: "Network"  # of the patch's size
    encoding: "Encoding"


class Plan(NamedTuple):
    """One run of the encoder."""

    members: tuple[int, ...]  # among the requests
    region: RotatedBox
    size: Size


def inside_frame(box: RotatedBox, span: Array, frame_size: Size) -> RotatedBox:
    """An upright region round a box, moved and cut to fit: the network knows nothing of padding."""
    span = np.minimum(span, frame_size)
    centre = np.clip(box[:2], span / 2, frame_size - span / 2)
    return RotatedBox(*centre.tolist(), *span.tolist())


def encode_crops(networks: Networks, pixels: Pixels, requests: Sequence[Request]) -> list[Crop]:
    crops = {}
    for members, region, size in plan_crops(requests):
        patch, network = resample(pixels, patch_to_frame(region, size), size), networks(size)
        whole = Crop(region, patch, network, network.encode(patch))
        for i in members:
            crops[i] = _window(networks, whole, requests[i].region) if members[1:] else whole
    return [crops[i] for i in range(len(requests))]


def plan_crops(requests: Sequence[Request]) -> list[Plan]:
    """Joins the two plans that save most pixels, for as long as any do."""
    plans = [Plan((i,), region, (side, side)) for i, (region, side) in enumerate(requests)]
    joint: dict[tuple[int, ...], Plan] = {}

    def saving(pair: tuple[Plan, Plan]) -> float:
        members = pair[0].members + pair[1].members
        if members not in joint:
            joint[members] = _joined(members, requests)
        size = joint[members].size
        return (
            sum(math.prod(p.size) for p in pair) - math.prod(size)
            if max(size) <= MOST * BLOCK
            else 0
        )

    while len(plans) > 1 and saving(pair := max(itertools.combinations(plans, 2), key=saving)) > 0:
        plans = [plan for plan in plans if plan not in pair]
        plans.append(joint[pair[0].members + pair[1].members])
    return plans


def _joined(members: tuple[int, ...], requests: Sequence[Request]) -> Plan:
    corners = np.vstack([requests[i].region.corners() for i in members])
    low, span = corners.min(axis=0), np.ptp(corners, axis=0)
    step = COARSER * min(requests[i].region.side / requests[i].side for i in members)
    columns, rows = np.maximum(np.rint(span / step / BLOCK), FEWEST).astype(int).tolist()
    return Plan(members, RotatedBox.from_box(np.append(low, span)), (columns * BLOCK, rows * BLOCK))


def _window(networks: Networks, whole: Crop, wanted: RotatedBox) -> Crop:
    """The blocks of a shared crop that hold one target, so that its own stages cost no more."""
    blocks = np.array(whole.patch.shape[1::-1]) // BLOCK
    low, high = (whole.region.to_fractions(wanted.corners()[::2]) + 0.5) * blocks
    count: Array = np.clip(np.ceil(high - low), FEWEST, blocks)
    first = np.clip(np.rint((low + high - count) / 2), 0, blocks - count)
    x, y, width, height = (np.append(first, count) * BLOCK).astype(int).tolist()
    corner, opposite = whole.region.to_frame(np.array([first, first + count]) / blocks - 0.5)
    return Crop(
        RotatedBox.from_box(np.append(corner, opposite - corner)),
        np.ascontiguousarray(whole.patch[y : y + height, x : x + width]),
        networks((width, height)),
        whole.network.window(whole.encoding, (x, y, width, height)),
    )
