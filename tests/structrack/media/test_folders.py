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


@pytest.mark.parametrize(
    "stems",
    [
        [str(number / 4) for number in range(4, 50)],
        [f"t={number / 4:g}s" for number in range(4, 50)],
        [f"{number / 100:g}" for number in range(250)],
        [f"{number / 25:.3f}" for number in range(300)],
        [f"take1.{number}" for number in range(1, 30)],
        ["1305031102.875304", "1305031102.91", "1305031103.011304"],
        [str(1403636579763555584 + number) for number in range(12)],
        [f"cam_{number}e{number}" for number in (1, 2, 10)],
    ],
    ids=lambda stems: stems[1],
)
def test_decimals_counts_and_time_stamps_are_in_order_and_have_no_gaps(tmp_path, stems):
    for stem in stems:
        (tmp_path / f"{stem}.png").touch()
    assert [path.stem for path in list_images(tmp_path)] == stems
    assert missing_images(list_images(tmp_path)) == {}
