"""The numbers of images: what they say of an input, and which ones an output gets."""

import random

import cv2
import numpy as np
import pytest
from clips import make_clip, moving_luma

from framefill.errors import FramefillError
from framefill.media.reading.sequence import placed_by_number

LUMA = moving_luma(9)


def shots(folder, indices, name=lambda index: f"shot.{1001 + index}.png", dtype=np.uint8):
    folder.mkdir(exist_ok=True)
    for index in indices:
        cv2.imwrite(str(folder / name(index)), LUMA[index].astype(dtype))
    return folder


def pictures(folder):
    return {file.name: cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in sorted(folder.iterdir())}


@pytest.mark.parametrize(
    ("pattern", "step", "dtype"),
    [("shot.{}.png", 1, np.uint8), ("{}_left.png", 10, np.uint8), ("a{}.tif", 2, np.float32)],
)
def test_repair_draws_the_missing_images_and_keeps_all_numbers(tmp_path, fill, pattern, step, dtype):
    def name(index):
        return pattern.format(1000 + step * index)

    present = [0, 1, 2, 5, 6, 8]
    done = fill(shots(tmp_path / "in", present, name, dtype), "out/", repair=True, method="motion")
    result = pictures(done.output)
    assert list(result) == [name(index) for index in range(9)]
    assert all(np.array_equal(result[name(index)], LUMA[index]) for index in present)
    assert all(abs(result[name(index)] - LUMA[index].astype(float))[:, 8:-8].mean() < 3 for index in (3, 4, 7))
    assert (done.warnings, done.tally.new) == ([], 3)


def test_other_jobs_keep_the_times_and_name_the_holes(tmp_path, fill):
    done = fill(shots(tmp_path / "in", [0, 1, 2, 4, 5]), "out/")
    result = np.array(list(pictures(done.output).values()))
    assert np.array_equal(result[[0, 2, 4, 8, 10]], LUMA[[0, 1, 2, 4, 5]])
    assert len({picture.tobytes() for picture in result[:11]}) == 11
    assert "shot.1004.png" in done.warnings[0]


@pytest.mark.parametrize("present", [range(9), [0, 1, 2, 4, 5, 6, 7, 8]])
def test_a_range_at_the_same_rate_keeps_its_numbers(tmp_path, fill, present):
    result = pictures(fill(shots(tmp_path / "in", present), "out/", start="4f", end="7f", factor=1).output)
    assert list(result) == ["shot.1005.png", "shot.1006.png", "shot.1007.png"]
    assert np.array_equal(list(result.values()), LUMA[4:7])


@pytest.mark.parametrize(
    "numbers",
    [[10, 20, 30], [12, 13, 47, 48], [0, 33, 67, 100], [1, 2, 10**11], [*range(1200, 1260), *range(1300, 1360)]],
)
def test_numbers_that_are_no_count_of_frames_give_only_the_order(numbers):
    names = [f"{number}.png" for number in numbers]
    assert placed_by_number(names).names == names


@pytest.mark.parametrize("seed", range(20))
def test_any_few_holes_are_found(seed):
    rng = random.Random(seed)
    first, step = rng.randrange(2000), rng.choice([1, 1, 2, 5])
    names = [f"v2.{first + step * index:04}.exr" for index in range(30)]
    holes = rng.sample(range(1, 29), rng.randrange(1, 8))
    sequence = placed_by_number([name for index, name in enumerate(names) if index not in holes])
    assert sequence.missing == {index: names[index] for index in holes}
    assert [sequence.missing.get(index, name) for index, name in enumerate(sequence.names)] == names


@pytest.mark.parametrize(("digits", "replaced"), [(1, 6), (4, 0)])
def test_overwriting_touches_only_the_names_that_it_writes(tmp_path, fill, digits, replaced):
    source = shots(tmp_path / "in", range(3), lambda index: f"shot_{index + 1}.png")
    (folder := tmp_path / "out").mkdir()
    earlier = [folder / f"shot_{number:0{digits}}.png" for number in range(1, 21)]
    for file in earlier:
        file.write_bytes(b"mine")
    if replaced:
        with pytest.raises(FramefillError, match="exist"):
            fill(source, "out/")
    (warning,) = fill(source, "out/", overwrite=True).warnings
    assert [file.read_bytes() == b"mine" for file in earlier] == [False] * replaced + [True] * (20 - replaced)
    assert "older images remain" in warning


@pytest.mark.parametrize("photos", [0, 2])
def test_a_video_in_a_folder_is_not_passed_over(tmp_path, fill, photos):
    make_clip(shots(tmp_path / "in", range(photos)) / "Holiday.MOV", frames=2)
    with pytest.raises(FramefillError, match=r"Holiday\.MOV"):
        fill(tmp_path / "in")
