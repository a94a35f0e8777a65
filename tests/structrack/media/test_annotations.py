import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from structrack.media.alignment import read_aligned
from structrack.media.annotations import format_annotation, read_annotations
from structrack.media.tracks import Clip, Code
from structrack.regions import Region
from structrack_core.imaging.masks import MaskPatch

BOXES = [Region.from_box((10.5, 20, 30, 40)), None, Region.from_box((-1, 2.25, 3, 4))]
seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "truth.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_annotations(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "10.5,20,30,40\nnan,nan,nan,nan\n-1,2.25,3,4",
        "10.5\t20\t30\t40\r\nNaN\tNaN\tNaN\tNaN\r\n-1\t2.25\t3\t4\r\n",
        "\ufeff10.5 20  30 40\r0 0 0 0\r-1 2.25 3 4\r",
        "\n10.5; 20; 30; 40;\n\n;;;\n-1;2.25;3;4\n\n;;;\n",
        "10.5, 20, 30, 40\n0,0,0,0\n-1\t2.25\t3\t4",
        "10,5;20;30;40\nNaN;NaN;NaN;NaN\n-1;2,25;3;4",
        "10,5 20 30 40\nNaN NaN NaN NaN\n-1 2,25 3 4",
        '"10,5",20,30,40\nnan,nan,nan,nan\n-1,"2,25",3,4',
        '"10.5,20,30,40"\n"nan,nan,nan,nan"\n"-1,2.25,3,4"',
        "[1.05e1, 20, 30, 40]\n[nan, nan, nan, nan]\n[-1, 2.25, 3, 4]",
        "Vidéo 12, take 3\nx,y,w,h\n10.5,20,30,40\n,,,\n-1,2.25,3,4".encode("latin-1"),
        "Frame,Width,Height,X (px),Y (px)\n1,30,40,10.5,20\n2,,,,\n3,3,4,-1,2.25",
        "x_min,y_min,x_max,y_max\npx,px,px,px\n10.5,20,40.5,60\n0,0,0,0\n-1,2.25,2,6.25",
        "cx cy w h\n25.5 40 30 40\nnan nan nan nan\n0.5 4.25 3 4",
        "# x y w h\n10.5 20 30 40\n# gone\nnan nan nan nan\n-1 2.25 3 4",
        "Ground truth,,,\n,,,\n10.5,20,30,40\nNA,NA,NA,NA\n-1,2.25,3,4",
        "(10.5, 20, 30, 40)\nNone\n(-1, 2.25, 3, 4)",
        "10.5,20,30,40\n#N/A,#N/A,#N/A,#N/A\n-1,2.25,3,4",
        "10.5|20|30|40\n|||\n-1|2.25|3|4",
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(read, content):
    assert read(content) == BOXES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,2,3,4\n\n10,5,20,30,40", "line 3: expected 4 numbers.*decimal commas"),
        ("64,68,41,68,32,64,52,75", "line 1: .*decimal commas"),
        ("10,5 20,5 30,5 40,5", "line 1: cannot tell decimal commas"),
        ("1,234;20;30;40", "line 1: .*decimals or thousands"),
        ("1O,20,30,40\n1,2,3,4", "line 1: '1O' is not a number"),
        ("1,2,3,4\n1,nan,3,4", "line 2: only some numbers are NaN"),
        ("1,2,inf,4", "line 1: inf is not a pixel coordinate"),
        ("1,2,3,4\n2\n", "line 2: expected 4 numbers"),
        ("1,20,30,28,20\n2,24,32,28,20", "line 1: .*name the columns in a first row"),
        ("0.2125 0.3333 0.175 0.1667", "normalised coordinates"),
        ("a,b,c,d\n1,2,3,4", "line 1: the columns a,b,c,d are not understood"),
        ("Clip 1\nx,y,breadth,depth\n1,2,3,4", "line 2: the columns .* are not understood"),
        ("1,1,5,5,9,9,1,-1,-1,-1\n1,2,5,5,9,9,1,-1,-1,-1", "holds 2 targets"),
        (b"PK\x03\x04\0\0", "ZIP archive"),
        ("m0,0,2,2,1,900", "line 1: the run lengths do not fit"),
        ("m0,0,90000,90000,1,9", "line 1: the run lengths do not fit"),
        ("x,y,w,h\n", "no annotation rows"),
        ("1,2,3,4".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_cannot_be_read_safely_is_named(read, content, message):
    with pytest.raises(ValueError, match=f"truth.txt.*{message}"):
        read(content)


def test_the_toolkits_codes_are_no_absences(read):
    rows = read("0\n1,2,3,4\n1\n0,0,0,0")
    assert rows == [Code.UNKNOWN, Region.from_box((1, 2, 3, 4)), Code.UNKNOWN, None]
    assert [*map(format_annotation, rows[:3])] == ["0", "1,2,3,4", "0"]


def test_full_width_digits_do_not_turn_mots_rows_into_polygons(read):
    text = "1,1,20,30,28,20,1,-1,-1,-1\n2,1,24,32,28,20,1,-1,-1,-1\n"
    wide = text.translate({ord("0") + digit: 0xFF10 + digit for digit in range(10)})
    assert [row.box for row in read(wide)] == [(20, 30, 28, 20), (24, 32, 28, 20)]


def test_polygons_are_read_as_points(read):
    (polygon,) = read("x1,y1,x2,y2,x3,y3,x4,y4\n1,2,9,2,9,7.5,1,7.5")
    assert polygon.points.tolist() == [[1, 2], [9, 2], [9, 7.5], [1, 7.5]]


@seeded
@given(arrays(np.uint8, st.tuples(*[st.integers(2, 6)] * 2), elements=st.integers(0, 1)))
def test_masks_are_written_and_read_as_the_toolkit_does(read, pixels):
    from vot.region import Mask

    text = str(Mask(pixels, (3, 4)))
    assert format_annotation(Region.from_mask(MaskPatch(pixels, 3, 4))) == text
    (mask,) = read(text)
    assert np.array_equal(mask.mask.pixels, pixels) if pixels.any() else mask is None


PIECES = [
    *'0159,;.-\t \n\r"[]em\0é',
    "nan",
    "inf",
    "1e400",
    "x,y,w,h\n",
    "frame,",
    "10,20,",
    "m1,1,",
    "1,1,5,5,9,9,",
    "target,visible,",
    '{"frame":',
    "<annotations>",
]


@settings(seeded, max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=24).map("".join) | st.binary(max_size=30))
def test_any_file_is_read_or_refused_by_name(read, content):
    try:
        rows = read(content)
    except ValueError as error:
        assert "truth.txt" in str(error)
        assert "\n" not in str(error)
    else:
        for row in rows:
            if isinstance(row, Code):
                continue
            if row and row.mask:
                assert row.mask.pixels.any()
            elif row is not None:
                assert np.isfinite([float(x) for x in format_annotation(row).split(",")]).all()


@pytest.mark.parametrize(
    ("name", "frames", "rows", "first_frame", "first_row", "length"),
    [
        ("David", 770, 471, 300, 1, 471),
        ("David", 471, 471, 1, 1, 471),
        ("Diving", 231, 215, 1, 1, 215),
        ("Football1", 81, 74, 1, 1, 74),
        ("Freeman3", 474, 460, 1, 1, 460),
        ("Freeman4", 297, 283, 1, 1, 283),
        ("Tiger1", 354, 354, 6, 6, 349),
        ("Tiger1", 354, 349, 6, 1, 349),
    ],
)
def test_otbs_ranges_are_applied(tmp_path, name, frames, rows, first_frame, first_row, length):
    file = tmp_path / "groundtruth_rect.txt"
    file.write_text("".join(f"{row + 1},1,5,5\n" for row in range(rows)))
    used, tracks = read_aligned(file, Clip((9, 9), frames, name))
    assert used == range(first_frame, first_frame + length)
    assert [tracks[""][frame].box[0] for frame in used] == [*range(first_row, first_row + length)]


@pytest.mark.parametrize(("name", "frames"), [("Boy", 2), ("Boy", 4), ("David", 770)])
def test_any_other_mismatch_gives_both_counts(tmp_path, name, frames):
    (tmp_path / "truth.txt").write_text("1,1,5,5\n" * 3)
    with pytest.raises(ValueError, match=f"3 rows for {frames} frames"):
        read_aligned(tmp_path / "truth.txt", Clip((9, 9), frames, name))


def test_a_row_for_a_frame_that_does_not_exist_is_refused(tmp_path):
    (tmp_path / "truth.csv").write_text("frame,x,y,w,h\n1,1,1,5,5\n9,1,1,5,5\n")
    with pytest.raises(ValueError, match="annotates frame 9, but there are 8"):
        read_aligned(tmp_path / "truth.csv", Clip((9, 9), 8))
