"""OpenEXR, floating-point TIFF and stacks come back in their own form, and sequences under their own names."""

import os
from functools import partial

import numpy as np
import OpenEXR
import pytest
import tifffile
from clips import make_clip, moving_luma, read_luma
from PIL import Image

from framefill.errors import FramefillError

TRUTH = moving_luma(7).astype(np.float32)
LIGHT = (TRUTH / 64) ** 2 - 0.25  # beyond white, and below black


@pytest.fixture
def fill(fill):
    return partial(fill, method="motion", quality="balanced")


def assert_filled(result, truth):
    result, truth = np.asarray(result, np.float64), np.asarray(truth, np.float64)
    assert len(result) == 8
    assert np.array_equal(result[::2], truth[::2])
    assert np.abs(result[3] - truth[3]).mean() < 0.4 * np.abs((truth[2] + truth[4]) / 2 - truth[3]).mean()


def exr_folder(path, channels, header=lambda number: {}):
    path.mkdir()
    for number in range(4):
        planes = {name: np.ascontiguousarray(frames[2 * number]) for name, frames in channels.items()}
        OpenEXR.File(header(number), planes).write(str(path / f"shot.{1001 + number}.exr"))
    return path


def opened(folder):
    return [OpenEXR.File(str(path), separate_channels=True) for path in sorted(folder.iterdir())]


@pytest.mark.parametrize("kind", [np.float16, np.float32])
def test_exr_keeps_its_channels_types_names_and_attributes(tmp_path, fill, kind):
    channels = dict.fromkeys("RGB", LIGHT.astype(kind)) | {"A": np.ones_like(LIGHT, kind), "Z": 1000 + TRUTH}
    header = {"compression": OpenEXR.PIZ_COMPRESSION, "owner": "someone"}
    done = fill(exr_folder(tmp_path / "in", channels | {"id": TRUTH.astype(np.uint32)}, lambda _: dict(header)))
    assert sorted(path.name for path in done.output.iterdir()) == [f"shot.{n}.exr" for n in range(1001, 1009)]
    images = opened(done.output)
    for name in "RZ":
        assert_filled([image.channels()[name].pixels for image in images], channels[name])
    types = {name: channel.pixels.dtype for name, channel in images[1].channels().items()}
    assert types == {n: c.dtype for n, c in channels.items()}
    assert header.items() <= images[1].header().items()
    assert done.warnings == ["these EXR channels are not carried: id"]


def test_exr_windows_that_differ_share_one_picture(tmp_path, fill):
    def header(number):
        corner = np.array([4 * number - 8, 2], np.int32)
        return {"dataWindow": (corner, corner + np.array(TRUTH.shape[:0:-1], np.int32) - 1)}

    images = opened(fill(exr_folder(tmp_path / "in", {"Y": LIGHT}, header), "out/", method="blend").output)
    assert images[2].header()["dataWindow"][0].tolist() == [-8, 2]
    assert np.array_equal(images[2].channels()["Y"].pixels, np.pad(LIGHT[2], ((0, 0), (4, 8))))


def test_exr_into_video_is_shown_with_a_curve_and_its_losses_are_told(tmp_path, fill):
    grey = np.full_like(LIGHT, 0.214)
    done = fill(exr_folder(tmp_path / "in", dict.fromkeys("RGB", grey)), "grey.mp4", method="blend")
    assert read_luma(done.output).mean() == pytest.approx(64 + 876 / 2, abs=4)  # in 10 bits
    warnings = " ".join(
        fill(exr_folder(tmp_path / "hot", {"Y": LIGHT, "Z": TRUTH}), "hot.mp4", method="blend").warnings
    )
    assert "were clipped" in warnings
    assert "channels besides" in warnings


@pytest.mark.parametrize("options", [{}, {"compression": "lzw", "predictor": True}, {"byteorder": ">"}])
@pytest.mark.parametrize("kind", [np.float16, np.float32, np.int16])
def test_tiff_images_keep_their_type(tmp_path, fill, kind, options):
    truth = np.stack([100 * LIGHT] * 3, -1).astype(kind)
    (tmp_path / "in").mkdir()
    for number, picture in enumerate(truth[::2]):
        tifffile.imwrite(tmp_path / f"in/t{number:02}_gfp.tif", picture, photometric="rgb", **options)
    done = fill(tmp_path / "in", "out/")
    result = [tifffile.imread(done.output / f"t{number:02}_gfp.tif") for number in range(8)]
    assert (result[1].dtype, done.warnings) == (kind, [])
    assert_filled(result, truth)


@pytest.mark.parametrize(
    ("truth", "options"),
    [
        (TRUTH.astype(np.uint8), {"photometric": "minisblack", "compression": "zlib"}),
        (np.stack([TRUTH] * 3, -1).astype(np.uint16), {"photometric": "rgb", "byteorder": ">"}),
        (LIGHT, {"photometric": "minisblack", "bigtiff": True}),
        (np.stack([TRUTH, 255 - TRUTH], 1).astype(np.uint16), {"imagej": True, "metadata": {"axes": "TCYX"}}),
    ],
)
def test_a_stack_comes_back_as_a_stack(tmp_path, fill, truth, options):
    tifffile.imwrite(tmp_path / "cells.tif", truth[::2], resolution=(5, 5), **options)
    done = fill(tmp_path / "cells.tif", None)
    with tifffile.TiffFile(done.output) as result:
        assert (result.pages.first.resolution, result.is_imagej) == ((5, 5), "imagej" in options)
        assert (done.output.name, result.series[0].dtype, done.warnings) == ("cells_48fps.tif", truth.dtype, [])
        assert_filled(result.asarray(), truth)


def test_pages_appended_one_by_one_are_a_stack(tmp_path, fill):
    for picture in LIGHT[::2]:
        tifffile.imwrite(tmp_path / "in.tif", picture, append=True)
    assert_filled(tifffile.imread(fill(tmp_path / "in.tif", "out.tif").output), LIGHT)
    tifffile.imwrite(tmp_path / "in.tif", LIGHT[0, 1:], append=True)
    with pytest.raises(FramefillError, match="picture 4 differs"):
        fill(tmp_path / "in.tif", "odd.tif")


def test_video_goes_into_a_stack_and_back(tmp_path, fill):
    clip = make_clip(tmp_path / "in.mp4", frames=3)
    stack, images = fill(clip, "out.tif").output, fill(clip, "out/").output
    assert np.abs(tifffile.imread(stack)[1] - np.array(Image.open(images / "00000002.png"), int)).mean() < 1
    assert len(read_luma(fill(stack, "back.mp4").output)) == 12


def test_replacing_a_sequence_spares_files_that_only_look_alike(tmp_path, fill):
    for folder, numbers in {"in": (10, 11), "out": (9, *range(10, 16), 17)}.items():
        (tmp_path / folder).mkdir()
        for number in numbers:
            Image.new("L", (16, 16)).save(tmp_path / folder / f"100% -{number:03}.png")
    with pytest.raises(FramefillError, match="-y"):
        fill(tmp_path / "in", "out/")
    names = {path.name for path in fill(tmp_path / "in", "out/", overwrite=True).output.iterdir()}
    assert names == {f"100% -{number:03}.png" for number in (9, *range(10, 16), 17)}


@pytest.mark.parametrize("name", ["in/shot.1002.exr", "in.tif"])
def test_a_cut_off_file_is_a_clear_error(tmp_path, fill, name):
    exr_folder(tmp_path / "in", {"Y": LIGHT})
    tifffile.imwrite(tmp_path / "in.tif", LIGHT, photometric="minisblack")
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:3000])
    with pytest.raises(FramefillError, match=name.replace("/", r"\\" if os.name == "nt" else "/")):
        fill(tmp_path / name.partition("/")[0], "out/")
    assert not (tmp_path / "out").exists()


def test_names_gain_the_digits_that_keep_them_sorted(tmp_path, fill):
    (tmp_path / "in").mkdir()
    for number, frame in enumerate(TRUTH[:6], 1):
        tifffile.imwrite(tmp_path / "in" / f"shot_{number}.tif", frame.astype(np.uint8))
    for factor, digits in ((2, 2), (20, 3), (1.5, 1)):
        done = fill(tmp_path / "in", f"{factor}/", factor=factor, method="blend")
        expected = [f"shot_{number:0{digits}}.tif" for number in range(1, int(6 * factor) + 1)]
        assert sorted(path.name for path in done.output.iterdir()) == expected
