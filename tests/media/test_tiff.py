"""Every kind of TIFF is read, in a folder as in a stack, and what it holds is carried or named."""

from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from clips import make_clip, moving_luma
from PIL import Image, ImageCms, ImageOps

from framefill import read_frames
from framefill.errors import FramefillError
from framefill.media import open_source

GREY = moving_luma(4)
COLOUR = np.stack([GREY, 255 - GREY, GREY // 2], -1)
GEO = [(33550, "d", 3, (30.0, 30.0, 0.0)), (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)), (34737, "s", 0, "UTM|")]


def folder_of(path, pictures, each=lambda number: {}, suffix=".tif", **options):
    path.mkdir()
    for number, picture in enumerate(pictures):
        tifffile.imwrite(path / f"{number}{suffix}", picture, **options, **each(number))
    return path


def pillow_stack(path, images, **options):
    images[0].save(path, save_all=True, append_images=images[1:], **options)
    return path


def read_all(folder):
    return np.array([tifffile.imread(path) for path in sorted(folder.iterdir())])


def shown(path):
    return np.array(list(read_frames(path)), int)


@pytest.mark.parametrize(
    "options",
    [
        {"tile": (16, 16), "compression": "lzw"},
        {"compression": "jpeg"},
        {"compression": "zstd"},
        {"bigtiff": True, "byteorder": ">"},
    ],
)
@pytest.mark.parametrize("pictures", [GREY, COLOUR], ids=["grey", "colour"])
def test_storage_makes_no_difference(tmp_path, fill, pictures, options):
    done = fill(source := folder_of(tmp_path / "in", pictures, **options), "out/")
    assert np.array_equal(read_all(done.output)[::2], read_all(source))
    assert done.warnings == []


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["1", "P", "CMYK", "RGB"])
def test_colour_models_and_turns_show_as_in_a_viewer(tmp_path, fill, mode, orientation):
    images = [Image.fromarray(picture).convert(mode) for picture in COLOUR]
    stack = pillow_stack(tmp_path / "in.tif", images, tiffinfo={274: orientation})
    expected = images[1].convert("RGB")
    expected.getexif()[274] = orientation
    expected = np.array(ImageOps.exif_transpose(expected))
    done = fill(stack, "out.tif")
    assert np.abs(shown(stack)[1] - expected).max() <= 1
    assert np.abs(shown(done.output)[2] - expected).max() <= 1
    assert ["CMYK" in warning for warning in done.warnings] == [True] * (mode == "CMYK")


def test_subsampled_tiffs_as_ffmpeg_writes_them(tmp_path):
    (tmp_path / "in").mkdir()
    make_clip(tmp_path / "in/%d.tif", frames=3)
    error = shown(tmp_path / "in") - shown(make_clip(tmp_path / "in.y4m", frames=3))
    assert np.abs(error.mean((1, 2))).max() < 2
    assert np.median(np.abs(error)) < 3  # The decoders enlarge the chroma differently, which shows at edges.


@pytest.mark.parametrize("stored", [~GREY, ~GREY * np.uint16(257)])
def test_zero_may_be_white(tmp_path, fill, stored):
    source = folder_of(tmp_path / "in", stored, photometric="miniswhite")
    result = fill(source, "out/").output
    assert np.array_equal(read_all(result)[::2], stored)
    assert np.abs([shown(source)[..., 0] - GREY, shown(result)[::2, ..., 0] - GREY]).max() <= 1


def test_unlike_images_are_read_in_the_richest_form_and_the_first_size(tmp_path, fill):
    deep = np.dstack([COLOUR[2], GREY[2]]).astype(np.uint16) * 251
    pictures = [GREY[0], np.rot90(COLOUR[1]), deep, GREY[3].repeat(2, 0).repeat(2, 1)]
    source = folder_of(tmp_path / "in", pictures, lambda n: {"extratags": [(274, "H", 1, 6)] * (n == 1)})
    done = fill(source, "out/")
    result = read_all(done.output)[::2]
    assert np.array_equal(result[2], deep)
    assert np.array_equal(result[1, ..., :3], COLOUR[1].astype(int) * 257)
    assert np.array_equal(result[3, ..., 0], GREY[3].astype(int) * 257)
    assert (done.warnings, len(done.notes)) == ([], 1)


def test_every_page_of_the_files_in_a_folder_is_read(tmp_path, fill):
    (tmp_path / "in").mkdir()
    for number, picture in enumerate(GREY):
        pillow_stack(tmp_path / f"in/{number}.tif", [Image.fromarray(picture), Image.fromarray(~picture)])
    assert np.array_equal(read_all(fill(tmp_path / "in", "out/").output)[::2], np.stack([GREY, ~GREY], 1))
    timed = folder_of(tmp_path / "timed", [GREY[:2], GREY[2:]], imagej=True, metadata={"axes": "TYX"})
    assert np.array_equal(tifffile.imread(fill(timed, "out.tif").output)[::2], GREY)


def test_ome_series_that_spans_a_folder_is_read_once(tmp_path, fill):
    place = '<TiffData FirstT="{0}" PlaneCount="1" IFD="0"><UUID FileName="{0}.ome.tif">u{0}</UUID></TiffData>'
    places = "".join(map(place.format, range(4)))
    sizes = f'SizeX="{GREY.shape[2]}" SizeY="{GREY.shape[1]}" SizeZ="1" SizeC="1" SizeT="4" TimeIncrement="8"'
    pixels = f'<Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint8" {sizes}>{places}</Pixels>'

    def described(number):
        return {"description": f'<OME UUID="u{number}"><Image ID="Image:0">{pixels}</Image></OME>'}

    done = fill(folder_of(tmp_path / "in", GREY, described, ".ome.tif", metadata=None, ome=False), "out.tif")
    assert np.array_equal(tifffile.imread(done.output)[::2], GREY)
    assert 'TimeIncrement="4.0"' in tifffile.tiffcomment(done.output)


@pytest.mark.parametrize(
    ("axes", "name"),
    [*((axes, "in.ome.tif") for axes in ("CTZYX", "ZCTYX", "TZCYX")), ("CZTYX", "in.tif"), ("CZYXT", "in.tif")],
)
def test_the_time_axis_is_the_one_filled(tmp_path, fill, axes, name):
    truth = np.random.default_rng(1).integers(0, 256, (4, 3, 2, 16, 24), np.uint8)
    stored = truth.transpose(["TZCYX".index(axis) for axis in axes])
    tifffile.imwrite(tmp_path / name, stored, photometric="minisblack", metadata={"axes": axes})
    with tifffile.TiffFile(fill(tmp_path / name, "out.tif").output) as file:
        series = file.series[0]
        assert np.array_equal(series.asarray().transpose([series.axes.index(axis) for axis in "TZCYX"])[::2], truth)
        assert file.is_ome == ("ome" in name)


def test_frames_stored_as_the_colours_of_one_page(tmp_path, fill):
    tifffile.imwrite(
        tmp_path / "in.tif", GREY[:3], photometric="rgb", planarconfig="separate", metadata={"axes": "TYX"}
    )
    assert np.array_equal(tifffile.imread(fill(tmp_path / "in.tif", "out.tif").output)[::2], GREY[:3])


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize(("axes", "spacing"), [("TCYX", 2.5), ("ZCYX", 0.625)])
def test_imagej_properties_are_carried_or_restated(tmp_path, fill, axes, spacing, byteorder):
    luts = list(np.random.default_rng(2).integers(0, 256, (2, 3, 256), np.uint8))
    same = {"unit": "um", "cf": 0, "c0": -5.5, "c1": 2, "vunit": "HU", "Info": "Größe", "Ranges": (0.0, 9.0, 1.0, 8.0)}
    metadata = same | {"axes": axes, "spacing": 2.5, "finterval": 6, "fps": 5, "LUTs": luts, "Labels": list("abcdefgh")}
    tifffile.imwrite(
        tmp_path / "in.tif", np.stack([GREY, ~GREY], 1), imagej=True, metadata=metadata, byteorder=byteorder
    )
    done = fill(tmp_path / "in.tif", "out.tif", factor=2, slow=2)
    with tifffile.TiffFile(done.output) as file:
        assert (same | {"spacing": spacing, "finterval": 1.5, "fps": 10}).items() <= file.imagej_metadata.items()
        assert np.array_equal(file.imagej_metadata["LUTs"], luts)
        assert (file.series[0].axes, file.series[0].shape[:2]) == (axes, (16, 2))
    assert done.warnings == ["these ImageJ properties are not carried: Labels"]
    assert "finterval" in fill(tmp_path / "in.tif", "ramp.tif", ramp="0=1,2f=3").warnings[0]


def test_imagej_palette_tints_values_that_stay_values(tmp_path, fill):
    palette = np.zeros((3, 256), np.uint16)
    palette[1] = np.arange(256) * 257
    tifffile.imwrite(tmp_path / "in.tif", GREY, imagej=True, colormap=palette, metadata={"axes": "TYX"})
    with tifffile.TiffFile(fill(tmp_path / "in.tif", "out.tif").output) as file:
        assert np.array_equal(file.asarray()[::2], GREY)
        assert np.array_equal(file.pages.first.colormap, palette)
    assert np.array_equal(shown(tmp_path / "in.tif"), GREY[..., None] * [0, 1, 0])


def test_ome_description_is_carried_and_the_rest_is_named(tmp_path, fill):
    metadata = {"axes": "TCYX", "PhysicalSizeX": 0.25, "PhysicalSizeXUnit": "µm", "TimeIncrement": 3}
    metadata |= {"Channel": {"Name": ["GFP", "DAPI"]}, "Plane": {"DeltaT": list(range(8))}}
    with tifffile.TiffWriter(tmp_path / "in.ome.tif") as file:
        file.write(np.stack([GREY, ~GREY], 1), metadata=metadata)
        file.write(GREY[:2], metadata={"axes": "TYX", "Name": "well B"})
    done = fill(tmp_path / "in.ome.tif", "out.ome.tif")
    (pixels,) = ElementTree.fromstring(tifffile.tiffcomment(done.output)).findall(".//{*}Pixels")
    expected = {"PhysicalSizeX": "0.25", "PhysicalSizeXUnit": "µm", "TimeIncrement": "1.5", "SizeT": "8"}
    assert expected.items() <= pixels.attrib.items()
    assert [channel.get("Name") for channel in pixels.findall("{*}Channel")] == ["GFP", "DAPI"]
    assert "Plane.DeltaT" in done.warnings[0]
    assert done.warnings[1:] == ["these TIFF series are not carried: well B"]
    images = sorted(fill(tmp_path / "in.ome.tif", "out/").output.iterdir())
    assert np.array_equal(tifffile.imread(images[2]), [GREY[1], ~GREY[1]])


@pytest.mark.parametrize("name", ["out/", "out.tif"])
def test_any_tag_is_carried_unless_it_changes(tmp_path, fill, name):
    def tags(number):
        return {"extratags": [*GEO, (65000, "2I", 2, (1, 2, 3, 4)), (315, "s", 0, b"Jos\xe9"), (65001, "I", 1, number)]}

    source = folder_of(tmp_path / "in", GREY, tags, byteorder=">", description="a note", resolution=(300, 150))
    done = fill(source, name)
    with (
        tifffile.TiffFile(source / "0.tif") as given,
        tifffile.TiffFile(done.output / "1.tif" if "/" in name else done.output) as file,
    ):
        for code in (33550, 34735, 34737, 65000, 315, 270, 282, 283, 296):
            assert file.pages.first.tags[code].value == given.pages.first.tags[code].value
    assert done.warnings == ["these TIFF tags are not carried: 65001"]
    assert "ModelPixelScaleTag" in fill(source, "out.mp4").warnings[0]


def test_profile_reaches_images_and_video(tmp_path, fill):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    source = folder_of(tmp_path / "in", COLOUR, iccprofile=profile)
    images, video = fill(source, "out/"), fill(source, "out.mp4")
    with Image.open(images.output / "1.tif") as image:
        assert image.info["icc_profile"] == profile
    assert profile in video.output.read_bytes()
    assert not [warning for warning in images.warnings + video.warnings if "ICC" in warning or "Profile" in warning]


@pytest.mark.parametrize(
    ("kind", "void"), [("f4", np.nan), ("f4", -9999), ("f8", -1.7e308), ("i2", -32768), ("u1", 0), ("i4", -(2**31))]
)
def test_missing_values_stay_missing_and_taint_nothing(tmp_path, fill, kind, void):
    truth = (moving_luma(7) // 2 + 100).astype(kind)
    stack = truth[::2].copy()
    stack[:, 10:20, 10:20] = stack[2, 30:34, 30:34] = void
    tifffile.imwrite(tmp_path / "in.tif", stack, photometric="minisblack", extratags=[(42113, "s", 0, str(void))])
    result = tifffile.imread(fill(tmp_path / "in.tif", "out.tif", method="motion").output)
    assert np.array_equal(result[::2], stack, equal_nan=True)
    holes = np.isnan(result) | (result == void)
    assert np.array_equal(holes[3], holes[2] | holes[4])
    assert np.abs(result[3][~holes[3]].astype(float) - truth[3][~holes[3]]).mean() < 2
    assert any("missing values" in warning for warning in fill(tmp_path / "in.tif", "out.mkv").warnings)


def test_a_value_is_never_mistaken_for_no_data(tmp_path, fill):
    stack = np.broadcast_to(np.int16([-4, 4])[:, None, None], (2, 16, 16))
    tifffile.imwrite(tmp_path / "in.tif", stack, extratags=[(42113, "s", 0, "0")])
    assert (tifffile.imread(fill(tmp_path / "in.tif", "out.tif", scenes="none").output)[1] == 1).all()


def test_unlike_measurements_are_refused(tmp_path, fill):
    with pytest.raises(FramefillError, match=r"1\.tif: differs"):
        fill(folder_of(tmp_path / "in", [GREY[0], GREY[1].astype("f4")]), "out/")


def test_long_job_gives_the_files_of_a_short_one(tmp_path, fill):
    source = folder_of(tmp_path / "in", moving_luma(12).astype("f4"), extratags=GEO)
    whole, long = fill(source, "whole/").output, fill(source, "long/", input_fps=Fraction(1, 2)).output
    assert [path.read_bytes() for path in sorted(long.iterdir())] == [p.read_bytes() for p in sorted(whole.iterdir())]


@pytest.mark.parametrize("channels", [3, 4])
def test_a_tiff_of_another_shape_gets_opaque_black_bars(tmp_path, channels):
    for number, size in enumerate([(16, 32), (32, 32)]):
        tifffile.imwrite(tmp_path / f"{number}.tif", np.full((*size, channels), 200, np.uint8), photometric="rgb")
    _, square = open_source(tmp_path).frames()
    rows = [[bar] * 8 + [200] * 16 + [bar] * 8 for bar in (0, 0, 0, 255)[:channels]]
    assert [plane.tolist() for plane in square.planes] == [[row] * 16 for row in rows]
