import numpy as np
import pytest

SIZE = "<original_size><width>160</width><height>120</height></original_size>"


def export(*tracks, start=0, stop=3, meta=SIZE):
    listed = (f'<track id="{n}" label="car">{shapes}</track>' for n, shapes in enumerate(tracks))
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations><meta><job>'
        f"<start_frame>{start}</start_frame><stop_frame>{stop}</stop_frame>{meta}</job></meta>"
        f"{''.join(listed)}</annotations>"
    )


def box(frame, x, outside=0, more='keyframe="1"'):
    corners = f'xtl="{x}" ytl="30" xbr="{x + 28}" ybr="50"'
    return f'<box frame="{frame}" outside="{outside}" occluded="1" {corners} {more}/>'


def at(*lefts):
    return [(x, 30, 28, 20) if isinstance(x, int) else x for x in lefts]


def test_tracks_count_from_0_and_are_absent_while_outside(boxes):
    text = export(box(0, 20) + box(1, 24, 1) + box(3, 32), box(2, 90) + box(3, 91, 1))
    assert boxes(text, 5) == {
        "car-0": at(20, None, None, 32, "?"),
        "car-1": at(None, None, 90, None, "?"),
    }


def test_boxes_move_straight_between_key_frames_and_stay_after_the_last(boxes):
    assert boxes(export(box(2, 28) + box(0, 20))) == {"car": at(20, 24, 28, 28)}


def test_frames_outside_the_job_or_its_step_are_not_annotated(boxes):
    meta = "<frame_filter>step=2</frame_filter>"
    text = export(box(1, 20) + box(3, 28) + box(5, 0, 1), start=1, stop=5, meta=meta)
    assert boxes(text, 6) == {"car": at("?", 20, "?", 28, "?", None)}


def test_every_shape_with_an_area_is_read_and_the_others_are_left_out(tracks):
    found = tracks(
        export(
            box(0, 20, more='rotation="90"'),
            '<polygon frame="0" points="1.5,2;9,2;5,8"/>',
            '<mask frame="0" rle="1, 3, 2" left="4" top="5" width="3" height="2"/>',
            '<ellipse frame="0" cx="50" cy="40" rx="20" ry="10"/>',
            '<points frame="0" points="1,2"/>',
        )
    )
    turned, polygon, mask, ellipse = (track[1] for track in found.values())
    np.testing.assert_allclose(turned.points, [[44, 26], [44, 54], [24, 54], [24, 26]])
    assert polygon.points.tolist() == [[1.5, 2], [9, 2], [5, 8]]
    assert (mask.box[:2], mask.mask.pixels.tolist()) == ((4, 5), [[0, 1, 1], [1, 0, 0]])
    np.testing.assert_allclose(np.hypot(*((ellipse.points - (50, 40)) / (20, 10)).T), 1)


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (export(box(0, 20))[:-20], "not whole XML"),
        (f'<!DOCTYPE a [<!ENTITY e0 "x">{ENTITIES}]><a>&e10;</a>', "not whole XML"),
        ('<annotations><image id="0"/></annotations>', "CVAT for video"),
        (
            export(box(0, 20), meta=SIZE.replace("160", "320")),
            "320x120, but the frames are 160x120",
        ),
        (export('<box frame="0" xtl="1"/>'), "track 0: a shape lacks 'ytl'"),
        (export(box(0, 1), box(0, 2)).replace('id="1"', 'id="1" task_id="2"'), "several videos"),
    ],
)
def test_other_xml_is_refused_with_the_cause(tracks, text, cause):
    with pytest.raises(ValueError, match=cause):
        tracks(text)


def test_the_keys_are_cvats_key_frames_alone(tracks):
    text = export(box(0, 20) + box(1, 22, more='keyframe="0"') + box(4, 28) + box(7, 0, 1), stop=9)
    keys = tracks(text, 10)["car"].keys()
    assert {frame: key and key.box[0] for frame, key in keys.items()} == {1: 20, 5: 28, 8: None}


def test_a_labels_lone_shapes_are_the_keys_of_one_target_unless_two_share_a_frame(tracks):
    first, second = box(0, 20) + box(1, 20, 1), box(2, 28) + box(3, 28, 1)
    assert [*tracks(export(second, first))["car"].keys()] == [1, 3]
    assert [*tracks(export(first, second, first))] == ["car-0", "car-1", "car-2"]
