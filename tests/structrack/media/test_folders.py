import itertools

import pytest

from structrack.media.folders import list_images, missing_images


@pytest.mark.parametrize("pattern", ["{}.jpg", "{:04d}.JPG", "img{:04d}.png", "take 2 ({}).jpeg"])
def test_frames_come_in_numeric_order_without_strays(tmp_path, pattern):
    names = [pattern.format(number) for number in range(1, 12)]
    for name in [*names, "Thumbs.db", "._" + names[0], "groundtruth.txt", "cover.png"]:
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == names


def test_a_gap_counts_only_among_consecutive_frames(tmp_path):
    frames = [tmp_path / f"cam2_{number:03d}.png" for number in (7, 8, 9, 12, 13)]
    assert missing_images(frames) == {frames[3]: tmp_path / "cam2_010.png"}
    assert missing_images([tmp_path / f"{number}.png" for number in range(0, 50, 10)]) == {}


@pytest.mark.parametrize(
    "patterns", [("left{}.png", "right{}.png"), ("{}.jpg", "{}.png"), ("0{}.jpg", "{}.jpg")]
)
def test_two_series_in_one_folder_are_not_mixed(tmp_path, patterns):
    for pattern, number in itertools.product(patterns, (1, 2)):
        (tmp_path / pattern.format(number)).touch()
    with pytest.raises(ValueError, match=" and ".join(patterns).format(1, 1)):
        list_images(tmp_path)
