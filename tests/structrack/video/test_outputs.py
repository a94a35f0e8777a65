"""Every format, read back by another project's library and by our own readers."""

import csv
import json
import os
import subprocess
from pathlib import Path

import cv2
import motmetrics
import numpy as np
import pytest
import supervision
import xmltodict
from pycocotools.coco import COCO

from structrack.media.annotations import read_tracks
from structrack.media.images import write_image
from structrack.media.sources import Frame, Playback
from structrack.media.tracks import Clip
from structrack.regions import Region
from structrack.result import Result
from structrack.video.outputs import Outputs
from structrack.video.target import Absent, Given, Target
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.masks import MaskPatch

SIZE = (160, 120)
CLIP = Clip(SIZE, 20)
IMAGE = np.full((120, 160, 3), 90, np.uint8)
PATHS = {"csv": "a.csv", "jsonl": "a.jsonl", "mot": "gt.txt", "coco": "a.json", "cvat": "a.xml"}
PATHS |= {"yolo": "set", "masks": "masks"}
ODD_NAMES = [
    *("=1+1", "+a", "-5", "@x", "'=a", "'b", "1.0", "007", "no", "NA", "m2", "#1", "absent"),
    *(" a b ", "c,", 'say "hi"; ok', "<b>&amp;</b>", "../x", "a\tb", "two\nlines", "Zoë 猫 m²"),
    *("Cat", "cat", "images", "sequence", "a\N{MINUS SIGN}b", "a: [b"),
]


def found(x, y=30, visible=True):
    return Result(RotatedBox.from_box((x, y, 28, 20)), SIZE, 0.9 if visible else 0.1, visible)


def key(*box):
    return Given(Region.from_box(box), SIZE)


def blob(x):
    pixels = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (21, 15))
    pixels[5:8, 5:9] = 0
    return MaskPatch(pixels, x, 50)


def segmented(x):
    return Result(RotatedBox.from_box((x, 50, 21, 15)), SIZE, 0.9, segment=blob(x))


# The car is lost in frame 3. The dog begins in frame 2, and the keys say that it is absent in 4.
RUN = {
    1: {"red car": key(20, 30, 28, 20)},
    2: {"red car": found(24), "dog": key(100, 70, 24, 16)},
    3: {"red car": found(26, visible=False), "dog": found(102, 70)},
    4: {"red car": found(30), "dog": Absent(SIZE)},
}
SEEN = {(n, name): r.box for n, each in RUN.items() for name, r in each.items() if r.visible}
BLOBS = {1: {"a": Given(Region.from_mask(blob(5)), SIZE)}, 2: {"a": segmented(9)}}
BLOBS |= {3: {"a": found(9, visible=False)}, 4: {"a": segmented(15)}}


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(form, run=RUN, kind="rectangle", clip=CLIP, path=None, inputs=(), overwrite=False):
        names = dict.fromkeys(name for results in run.values() for name in results)
        targets = [
            Target(name, int(name) if name.isdecimal() and name[0] != "0" else n, kind)
            for n, name in enumerate(names, start=1)
        ]
        outputs = Outputs(Path(path or PATHS[form]), form, overwrite=overwrite)
        outputs.check(list(inputs), targets)
        with outputs.open(targets, Frame(min(run), IMAGE), Playback(), clip) as record:
            for number, results in run.items():
                record(Frame(number, IMAGE, number / 25), results)
        return outputs.table

    return save


def keys_of(path, clip=CLIP):
    return {name: track.keys() for name, track in read_tracks(path, clip).tracks.items()}


def boxes_of(path, clip=CLIP):
    every = keys_of(path, clip).items()
    return {(n, name): key.box for name, keys in every for n, key in keys.items() if key}


@pytest.mark.parametrize("form", PATHS)
def test_a_run_reads_back_as_keys(save, form):
    path = save(form)
    assert boxes_of(path) == SEEN
    keys = keys_of(path)
    assert (keys["red car"][3], keys["dog"][4]) == (None, None)


@pytest.mark.parametrize("form", PATHS)
def test_a_run_that_begins_late_keeps_its_frame_numbers(save, form):
    late = {number + 6: results for number, results in RUN.items()}
    assert boxes_of(save(form, late)) == {(n + 6, name): box for (n, name), box in SEEN.items()}


@pytest.mark.parametrize("form", PATHS)
def test_any_name_survives(save, form):
    results = {name: key(5 * index, 9, 4, 4) for index, name in enumerate(ODD_NAMES)}
    assert boxes_of(save(form, {1: results})) == {(1, n): r.box for n, r in results.items()}


@pytest.mark.parametrize("form", PATHS)
def test_numbers_are_names_too(save, form):
    assert [*keys_of(save(form, {1: {"7": found(1), "1000": found(50)}}))] == ["7", "1000"]


@pytest.mark.parametrize("form", [*PATHS][:-1])
def test_a_key_is_written_exactly_and_a_tracked_box_to_a_hundredth(save, form):
    box = (20.1234, 30.5, 28.0625, 20.001)
    boxes = boxes_of(save(form, {1: {"a": key(*box)}, 2: {"a": found(20.1234)}}))
    assert boxes[1, "a"] == box
    assert boxes[2, "a"] == pytest.approx(found(20.1234).box, abs=0.005)


@pytest.mark.parametrize("form", ["jsonl", "coco", "cvat"])
@pytest.mark.parametrize(
    "points",
    [
        [(10.125, 10), (50, 12), (44, 40), (30, 55), (8, 33)],
        [(10, 10), (50, 10), (40, 30), (20, 30)],
    ],
)
def test_a_polygon_stays_one(save, form, points):
    turned = RotatedBox(60, 50, 40, 16, 0.4)
    run = {1: {"a": Given(Region.from_points(points), SIZE)}, 2: {"a": Result(turned, SIZE)}}
    keys = keys_of(save(form, run, "polygon"))["a"]
    assert keys[1] == Region.from_points(points)
    np.testing.assert_allclose(keys[2].points, turned.corners(), atol=0.02)


@pytest.mark.parametrize("form", ["coco", "cvat", "masks"])
def test_a_mask_keeps_every_pixel(save, form):
    keys = keys_of(save(form, BLOBS, "mask"))["a"]
    masks = {number: Region.from_mask(blob(x)) for number, x in {1: 5, 2: 9, 4: 15}.items()}
    assert {number: keys[number] for number in BLOBS} == masks | {3: None}


def test_a_spreadsheet_finds_no_formula_and_other_readers_find_the_names(save):
    run = {1: {name: found(5) for name in ODD_NAMES}}
    with save("csv", run).open(newline="", encoding="utf-8") as file:
        cells = [row["target"] for row in csv.DictReader(file)]
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)
    assert all(cell in (name, f"'{name}") for cell, name in zip(cells, ODD_NAMES, strict=True))
    assert [json.loads(line)["target"] for line in save("jsonl", run).open()] == ODD_NAMES
    assert [each["name"] for each in COCO(save("coco", run)).cats.values()] == ODD_NAMES
    tracks = xmltodict.parse(save("cvat", run).read_bytes())["annotations"]["track"]
    assert [track["@label"] for track in tracks] == ODD_NAMES


def test_vots_files_are_named_after_the_targets_and_stay_in_their_folder(save):
    save("vot", {1: {"../a": found(1)}, 2: {"../a": Absent(SIZE), "b:c": found(2)}}, path="t.txt")
    save("vot", {1: {"a": found(1), "A": found(2)}}, path="u.txt")
    assert {file.name: file.read_text() for file in Path().iterdir()} == {
        "t_..%2Fa.txt": "1,30,28,20\nnan,nan,nan,nan\n",
        "t_b%3Ac.txt": "0\n2,30,28,20\n",
        "u_1.txt": "1,30,28,20\n",
        "u_2.txt": "2,30,28,20\n",
    }


def test_motmetrics_takes_mots_rows_even_as_ground_truth(save):
    rows = motmetrics.io.loadtxt(save("mot"), min_confidence=1)
    names = json.loads(Path("gt.names.json").read_text())
    boxes = rows[["X", "Y", "Width", "Height"]] + np.array([1, 1, 0, 0])  # it counts pixels from 1
    assert {(n, names[str(id)]): tuple(box) for (n, id), box in boxes.iterrows()} == SEEN
    assert [*keys_of(save("mot", {1: {"1": found(1)}}, overwrite=True))] == ["1"]


def test_pycocotools_reads_the_boxes_and_masks(save):
    data = COCO(save("coco"))
    assert [image["file_name"] for image in data.imgs.values()][:1] == ["frame_000000.jpg"]
    assert {
        (each["image_id"], data.cats[each["category_id"]]["name"]): tuple(each["bbox"])
        for each in data.anns.values()
    } == SEEN
    data = COCO(save("coco", BLOBS, "mask", overwrite=True))
    for each, x in zip(data.anns.values(), (5, 9, 15), strict=True):
        assert np.array_equal(data.annToMask(each), blob(x).on_frame(SIZE))
        assert each["area"] == blob(x).pixels.sum()


def test_supervision_reads_the_yolo_data_set(save):
    run = RUN | {5: {"red car": found(150), "dog": found(200)}}  # partly and wholly outside
    root = save("yolo", run)
    data = supervision.DetectionDataset.from_yolo(
        *(str(root / name) for name in ("images", "labels", "data.yaml"))
    )
    boxes = {}
    for path, image, detections in data:
        assert cv2.absdiff(image, IMAGE).max() < 2
        for (x, y, right, bottom), number in zip(detections.xyxy, detections.class_id, strict=True):
            box = np.round([x, y, right - x, bottom - y], 2)
            boxes[int(Path(path).stem[-6:]) + 1, data.classes[number]] = tuple(box)
    assert boxes == SEEN | {(5, "red car"): (150, 30, 10, 20)}


def test_opencv_sees_davis_colours_and_the_smaller_target_on_top(save):
    folder = save("masks", {1: {"small": segmented(30), "large": found(20, 45)}, 2: {}})
    assert sorted(file.name for file in folder.iterdir()) == [
        "00000.png",
        "00001.png",
        "names.json",
    ]
    expected = np.zeros_like(IMAGE)
    expected[45:65, 20:48] = 0, 128, 0
    expected[blob(30).on_frame(SIZE) > 0] = 0, 0, 128
    assert np.array_equal(cv2.imread(str(folder / "00000.png")), expected)
    assert not cv2.imread(str(folder / "00001.png")).any()


def cvat_tracks(path):
    return xmltodict.parse(path.read_bytes(), force_list=("track", "box"))["annotations"]["track"]


@pytest.mark.parametrize(("length", "end"), [(20, ["4 outside"]), (4, [])])
def test_cvat_gets_only_key_frames_and_a_track_ends_within_the_video(save, length, end):
    car, dog = (
        [box["@frame"] + " outside" * int(box["@outside"]) for box in track["box"]]
        for track in cvat_tracks(save("cvat", clip=Clip(SIZE, length)))
    )
    assert (car, dog) == (["0", "1", "2 outside", "3", *end], ["1", "2", "3 outside"])
    assert 'keyframe="0"' not in Path("a.xml").read_text()


def test_tracks_of_one_label_go_back_to_cvat_and_coco_with_that_label(save):
    run = {1: {"car-3": found(1), "car-0": found(40), "bus-2": found(80)}}
    tracks = [(track["@label"], track["@id"]) for track in cvat_tracks(save("cvat", run))]
    assert tracks == [("car", "3"), ("car", "0"), ("bus-2", "4")]
    assert [each["name"] for each in COCO(save("coco", run)).cats.values()] == ["car", "bus-2"]
    assert [*keys_of(Path("a.xml"))] == [*keys_of(Path("a.json"))] == [*run[1]]


def test_a_target_of_mixed_shapes_is_one_group_of_cvats_tracks(save):
    turned = Region.from_points(RotatedBox(60, 50, 40, 16, 2.0).corners())
    regions = [Region.from_box((1, 2, 3, 4)), turned, Region.from_mask(blob(5))]
    path = save("cvat", {n: {"a": Given(each, SIZE)} for n, each in enumerate(regions, start=1)})
    boxes, masks = cvat_tracks(path)
    assert (boxes["box"][1]["@rotation"][:6], boxes["@group_id"]) == ("114.59", masks["@group_id"])
    for back, region in zip(keys_of(path)["a"].values(), regions, strict=True):
        np.testing.assert_allclose(back.numbers, region.numbers, atol=1e-4)


DATUMARO = """
import json, sys, datumaro
data = datumaro.Dataset.import_from(sys.argv[1], "cvat")
labels = data.categories()[datumaro.AnnotationType.label]
print(json.dumps([
    [item.attributes["frame"] + 1, labels[each.label].name, [*map(float, each.get_bbox())]]
    for item in data for each in item.annotations if not each.attributes["outside"]
]))
"""


@pytest.mark.skipif(
    "DATUMARO_PYTHON" not in os.environ,
    reason="datumaro replaces opencv-python, so it needs a Python of its own",
)
def test_datumaro_reads_cvats_xml(save):
    command = [os.environ["DATUMARO_PYTHON"], "-c", DATUMARO, save("cvat")]
    rows = json.loads(subprocess.check_output(command))
    assert {(frame, name): tuple(box) for frame, name, box in rows} == SEEN


@pytest.mark.parametrize("form", ["coco", "yolo", "masks"])
def test_a_folders_frames_lend_their_names(save, form):
    files = [Path(f"shot.{10 * number}.png") for number in range(1, 5)]
    for file in files:
        write_image(file, IMAGE)
    path = save(form, clip=(clip := Clip.of_images(files)))
    assert boxes_of(path, clip) == SEEN
    if form == "coco":
        assert COCO(path).imgs[2]["file_name"] == "shot.20.png"
    else:
        assert len([*path.rglob("shot.20.png")]) == 1


@pytest.mark.parametrize("form", ["yolo", "masks"])
def test_a_stretch_that_is_run_again_replaces_only_its_own_frames(save, form):
    save(form)
    again = {3: {"cat": found(60), "dog": found(110, 70)}}
    with pytest.raises(ValueError, match="not empty; give --overwrite"):
        save(form, again)
    changed = {(3, name): result.box for name, result in again[3].items()}
    assert boxes_of(save(form, again, overwrite=True)) == SEEN | changed


@pytest.mark.parametrize(
    ("form", "out"), [("masks", "set/images"), ("yolo", "set"), ("masks", "l")]
)
def test_no_folder_of_inputs_is_written_into(save, form, out):
    (frames := Path("set/images")).mkdir(parents=True)
    write_image(frames / "00000.png", IMAGE)
    Path("l").symlink_to(frames)
    with pytest.raises(ValueError, match="holds an input"):
        save(form, path=out, inputs=[frames], overwrite=True)


@pytest.mark.parametrize(
    ("form", "names", "cause"),
    [("masks", map(str, range(1, 256)), "at most 254"), ("cvat", ["a\x01"], "XML cannot hold")],
)
def test_what_a_format_cannot_hold_is_refused_before_any_file_is_made(save, form, names, cause):
    with pytest.raises(ValueError, match=cause):
        save(form, {1: {name: found(1) for name in names}})
    assert not [*Path().iterdir()]


@pytest.mark.parametrize("form", PATHS)
def test_an_interrupted_run_leaves_whole_files_with_a_target_added_on_the_way(tmp_path, form):
    outputs, targets = Outputs(tmp_path / PATHS[form], form), [Target("red car", 1, "rectangle")]
    opened = outputs.open(targets, Frame(1, IMAGE), Playback(), CLIP)
    with pytest.raises(KeyboardInterrupt), opened as record:
        targets.append(Target("dog", 2, "rectangle"))
        for number, results in RUN.items():
            record(Frame(number, IMAGE), results)
        raise KeyboardInterrupt
    assert boxes_of(outputs.table) == SEEN
