import pytest

A, B = (20, 30, 28, 20), (24, 32, 28, 20)


@pytest.mark.parametrize("mark", [",", ", ", " "])
@pytest.mark.parametrize(
    "tail",
    ["", ",1", ",0.9,2", ",1,1,1.0", ",1,-1,-1,-1", ",87.5,-1,-1,-1", ",1,4.2,7.5,0", ",1,4,0,1"],
)
def test_each_id_is_a_target_that_is_absent_where_it_has_no_row(boxes, tail, mark):
    rows = ["1,7,20,30,28,20", "3,7,24,32,28,20", "2,12,20,30,28,20", "3,12,24,32,28,20"]
    text = "".join(f"{row}{tail}\n" for row in rows).replace(",", mark)
    assert boxes(text) == {"7": [A, None, B, "?"], "12": [None, A, B, "?"]}


def test_frames_between_those_labelled_and_rows_flagged_0_are_not_annotated(boxes):
    text = "1,1,20,30,28,20,1,1,1\n3,1,20,30,28,20,0,1,1\n7,1,24,32,28,20,1,1,1"
    assert boxes(text, 7) == {"1": [A, "?", "?", "?", None, "?", B]}


def test_a_numbered_header_and_frames_from_0_change_nothing(boxes):
    text = "0,1,2,3,4,5,6,7,8,9\n0,1,20,30,28,20,1,-1,-1,-1\n1,1,24,32,28,20,1,-1,-1,-1"
    assert boxes(text, 2) == {"1": [A, B]}


@pytest.mark.parametrize(
    "text",
    [
        "20,30,34,25,48,30,48,50,20,50\n21,30,35,25,49,30,49,50,21,50",
        "1,1,20,5,28,20,1,30,0,15\n" * 2,
        "1,10,50,10,50,40,1,40",
        "0,10,50,10,50,40,0,40\n0,12,50,12,50,42,0,42",
        "10,1,50,1,60,20,50,40,10,40,1,20",
    ],
)
def test_polygons_stay_polygons(tracks, text):
    numbers = tracks(text)[""][1].numbers
    assert numbers.tolist() == [float(number) for number in text.split("\n")[0].split(",")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,-1,1,2,3,4,9,-1,-1,-1\n1,-1,5,6,7,8,9,-1,-1,-1", "line 2: .*needs an id of its own"),
        ("1,1,20,30,28,20,1,5,7,0", "MOT's rows or pentagons"),
        ("1,1,1,2,3,4,1,1,1\n2,1,1,2,3,4,1,1,1\n3,1,1", "line 3: expected frame,id"),
        ("10,5,20,5,30,40\n11,5,21,5,30,40", "decimal commas"),
    ],
)
def test_doubtful_rows_are_refused(tracks, text, cause):
    with pytest.raises(ValueError, match=cause):
        tracks(text)


@pytest.mark.parametrize("first", [0, 1])
def test_vatics_rows_hold_corners_and_a_flag_for_loss(boxes, first):
    rows = [(0, 0, 0), (0, 1, 1), (3, 1, 0)]
    text = "".join(f'{n} 20 30 48 50 {first + at} {lost} 0 1 "red car"\n' for n, at, lost in rows)
    assert boxes(text, 2) == {"0": [A, None], "3": ["?", A]}


@pytest.mark.parametrize(
    ("frames", "keys"),
    [([1, 11, 21, 51], [1, 11, 21, 51]), ([1, 2, 3, 8, 9], [1, 2, 3, -4, -7, 8, 9])],
)
def test_as_keys_a_gap_is_an_absence_only_among_consecutive_frames(tracks, frames, keys):
    track = tracks("".join(f"{frame},1,20,30,28,20,1,1,1\n" for frame in frames), 60)["1"]
    assert [frame if key else -frame for frame, key in track.keys().items()] == keys
