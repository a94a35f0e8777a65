import numpy as np
import pytest

from structrack.families.fusion.crops import Request, encode_crops, plan_crops
from structrack.models.sam.network import Network
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.pixels import Pixels
from structrack_core.patches import crop


def request(x, span=200):
    return Request(RotatedBox(x, 120, span, span), 192)


@pytest.mark.parametrize(
    ("requests", "groups"),
    [
        ([request(100), request(160)], [{0, 1}]),
        ([request(100), request(2000), request(160)], [{1}, {0, 2}]),
        ([request(100, 40), request(100, 900)], [{0}, {1}]),  # the small one would be a blur
    ],
)
def test_targets_share_a_crop_where_that_saves_work(requests, groups):
    assert [set(plan.members) for plan in plan_crops(requests)] == groups


def test_a_window_of_a_shared_crop_segments_what_it_shows():
    image = np.full((240, 400, 3), 40, np.uint8)
    image[90:150, 70:120], image[60:130, 250:330] = (0, 0, 230), (230, 200, 0)
    crops = encode_crops(
        lambda size: Network(size=size), Pixels.of(image), [request(100), request(290)]
    )
    assert crops[0].region != crops[1].region
    for each in crops:
        size = each.patch.shape[1::-1]
        assert np.abs(each.patch - crop(image, each.region, size).astype(int)).mean() < 1
    shown = crops[0].patch[..., 2] > 128
    prediction, _ = crops[0].network.introduce(crops[0].encoding, shown)
    assert ((prediction.crop_logits(prediction.best) > 0) != shown).sum() < 0.15 * shown.sum()
