import re
from pathlib import Path

import numpy as np
import pytest

from structrack.media.formats import jsonl, table
from structrack.media.images import write_image
from structrack.media.sources import Frame
from structrack.media.writing import Mark
from structrack.regions import Region
from structrack.result import Result
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.masks import MaskPatch

A, B = (20, 30, 28, 20), (24, 32, 28, 20)


@pytest.mark.parametrize(
    "text",
    [
        "xtl,ytl,xbr,ybr\n20,30,48,50",
        "min_x,min_y,max_x,max_y\n20,30,48,50",
        "Y2;X2;Y1;X1\n50;48;30;20",
        "x0,y0,x1,y1\n20,30,48,50",
        "left top right bottom\n20 30 48 50",
        "Top Left X,Top Left Y,Bottom Right X,Bottom Right Y\n20,30,48,50",
        "width,height,class,xmin,ymin,xmax,ymax\n160,120,cat,20,30,48,50",
        "width,height,bbox_x,bbox_y,bbox_width,bbox_height\n160,120,20,30,28,20",
        "bb_left,bb_top,bb_width,bb_height\n20,30,28,20",
        "x,y,w,h,r,g,b\n20,30,28,20,200,100,100",
        "file,x,y,w,h\nclip2.mp4,20,30,28,20",
        "x1,y1,w,h\n20,30,28,20",
        "x_px,y_px,w [px],h (px)\n20,30,28,20",
        "center_x,center_y,width,height\n34,40,28,20",
        "centreX\tcentreY\tW\tH\n34\t40\t28\t20",
        "class cx cy w h\n0 0.2125 0.333333 0.175 0.166667",
        "x,y,w,h\n0.125,0.25,0.175,0.166667",
        "0,1,2,3\n20,30,28,20",
        ",0,1,2,3\n0,20,30,28,20",
        "\t0\t1\t2\t3\n0\t20\t30\t28\t20",
        '"","V1","V2","V3","V4"\n"1",20,30,28,20',
        "Column1;Column2;Column3;Column4\n20;30;28;20",
        "Unnamed: 0,x,y,w,h\n0,20,30,28,20",
        'note,x,y,w,h\n"left, then\nright; 1",20,30,28,20',
        'x,y,w,h\n"20,30,28,20"',
    ],
)
def test_a_header_says_what_the_numbers_are(boxes, text):
    assert boxes(text, 1) == {"": [A]}


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,w,h\n2,20,30,28,20\n4,24,32,28,20",
        "x,y,w,h,Frame No.\n24,32,28,20,4.0\n,,,,\n20,30,28,20,2.0",
        "frame,x,y,w,h\n-,px,px,px,px\n2,20,30,28,20\n4,24,32,28,20",
        "frame_idx,x,y,w,h\n2,20,30,28,20\nframe_idx,x,y,w,h\n4,24,32,28,20",
        "image,x,y,w,h\nC:\\clip\\0004.jpg,24,32,28,20\nclip/0002.jpg,20,30,28,20",
    ],
)
def test_a_row_is_for_the_frame_that_it_names(boxes, text):
    assert boxes(text) == {"": ["?", A, "?", B]}


def test_a_file_with_a_frame_0_counts_from_0(boxes):
    assert boxes("frame,x,y,w,h\n0,20,30,28,20\n2,24,32,28,20") == {"": [A, "?", B, "?"]}


def test_image_names_are_looked_up_among_the_frames(boxes):
    files = [Path(f"{number}.png") for number in (10, 20, 30, 40)]
    assert boxes("file,x,y,w,h\n30.png,20,30,28,20", files=files) == {"": ["?", "?", A, "?"]}


@pytest.mark.parametrize(
    ("column", "shown", "hidden"),
    [
        ("visible", "1", "0"),
        ("Visible", "True", "FALSE"),
        ("is_visible", "yes", "no"),
        ("visibility", "0.4", "0.0"),
        ("outside", "0", "1"),
        ("lost", "", "1"),
    ],
)
def test_a_flag_makes_the_target_absent(boxes, column, shown, hidden):
    text = f"x,y,w,h,{column}\n20,30,28,20,{shown}\n24,32,28,20,{hidden}"
    assert boxes(text, 2) == {"": [A, None]}


@pytest.mark.parametrize("mark", [",", ";", "\t"])
@pytest.mark.parametrize("header", ["x,y,w,h\n", ""])
def test_an_empty_row_keeps_its_frame_unless_it_is_only_spacing(boxes, header, mark):
    text = f"{header},,,\n20,30,28,20\n,,,\n24,32,28,20\n,,,\n,,,\n".replace(",", mark)
    assert boxes(text, 4) == {"": [None, A, None, B]}
    assert boxes(text, 5) == {"": [None, A, None, B, None]}
    assert boxes(text, 2) == {"": [A, B]}


@pytest.mark.parametrize("column", ["target", "track_id", "ID", "label"])
def test_a_column_tells_the_targets_apart(boxes, column):
    text = f"frame,{column},x,y,w,h\n1,10,20,30,28,20\n2,9.0,20,30,28,20\n2,10,24,32,28,20"
    assert list(boxes(text, 2).items()) == [("9", ["?", A]), ("10", [A, B])]


@pytest.mark.parametrize("column", ["id", "label"])
def test_a_name_that_changes_in_every_row_is_a_target_only_outside_a_series(boxes, column):
    def text(*frames):
        rows = (f"{frame},n{frame},20,30,28,20\n" for frame in frames)
        return f"frame,{column},x,y,w,h\n" + "".join(rows)

    assert boxes(text(1, 2, 4)) == {"": [A, A, "?", A]}
    assert boxes(text(1, 3), 3) == {"n1": [A, "?", "?"], "n3": ["?", "?", A]}


def test_a_name_is_the_same_however_its_accents_are_stored(boxes):
    text = "frame,target,x,y,w,h\n1,caf\xe9,20,30,28,20\n2,cafe\u0301,24,32,28,20"
    assert boxes(text, 2) == {"caf\xe9": [A, B]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,x,y,w,h\n1,1,2,3,4\n1,5,6,7,8", "line 3: a second row for frame 1"),
        ("frame,x,y,w,h\n1.5,1,2,3,4", "line 2: 1.5 is not a frame number"),
        ("frame,x,y,w,h\n,1,2,3,4", "line 2: a number is missing"),
        ("target,x,y,w,h\na,1,2,3,4\nb,1,2,3,4", "several targets need a column `frame`"),
        ("video_frame,x,y,w,h\n6,1,2,3,4", "line 1: .*'video_frame'.*call it `frame`"),
        ("x,y,w,h,x\n1,2,3,4,5", "two columns are called 'x'"),
        (",x,y,w,h\n0,1,2,3,4\n5,1,2,3,4", "the index column skips"),
        ("x,y,w,h,visible\n1,2,3,4,maybe", "line 2: 'maybe'"),
        ("x,y,w,h\n1,5,2,3,4", "line 2: 5 columns under a header of 4"),
        ("x,y,w,h\n1,2,3", "line 2: a number is missing"),
        ("x1,y1,x2,y2\n50,60,10,20", "line 2: the second corner"),
        ("cx,cy,w,h,angle\n50,60,10,20,0.5", "line 2: an angle has no agreed unit"),
        ("frame,target,x,y,w,h\n1,car,1,2,3,4\n2,Car.,1,2,3,4", "'car' and 'Car.' one target"),
        ("x,y,w,h\n1,2,3,4\n#REF!,2,3,4", "line 3: '#REF!' is not a number"),
        ("x;y;w;h\n1.020;2,5;3;4", "line 2: .*no thousands separator"),
        ("x;y;w;h\n1 020,5;2;3;4", "line 2: .*no thousands separator"),
        ("cx,cy,rx,ry\n50,60,10,20", "not understood"),
    ],
)
def test_what_would_have_to_be_guessed_is_refused(tracks, text, cause):
    with pytest.raises(ValueError, match=cause):
        tracks(text)


RELEASED = {  # as version 0.2.0 wrote them
    "csv": """frame,target,x,y,w,h,angle,confidence,visible,rotated_w,rotated_h
2,1,20.00,30.00,28.00,20.00,0.00,1.0000,1,28.00,20.00
2,2,24.00,32.00,28.00,20.00,0.00,1.0000,1,28.00,20.00
3,1,24.00,32.00,28.00,20.00,0.00,0.9000,1,28.00,20.00
3,2,24.00,32.00,28.00,20.00,0.00,0.1000,0,28.00,20.00
""",
    "jsonl": "".join(
        f'{{"frame": {frame}, "target": {target}, "x": {x}.0, "y": {y}.0, "w": 28.0, "h": 20.0, '
        f'"angle": 0.0, "confidence": 0.5, "visible": {visible}, "polygon": '
        f"{[[x, y], [x + 28, y], [x + 28, y + 20], [x, y + 20]]}}}\n"
        for frame, target, x, y, visible in [
            (2, 1, 20, 30, "true"),
            (2, 2, 24, 32, "true"),
            (3, 1, 24, 32, "true"),
            (3, 2, 24, 32, "false"),
        ]
    ),
}


@pytest.mark.parametrize("text", RELEASED.values(), ids=RELEASED)
def test_tracks_exported_by_the_last_release_read_back_whole(boxes, text):
    assert boxes(text) == {"1": ["?", A, B, "?"], "2": ["?", B, None, "?"]}
    alone = (line for line in text.splitlines(True) if not re.search(r'^.,2,|"target": 2', line))
    assert boxes("".join(alone)) == {"1": ["?", A, B, "?"]}


@pytest.mark.parametrize(("header", "form"), [(table.HEADER, table), ("", jsonl)])
def test_a_turned_box_reads_back_turned_and_a_masks_bounds_upright(tracks, header, form):
    turned = RotatedBox(60, 50, 40, 16, 0.4)
    results = Result(turned, (160, 120)), Result(turned, (160, 120), box=A)
    rows = (form.format_row(Frame(n + 1, None), Mark("1", 1, r)) for n, r in enumerate(results))
    track = tracks(header + "".join(rows))["1"]
    np.testing.assert_allclose(track[1].points, turned.corners(), atol=0.02)
    assert (track[2].kind, track[2].box) == ("rectangle", A)


def test_a_damaged_line_of_json_is_named(tracks):
    with pytest.raises(ValueError, match=r"line 4: .*JSON"):
        tracks(RELEASED["jsonl"][:-30])
    with pytest.raises(ValueError, match="line 1: w: "):
        tracks('{"frame": 1, "x": 1, "y": 2, "width": 3, "height": 4}')


TRIANGLE = Region.from_points([(10, 10), (50.5, 10), (30, 40)])
SPECKS = Region("mask", np.array([4, 5, 3, 2, 1, 3, 2], np.int32))


@pytest.mark.parametrize(
    ("cells", "region"),
    [
        ("absent", None),
        ("Absent,,,", None),
        ('"10,10,50.5,10,30,40"', TRIANGLE),
        ("10 10 50.5 10 30 40,,,", TRIANGLE),
        ('"[(10, 10), (50.5, 10), (30, 40)]"', TRIANGLE),
        ('"m4,5,3,2,1,3,2"', SPECKS),
        ("m4,5,3,2,1,3,2", SPECKS),
        ("my mask.png", SPECKS),
    ],
)
@pytest.mark.parametrize("order", ["{frame},{name}", "{name},{frame}"])
def test_a_key_may_be_a_polygon_a_mask_or_the_word_absent(tracks, tmp_path, cells, region, order):
    write_image(tmp_path / "my mask.png", SPECKS.plain((160, 120)) * 255)
    rows = [("frame", "target", "x,y,w,h"), (3, "m1", cells), (1, "m1", "20,30,28,20")]
    text = "".join(f"{order.format(frame=at, name=name)},{rest}\n" for at, name, rest in rows)
    assert tracks(text)["m1"].keys() == {1: Region.from_box(A), 3: region}


def test_written_keys_read_back(tracks):
    noise = np.random.default_rng(0).integers(0, 2, (400, 400), np.uint8)  # a very long cell
    regions = [Region.from_box(A), None, TRIANGLE, Region.from_mask(MaskPatch(noise, 0, 0))]
    text = table.format_keys((n, "=a, b", each) for n, each in enumerate(regions, start=1))
    assert [*tracks(text)["=a, b"].keys().values()] == regions


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"1,a,gone", "line 2: 'gone' is no region"),
        (b"1,a,none.png", "line 2: none.png: there is no such mask"),
        (b"1,a,10,10,50,10,30,40", "put a polygon in quotes"),
        ("1,Zoë,1,2,3,4".encode("cp1252"), "line 2: the name .* is not UTF-8"),
    ],
)
def test_a_doubtful_key_is_refused(tracks, tmp_path, row, cause):
    (tmp_path / "keys.csv").write_bytes(b"frame,target,x,y,w,h\n" + row)
    with pytest.raises(ValueError, match=cause):
        tracks(tmp_path / "keys.csv")
