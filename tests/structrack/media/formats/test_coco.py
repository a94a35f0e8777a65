import json

import numpy as np
import pytest
from pycocotools import mask as reference

from structrack.media.formats import coco
from structrack_core.imaging.masks import MaskPatch

A, B = (20, 30, 28, 20), (120, 8, 24, 16)


def document(*instances, frames=(1, 2, 3), width=160):
    images = [
        {"id": n, "file_name": f"v/{n:04}.jpg", "width": width, "height": 120} for n in frames
    ]
    listed = [{"image_id": 1, "category_id": 5} | instance for instance in instances]
    categories = [{"id": 5, "name": "car"}, {"id": 6, "name": "dog"}]
    return json.dumps({"categories": categories, "images": images, "annotations": listed})


def masks():
    random = np.random.default_rng(0)
    yield from (random.random((120, 160)) < share for share in (0.001, 0.5, 0.999, 1))
    for place in (np.s_[0, 0], np.s_[-1, -1], np.s_[:, 3:9], np.s_[100:, 150:], np.s_[:5, 70]):
        pixels = np.zeros((120, 160), bool)
        pixels[place] = True
        yield pixels


@pytest.mark.parametrize("pixels", [*masks()])
def test_run_lengths_are_those_of_pycocotools_in_both_directions(tracks, pixels):
    text = reference.encode(np.asfortranarray(pixels, np.uint8))["counts"].decode()
    counts = coco._to_runs(MaskPatch(pixels.view(np.uint8), 0, 0).trimmed(), (160, 120))
    assert coco._packed(counts) == text
    for form in (text, counts.tolist()):
        track = tracks(document({"segmentation": {"size": [120, 160], "counts": form}}))["car"]
        assert np.array_equal(track[1].plain((160, 120)), pixels)


@pytest.mark.parametrize(
    "link", [lambda n: {"track_id": n}, lambda n: {"attributes": {"track_id": n}}]
)
def test_a_tracks_id_links_objects_which_are_absent_from_other_listed_images(boxes, link):
    rows = [(1, 4, A), (2, 4, A), (2, 9, B)]
    text = document(*({"image_id": at, "bbox": box} | link(n) for at, n, box in rows))
    assert boxes(text) == {"car-4": [A, A, None, "?"], "car-9": [None, B, None, "?"]}


def test_without_ids_the_category_or_else_the_order_names_an_object(boxes):
    text = document({"bbox": A}, {"bbox": B, "category_id": 6}, {"bbox": B, "image_id": 2})
    assert boxes(text, 2) == {"car": [A, B], "dog": [B, None]}
    assert boxes(document({"bbox": A}, {"bbox": B}), 1) == {"car-1": [A], "car-2": [B]}


def test_polygons_and_turned_boxes(tracks):
    def read(**instance):
        return tracks(document(instance))["car"][1]

    assert read(segmentation=[[1, 2, 9, 2, 5, 8]]).points.tolist() == [[1, 2], [9, 2], [5, 8]]
    parts = read(segmentation=[[0, 0, 2, 0, 2, 1, 0, 1], [3, 0, 4, 0, 4, 1, 3, 1]])
    assert parts.mask.pixels.tolist() == [[1, 1, 0, 1]]
    assert read(bbox=A, attributes={"rotation": 90}).box == pytest.approx(
        (24, 26, 20, 28), abs=0.01
    )


def test_images_between_a_few_key_frames_are_no_keys(tracks):
    text = document(*({"image_id": at, "bbox": A} for at in (1, 5, 9)), frames=range(1, 12))
    assert [*tracks(text, 11)["car"].keys()] == [1, 5, 9]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (document({"bbox": A})[:-3], "Invalid JSON"),
        (document({"bbox": A}, width=320), "320x120, but the frames are 160x120"),
        (document({"bbox": A, "image_id": 7}), "annotations.0: no image has the id 7"),
        (document({"bbox": A[:3]}), "annotations.0.bbox"),
        (document({}), "neither"),
        (document({"bbox": A}, {"bbox": B}, {"bbox": A, "image_id": 2}), "`track_id`"),
        (document({"segmentation": {"size": [120, 160], "counts": [5, 5]}}), "do not fit"),
        (document({"segmentation": {"size": [120, 160], "counts": "5é"}}), "damaged"),
    ],
)
def test_faults_are_named(tracks, text, cause):
    with pytest.raises(ValueError, match=cause):
        tracks(text)
