"""Each dataset as it is downloaded, in small."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from structrack.regions import Region
from structrack.vot import datasets
from structrack.vot.datasets.base import Dataset
from structrack.vot.datasets.layouts import gather_sequences
from structrack.vot.datasets.uav123 import STARTS


@pytest.fixture(autouse=True)
def in_a_folder_with_an_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("image.jpg", np.zeros((24, 32, 3), np.uint8))


def images(pattern, numbers):
    Path(pattern).parent.mkdir(parents=True)
    for number in numbers:
        os.link("image.jpg", pattern.format(number))


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def rows(lefts):
    return "".join(f"{x},2,3,4\n" if x else "NaN,NaN,NaN,NaN\n" for x in lefts)


def found(source="data"):
    return {sequence.name: sequence for sequence in gather_sequences([Path(source)], [])}


def summary(sequence):
    """The numbers of its images, then each object's left edges: None if absent, "?" if unknown."""
    lefts = (
        [row.box[0] if isinstance(row, Region) else row and "?" for row in each]
        for each in sequence.objects.values()
    )
    return [int(frame.stem) for frame in sequence.frames], *lefts


def test_uav123_cuts_its_videos_into_parts():
    images("data/UAV123/data_seq/UAV123/bird1/{:06d}.jpg", range(1, 1580))
    images("data/UAV123/data_seq/UAV123/car1_s/{:06d}.jpg", range(1, 5))
    for name in ("bird1_1", "bird1_2", "bird1_3", "car1_s"):
        write(f"data/UAV123/anno/UAV123/{name}.txt", rows([1, None, 3]))
    write("data/UAV123/anno/UAV123/att/bird1_2.txt", "1,0,0,1,0,0,0,0,0,0,0,1")
    write("data/UAV123/anno/UAV20L/bird1.txt", rows([7] * 1579))
    sequences = found()
    assert {name: summary(each) for name, each in sequences.items()} == {
        name: ([first, first + 1, first + 2], [1, None, 3])
        for name, first in {"bird1_1": 1, "bird1_2": 775, "bird1_3": 1573, "car1_s": 1}.items()
    }
    assert set(sequences["bird1_2"].tags) == {"SV", "FM", "SOB"}
    assert len(found("data/UAV123/anno/UAV20L")["bird1"].frames) == 1579
    write("data/UAV123/anno/UAV123/car1_s.txt", rows([1] * 5))
    with pytest.raises(ValueError, match="car1_s lacks image number 5"):
        found()


def test_uav123s_parts_make_123_sequences_of_91_videos():
    assert len(STARTS) - len({video for video, _ in STARTS.values()}) == 123 - 91


def test_uav123_at_10_frames_a_second_has_the_same_cuts():
    images("data/data_seq/UAV123_10fps/uav1/{:06d}.jpg", range(1, 830))
    write("data/anno/UAV123_10fps/uav1_3.txt", rows([1, 2]))
    assert (summary(found()["uav1_3"]), found()["uav1_3"].fps) == (([825, 826], [1, 2]), 10)


@pytest.mark.parametrize(("first", "spare"), [(0, 0), (1, 0), (1, 1)])
def test_nfs_has_two_rates_and_the_rows_of_the_faster(first, spare):
    lines = (f'0 {n + 1} 2 {n + 4} 6 {n + first} {n == 8:d} 0 1 "toy car"\n' for n in range(20))
    text = "".join(lines)
    for fps, count in ((240, 20), (30, 3)):
        images(f"data/toy/{fps}/toy/{{:05d}}.jpg", range(1, count + spare + 1))
        write(f"data/toy/{fps}/toy.txt", text)
    slow, fast = found()["toy-30"], found()["toy-240"]
    assert summary(slow) == ([1, 2, 3], [1, None, 17])
    assert summary(fast) == ([*range(1, 21)], [*range(1, 9), None, *range(10, 21)])
    assert (slow.fps, fast.fps, fast.objects[""][0].box) == (30, 240, (1, 2, 3, 4))
    assert list(found("data/toy/30")) == ["toy-30"]
    write("data/toy/240/toy.txt", text * 2)
    with pytest.raises(ValueError, match="has 40 rows for"):
        found()


def test_tc128_has_a_range_of_frames_by_their_numbers():
    images("data/Ball_ce1/img/{:04d}.jpg", range(3, 10))
    for kind, text in {"gt": rows([5, 6, 7]), "frames": "5,7\r\n", "att": "FM\r\nBC\r\n"}.items():
        write(f"data/Ball_ce1/Ball_ce1_{kind}.txt", text)
    assert summary(found()["Ball_ce1"]) == ([5, 6, 7], [5, 6, 7])
    assert set(found()["Ball_ce1"].tags) == {"FM", "BC"}
    write("data/Ball_ce1/Ball_ce1_frames.txt", "5,8")
    with pytest.raises(ValueError, match="3 rows for 4 frames"):
        found()


def test_trackingnet_counts_from_0_and_withholds_its_test_rows():
    for part, name, lefts in (("TRAIN_0", "-a_0", range(1, 12)), ("TEST", "b_0", [9])):
        images(f"data/{part}/frames/{name}/{{}}.jpg", range(11))
        write(f"data/{part}/anno/{name}.txt", rows(lefts))
    assert summary(found()["-a_0"]) == ([*range(11)], [*range(1, 12)])
    assert summary(found()["b_0"]) == ([*range(11)], [9])
    write("data/TRAIN_1/anno/c_0.txt", rows([1]))
    write("data/TRAIN_1/zips/c_0.zip", "")
    with pytest.raises(ValueError, match=r"unpack .*c_0\.zip"):
        found()


def test_alov_begins_at_its_first_annotated_frame():
    images("data/imagedata++/01-Light/01-Light_video00001/{:08d}.jpg", range(1, 9))
    file = "data/alov300++_rectangleAnnotation_full/01-Light/01-Light_video00001.ann"
    write(file, "2 4 2 1 2 1 6 4 6\n7 5.5 6 5.5 2 8.5 2 8.5 6 \n")
    (sequence,) = found().values()
    assert summary(sequence) == ([*range(2, 9)], [1, "?", "?", "?", "?", 5.5, "?"])
    assert (sequence.objects[""][0].box, set(sequence.tags)) == ((1, 2, 3, 4), {"Light"})
    write(file, "2 4 2 1 2 1 6 4 6\n9 4 2 1 2 1 6 4 6\n")
    with pytest.raises(ValueError, match="annotates frame 9, but there are 8"):
        found()


def davis(name, masks, size="480p", palette=True):
    """Each of the three frames' masks maps labels to their left edge."""
    images(f"data/JPEGImages/{size}/{name}/{{:05d}}.jpg", range(3))
    Path(f"data/Annotations/{size}/{name}").mkdir(parents=True)
    for number, lefts in enumerate(masks):
        pixels = np.zeros((24, 32), np.uint8)
        for label, left in lefts.items():
            pixels[2:6, left : left + 3] = label
        picture = Image.fromarray(pixels)
        if palette:
            picture.putpalette(bytes(range(256)) * 3)
        picture.save(f"data/Annotations/{size}/{name}/{number:05d}.png")


def test_davis_2017_has_numbered_objects_and_lists_of_names():
    davis("dogs", [{1: 4, 2: 9, 255: 0}, {2: 10}, {1: 6, 2: 11}])
    davis("test", [{1: 5}])
    write("data/ImageSets/2017/val.txt", "dogs\n")
    write("data/ImageSets/2016/val.txt", "dogs\n")
    assert summary(found()["dogs"]) == ([0, 1, 2], [4, None, 6], [9, 10, 11])
    assert summary(found()["test"]) == ([0, 1, 2], [5])
    assert set(found()["dogs"].tags) == {"val"}
    assert list(found("data/ImageSets/2017/val.txt")) == ["dogs"]
    merged = found("data/ImageSets/2016/val.txt")["dogs"]
    assert summary(merged) == ([0, 1, 2], [4, 10, 6])
    assert merged.objects[""][0].mask.pixels.sum() == 24


def test_davis_2016_has_white_objects_and_lists_of_frames():
    for size, left in (("480p", 4), ("1080p", 8)):
        davis("bear", [{255: left}, {}, {255: left}], size, palette=False)
        line = "/JPEGImages/{0}/bear/{1:05d}.jpg /Annotations/{0}/bear/{1:05d}.png \n"
        write(f"data/ImageSets/{size}/train.txt", "".join(line.format(size, n) for n in range(3)))
    assert summary(found()["bear"]) == ([0, 1, 2], [4, None, 4])
    assert summary(found("data/ImageSets/1080p/train.txt")["bear"])[1] == [8, None, 8]


def test_an_unknown_layout_is_refused_with_the_known_ones():
    images("data/clip/{}.jpg", range(3))
    with pytest.raises(ValueError, match=r"ALOV, DAVIS, GOT-10k, .*--annotation"):
        found()


def test_the_manuals_dataset_needs_only_its_own_file(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[4] / "docs/datasets.md").read_text()
    write("added/birds.py", manual.split("```python")[1].split("```")[0])
    gather_sequences([], [])  # so that the list to restore is the full one
    monkeypatch.setattr(Dataset, "known", list(Dataset.known))
    monkeypatch.setattr(datasets, "__path__", [*datasets.__path__, str(tmp_path / "added")])
    images("data/birds/owl/{}.jpg", range(2))
    write("data/boxes/owl.csv", rows([5, 6]))
    assert summary(found()["owl"]) == ([0, 1], [5, 6])
