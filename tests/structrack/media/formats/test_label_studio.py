import json

import numpy as np
import pytest


def key(frame, x, enabled=True, **more):
    box = {"x": x / 1.6, "y": 25, "width": 17.5, "height": 100 / 6}
    return {"frame": frame, "enabled": enabled} | box | more


def value(*keys, count=6):
    return {"framesCount": count, "labels": ["car"], "sequence": keys}


def annotation(*values, **more):
    return {"result": [{"type": "videorectangle", "value": each} for each in values]} | more


def task(*annotations, video="clip.mp4", **more):
    return {"data": {"video": f"/data/upload/1/9f3a-{video}"}, "annotations": annotations} | more


def at(*lefts):
    return [x and (x, 30, 28, 20) for x in lefts]


RIGHT, WRONG = value(key(1, 20), key(3, 28, False)), value(key(1, 99))


@pytest.mark.parametrize(
    "content",
    [
        [task(annotation(RIGHT))],
        task(annotation(RIGHT), drafts=[annotation(WRONG)], predictions=[annotation(WRONG)]),
        [task(annotation(WRONG, was_cancelled=True), annotation(RIGHT))],
        [task(annotation(WRONG), annotation(RIGHT, ground_truth=True))],
        [task(annotation(WRONG), video="clip.mp4"), task(annotation(RIGHT), video="my_clip.mp4")],
        [task(predictions=[annotation(RIGHT)])],
        [{"video": "clip.mp4", "box": [RIGHT]}],
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_the_videos_own_annotation_is_found_in_any_export(boxes, content, indent):
    found = boxes(json.dumps(content, indent=indent), 6, name="my clip.mp4")
    assert found == {"car": at(20, 24, 28, None, None, None)}


def test_a_box_lasts_while_it_is_enabled(boxes):
    values = value(key(5, 60), key(2, 20, False)), value(key(1, 8), key(2, 9), key(7, 14))
    assert boxes(json.dumps(task(annotation(*values))), 6) == {
        "car-1": at(None, 20, None, None, 60, 60),
        "car-2": at(8, 9, 10, 11, 12, 13),
    }


def test_a_box_turns_about_its_first_corner_in_pixels(tracks):
    found = tracks(json.dumps(task(annotation(value(key(1, 40, rotation=90))))), 6)
    np.testing.assert_allclose(found["car"][1].points, [[40, 30], [40, 58], [20, 58], [20, 30]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (task(annotation(value(key(1, 20), count=24))), "counted 24 frames.*frameRate"),
        (task(annotation(RIGHT), annotation(WRONG)), "2 annotations"),
        ([task(annotation(RIGHT), video=name) for name in "ab"], "0 of its 2 tasks"),
        (task(annotation(value({"frame": 1, "x": 1}))), r"sequence\.0\.y"),
        ({"images": [], "annotations": [{"bbox": [1, 2, 3, 4]}]}, "not Label Studio's"),
    ],
)
def test_an_export_that_may_not_fit_is_refused(tracks, content, cause):
    with pytest.raises(ValueError, match=cause):
        tracks(json.dumps(content), 6, name="clip.mp4")


def test_the_keys_are_the_key_frames_and_the_end_after_one_that_is_switched_off(tracks):
    text = json.dumps(task(annotation(value(key(1, 20), key(3, 28, False), key(6, 40)))))
    keys = tracks(text, 6)["car"].keys()
    assert {n: each and each.box[0] for n, each in keys.items()} == {1: 20, 3: 28, 4: None, 6: 40}
