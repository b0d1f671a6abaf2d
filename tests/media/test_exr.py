"""An OpenEXR sequence keeps its parts, channels and attributes, or a warning names them."""

import struct
from fractions import Fraction

import av
import numpy as np
import OpenEXR
import pytest
from clips import moving_luma

from framefill import read_frames

LIGHT = moving_luma(4).astype(np.float32) / 255
HEIGHT, WIDTH = LIGHT.shape[1:]


def folder_of(path, parts):
    path.mkdir()
    for number in range(4):
        OpenEXR.File([OpenEXR.Part(*part) for part in parts(number)]).write(str(path / f"{number}.exr"))
    return path


def colours(number, layer=""):
    return {layer + letter: LIGHT[number] for letter in "RGB"}


def box(left, top, width, height):
    return np.int32([left, top]), np.int32([left + width - 1, top + height - 1])


def parts_of(path):
    return OpenEXR.File(str(path), separate_channels=True).parts


@pytest.mark.parametrize(("left", "top"), [(10, 6), (-8, -4), (90, -4), (500, 0)])
def test_video_shows_the_display_window(tmp_path, left, top):
    header = {"dataWindow": box(left, top, WIDTH, HEIGHT), "displayWindow": box(0, 0, 100, 60)}
    source = folder_of(tmp_path / "in", lambda _: [(dict(header), {"Y": np.ones_like(LIGHT[0])})])
    expected = np.zeros((60, 100))
    expected[max(top, 0) : top + HEIGHT, max(left, 0) : left + WIDTH] = 255
    assert np.array_equal(next(read_frames(source))[..., 0], expected)


def test_rate_and_pixel_aspect_reach_video_and_images(tmp_path, fill):
    header = {"framesPerSecond": Fraction(30000, 1001), "pixelAspectRatio": 2.0}
    source = folder_of(tmp_path / "in", lambda number: [(dict(header), colours(number))])
    with av.open(str(fill(source, "out.mp4").output)) as file:
        assert (file.streams.video[0].average_rate, file.streams.video[0].sample_aspect_ratio) == (
            Fraction(60000, 1001),
            2,
        )
    done = fill(source, "out/", input_fps=10)
    assert (header | {"framesPerSecond": 20}).items() <= parts_of(done.output / "1.exr")[0].header.items()
    assert done.warnings == []


def test_channels_come_and_go_as_in_the_source(tmp_path, fill):
    source = folder_of(tmp_path / "in", lambda n: [({}, colours(n) | dict.fromkeys("AZ" if n else "", LIGHT[n]))])
    done = fill(source, "out/")
    assert ["Z" in parts_of(path)[0].channels for path in sorted(done.output.iterdir())] == [False] * 2 + [True] * 6
    assert np.array_equal(parts_of(done.output / "4.exr")[0].channels["Z"].pixels, LIGHT[2])
    assert done.warnings == []


def test_every_part_is_filled_and_identifiers_are_named(tmp_path, fill):
    def parts(number):
        hashes = np.float32([1e20, -5e-12])[(LIGHT[number] > 0.5).astype(int)]
        return [
            ({}, {"Layer.Depth.Z": 100 * LIGHT[number]}, "Layer.Depth"),
            ({"owner": "someone"}, colours(number, "Layer.Albedo."), "Layer.Albedo"),
            ({"cryptomatte/0a1b2c3/name": "Layer.ids"}, {"Layer.ids00.r": hashes}, "Layer.ids"),
            ({}, dict.fromkeys(colours(number, "Layer.Combined."), np.ones_like(hashes)), "Layer.Combined"),
        ]

    done = fill(source := folder_of(tmp_path / "in", parts), "out/")
    depth, albedo, combined = parts_of(done.output / "1.exr")
    assert [part.name() for part in (depth, albedo, combined)] == ["Layer.Depth", "Layer.Albedo", "Layer.Combined"]
    assert np.abs(depth.channels["Layer.Depth.Z"].pixels - 50 * (LIGHT[0] + LIGHT[1])).max() < 0.5
    assert albedo.header["owner"] == "someone"
    assert done.warnings == [
        "these EXR attributes are not carried: Layer.ids.cryptomatte/0a1b2c3/name",
        "these EXR channels are not carried: Layer.ids00.r",
    ]
    assert next(read_frames(source)).min() == 255


def test_channels_past_the_limit_are_named(tmp_path, fill):
    source = folder_of(tmp_path / "in", lambda n: [({}, colours(n) | {f"p{k:02}": LIGHT[n] for k in range(63)})])
    assert fill(source, "out/").warnings == ["these EXR channels are not carried: p61, p62"]


def test_attributes_that_change_are_named(tmp_path, fill):
    source = folder_of(tmp_path / "in", lambda number: [({"owner": "someone", "Frame": number}, colours(number))])
    assert fill(source, "out/").warnings == ["these EXR attributes are not carried: Frame"]
    assert "these EXR attributes are not carried: Frame, owner" in fill(source, "out.mkv").warnings


def packed(name, kind, value):
    return name + b"\0" + kind + b"\0" + struct.pack("<i", len(value)) + value


@pytest.mark.parametrize(
    "attribute",
    [
        (b"owner", b"string", b"Jos\xe9"),
        (b"Gr\xf6\xdfe", b"string", b""),
        (b"views", b"stringvector", b""),
        (b"captureRate", b"rational", bytes(8)),
        (b"deepImageState", b"deepImageState", b"\0"),
        (b"a name of more than thirty-one letters", b"own", b"\1\2"),
    ],
)
def test_odd_attributes_pass_unchanged(tmp_path, fill, attribute):
    odd = packed(*attribute)
    room = "x" * (len(odd) - len(packed(b"Q", b"string", b"")))
    header = {"Q": room, "lineOrder": OpenEXR.DECREASING_Y}
    for path in folder_of(tmp_path / "in", lambda number: [(dict(header), colours(number))]).iterdir():
        path.write_bytes(path.read_bytes().replace(packed(b"Q", b"string", room.encode()), odd))
    done = fill(tmp_path / "in", "out/")
    assert odd in (done.output / "1.exr").read_bytes()
    assert np.array_equal(list(read_frames(done.output))[::2], list(read_frames(tmp_path / "in")))
    assert done.warnings == []
