from pathlib import Path

import pytest

A, B = (20, 30, 28, 20), (120, 8, 24, 16)
ROW_A, ROW_B = "0.2125 0.333333 0.175 0.166667", "0.825 0.133333 0.15 0.133333"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in (files | {"classes": "cat\ndog\n"}).items():
            (tmp_path / f"{name}.txt").write_text(text)
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("pattern", "first"), [("clip2_{}", 1), ("frame_{:06d}", 0), ("{:05d}", 0), ("{}", 1)]
)
@pytest.mark.parametrize("confidence", ["", " 0.87"])
def test_a_folder_has_a_file_for_each_frame(boxes, folder, pattern, first, confidence):
    a, b = f"0 {ROW_A}{confidence}\n", f"1 {ROW_B}{confidence}\n"
    files = {pattern.format(first + at): text for at, text in {0: a, 1: b + a, 3: ""}.items()}
    assert boxes(folder(files), 5) == {
        "cat": [A, A, None, None, "?"],
        "dog": [None, B, None, None, "?"],
    }


@pytest.mark.parametrize("confidence", ["", " 0.87"])
def test_a_last_column_of_ids_tells_objects_of_one_class_apart(boxes, folder, confidence):
    a, b = f"0 {ROW_A}{confidence} 4\n", f"0 {ROW_B}{confidence} 1\n"
    assert boxes(folder({"v_1": a + b, "v_2": b + a}), 2) == {"1": [B, B], "4": [A, A]}


def test_labels_belong_to_the_images_of_their_names(boxes, folder):
    files = [Path(f"{number}.jpg") for number in (10, 20, 30)]
    path = folder({"20": f"0 {ROW_A}\n0 {ROW_B}"})
    expected = {"1": ["?", A, "?"], "2": ["?", B, "?"]}
    assert boxes(path, 3, files=files) == boxes(path / "20.txt", 3, files=files) == expected


def test_one_file_is_a_first_frame_or_a_row_for_each_frame(boxes):
    assert boxes(f"0 {ROW_A}\n1 {ROW_B}", 2) == {"0": [A, "?"], "1": [B, "?"]}
    assert boxes(f"0 {ROW_A}\n0 {ROW_B}", 2) == {"": [A, B]}
    with pytest.raises(ValueError, match="normalised coordinates may be objects or frames"):
        boxes(f"0 {ROW_A}\n0 {ROW_B}", 20)


@pytest.mark.parametrize("tail", ["", " 0.9", " 3", " 0.9 3"])
def test_a_longer_row_is_a_polygon(tracks, tail):
    (track,) = tracks(f"0 0.1 0.5 0.5 0.1 0.9 0.5 0.5 1{tail}").values()
    assert track[1].points.tolist() == [[16, 60], [80, 12], [144, 60], [80, 120]]


def test_detections_without_ids_and_rows_in_pixels_are_refused(tracks, folder):
    with pytest.raises(ValueError, match="frame 2 has two objects of one class"):
        tracks(folder({"1": f"0 {ROW_A}", "2": f"0 {ROW_A}\n0 {ROW_B}"}))
    with pytest.raises(ValueError, match=r"2\.txt, line 1: expected a class and normalised"):
        tracks(folder({"2": "0 34 40 28 20"}))
