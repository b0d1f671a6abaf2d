"""Shape, colour, depth and transparency come through."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import decoded, ffmpeg, make_clip, moving_luma, read_luma, read_times, write_y4m

import framefill
from framefill.errors import FramefillError
from framefill.frame import Frame
from framefill.media import Request, open_source, plan_output

DEEP_ALPHA = ["-c:v", "prores_ks", "-profile:v", 4444, "-vf"]
HALF_CLEAR = "format=rgba,geq=r='r(X,Y)':g='g(X,Y)':b='b(X,Y)':a='255*lt(X,32)'"
MASTERING = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"


def as_shown(path, pixel_format="rgb24", *options):
    """The first frame as a player shows it: turned, and converted by its tags."""
    scale = "scale=32:32:flags=area+accurate_rnd+full_chroma_int"
    data = ffmpeg(*options, "-i", path, "-frames:v", 1, "-vf", scale, "-pix_fmt", pixel_format, "-f", "rawvideo", "-")
    return np.frombuffer(data, np.uint8).reshape(32, 32, -1).astype(float)


def raw(path, pixel_format, *options):
    return ffmpeg("-i", path, *options, "-fps_mode", "passthrough", "-pix_fmt", pixel_format, "-f", "rawvideo", "-")


def codec_of(path):
    with av.open(path) as container:
        return container.streams.video[0].codec_context.codec.canonical_name


@pytest.mark.parametrize(
    ("turn", "name"),
    [
        (["-display_rotation", 90], "out.mp4"),
        (["-display_rotation", 270, "-display_hflip"], "out.mov"),
        (["-display_vflip"], "out.mp4"),
        (["-display_rotation", 90, "-display_hflip"], "out.mkv"),
        (["-display_rotation", 270], "out.ts"),
        (["-display_rotation", 90], "out.y4m"),
    ],
)
def test_rotation_and_mirroring(tmp_path, fill, turn, name):
    ffmpeg(*turn, "-i", make_clip(tmp_path / "plain.mp4", frames=3), "-c", "copy", tmp_path / "in.mp4")
    assert abs(as_shown(fill(tmp_path / "in.mp4", name).output) - as_shown(tmp_path / "in.mp4")).mean() < 3


@pytest.mark.parametrize("name", ["out.mp4", "out.webm", "out.y4m"])
def test_pixel_aspect(tmp_path, fill, name):
    with av.open(fill(make_clip(tmp_path / "in.mkv", "-vf", "setsar=16/11", frames=3), name).output) as container:
        assert float(container.streams.video[0].sample_aspect_ratio) == pytest.approx(16 / 11, rel=0.01)


@pytest.mark.parametrize(
    ("size", "name"), [((1, 1), "a.webm"), ((2, 2), "a.mp4"), ((33, 17), "a.webm"), ((7, 90), "a.y4m")]
)
def test_odd_and_tiny_sizes(tmp_path, fill, size, name):
    frames = decoded(fill(make_clip(tmp_path / "in.y4m", frames=3, size=size), name).output)
    assert [(frame.width, frame.height) for frame in frames] == [size] * 6


@pytest.mark.parametrize(
    "pixel_format",
    ["yuv410p", "yuyv422", "nv12", "yuv444p16le", "yuva420p", "gray12le", "ya8", "bgr0", "rgba", "rgb48be"],
)
def test_lossless_keeps_every_sample(tmp_path, fill, pixel_format):
    source = make_clip(tmp_path / "in.nut", "-pix_fmt", pixel_format, "-c:v", "rawvideo", frames=3, size=(36, 20))
    result = fill(source, lossless=True).output
    shown = {"bgr0": "rgb24", "ya8": "rgba"}.get(pixel_format, pixel_format)
    assert raw(result, shown, "-vf", "select='not(mod(n,2))'") == raw(source, shown)


@pytest.mark.parametrize(
    ("name", "options", "codec", "pixel_format"),
    [
        ("in.mov", ["-c:v", "prores", "-pix_fmt", "yuv422p10le"], "prores", "yuv422p10le"),
        ("in.mov", ["-c:v", "qtrle", "-pix_fmt", "argb"], "qtrle", "argb"),
        ("in.webm", ["-deadline", "realtime"], "vp9", "yuv420p"),
        ("in.mp4", ["-pix_fmt", "yuv420p10le"], "hevc", "yuv420p10le"),
        ("in.mp4", ["-pix_fmt", "yuv444p"], "h264", "yuv444p"),
        ("in.mp4", ["-c:v", "libx264rgb"], "h264", "gbrp"),
        ("in.mkv", ["-c:v", "ffv1", "-pix_fmt", "gray"], "ffv1", "gray"),
        ("in.avi", ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p"], "h264", "yuvj422p"),
    ],
)
def test_default_keeps_the_container_and_the_planes(tmp_path, fill, name, options, codec, pixel_format):
    source = make_clip(tmp_path / name, *options, frames=3)
    result = fill(source).output
    assert (result.suffix, codec_of(result), decoded(result)[0].format.name) == (source.suffix, codec, pixel_format)
    assert abs(as_shown(result) - as_shown(source)).mean() < 3


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {}), ("a.webm", {}), ("a.mkv", {"lossless": True})])
def test_colour_tags_and_hdr_data(tmp_path, fill, name, options):
    tags = "setparams=range=pc:colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084"
    plain = make_clip(tmp_path / "plain.mkv", "-vf", f"format=yuv420p10le,{tags}", "-c:v", "libx264", frames=3)
    ffmpeg("-mastering_display", MASTERING, "-content_light", "900,300", "-i", plain, "-c", "copy", tmp_path / "in.mkv")
    result = fill(tmp_path / "in.mkv", name, **options).output
    frame, colour = decoded(result)[0], open_source(result).reader.picture.colour
    assert (frame.color_range, frame.colorspace, frame.color_primaries, frame.color_trc) == (2, 9, 9, 16)
    assert (frame.format.name, colour.mastering_display, colour.content_light) == ("yuv420p10le", MASTERING, "900,300")


@pytest.mark.parametrize("name", ["a.webm", "a.mov", "a.mkv", "a.png", "a.gif"])
def test_transparency(tmp_path, fill, name):
    source = make_clip(tmp_path / "in.webm", "-vf", HALF_CLEAR, "-pix_fmt", "yuva420p", frames=3)
    shown = as_shown(fill(source, name).output, "rgba", *["-c:v", "libvpx-vp9"] * name.endswith("webm"))
    assert shown[:, :15, 3].min() > 250
    assert shown[:, 17:, 3].max() < 5


def test_mp4_takes_an_unused_alpha_plane_but_refuses_a_used_one(tmp_path, fill):
    opaque = make_clip(tmp_path / "opaque.mov", "-c:v", "png", "-pix_fmt", "rgba", frames=3)
    assert len(read_times(fill(opaque, "a.mp4").output)) == 6
    clear = make_clip(tmp_path / "clear.mp4", "-vf", HALF_CLEAR, "-c:v", "png", frames=3)
    with pytest.raises(FramefillError, match=r"transparency; write to \.m"):
        fill(clear, "b.mp4")
    assert open_source(fill(clear).output).is_transparent()


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mkv", {"lossless": True}), ("a.mov", {"codec": "prores"}), ("a.webm", {}), ("a.y4m", {}), ("a.png", {})],
)
def test_full_range_video_keeps_its_levels(tmp_path, fill, name, options):
    source = make_clip(tmp_path / "in.mp4", "-vf", "eq=contrast=0.7:saturation=0.3,scale=out_range=pc", frames=3)
    assert abs(as_shown(fill(source, name, **options).output) - as_shown(source)).mean() < 1.5


def test_codec_and_its_options_are_the_users_choice(tmp_path, fill):
    source = make_clip(tmp_path / "in.mp4", frames=3)
    assert codec_of(fill(source, "a.mkv", codec="mpeg4").output) == "mpeg4"
    assert codec_of(fill(source, "b.mp4", codec="av1", crf=30).output) == "av1"
    assert b"keyint=7 " in fill(source, "c.mp4", encoder_options=["x264-params=keyint=7"]).output.read_bytes()


def test_output_may_differ_in_size(tmp_path):
    source = open_source(make_clip(tmp_path / "in.mp4", frames=3))
    with plan_output(source, tmp_path / "a.mp4", Request(rate=Fraction(24), size=(128, 48))).writer() as out:
        for frame in source.frames():
            out.write(Frame(tuple(np.hstack([p, p]) for p in frame.planes), frame.layout, frame.time, frame.duration))
    assert [frame.width for frame in decoded(tmp_path / "a.mp4")] == [128] * 3


def with_clean_aperture(path, width, height):
    """Add the box in which a phone or a camera tells players to show only the middle of the picture."""
    data = bytearray(path.read_bytes())
    box = struct.pack(">I4s8I", 40, b"clap", width, 1, height, 1, 0, 1, 0, 1)
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        place = data.rindex(parent) - 4
        struct.pack_into(">I", data, place, struct.unpack_from(">I", data, place)[0] + len(box))
    place = data.rindex(b"avcC") - 4
    path.write_bytes(data[:place] + box + data[place:])
    return path


def test_margins_that_players_hide_stay_hidden(tmp_path, fill):
    in_stream = make_clip(tmp_path / "a.mp4", "-bsf:v", "h264_metadata=crop_left=2:crop_top=4", frames=3)
    in_container = with_clean_aperture(make_clip(tmp_path / "b.mov", frames=3), 50, 38)
    for source, size in ((in_stream, (62, 44)), (in_container, (50, 38))):
        result = fill(source, lossless=True).output
        assert (decoded(result)[0].width, decoded(result)[0].height) == size
        assert raw(result, "yuv420p", "-frames:v", 1) == raw(source, "yuv420p", "-frames:v", 1)


@pytest.mark.parametrize(("name", "siting"), [("a.mp4", "topleft"), ("a.webm", "center")])
def test_chroma_keeps_its_place(tmp_path, fill, name, siting):
    source = make_clip(tmp_path / "in.mp4", "-vf", f"setparams=chroma_location={siting}", frames=3)
    assert open_source(fill(source, name).output).reader.picture.colour.chroma_location == siting


def test_rgb_reaches_y4m_at_full_depth(tmp_path, fill):
    source = make_clip(tmp_path / "in.mkv", "-c:v", "ffv1", "-pix_fmt", "gbrp10", frames=3)
    assert decoded(fill(source, "out.y4m").output)[0].format.name == "yuv444p10le"


def test_dolby_vision_keeps_its_base_layer_and_says_so(tmp_path, fill):
    source = make_clip(tmp_path / "in.hevc", "-pix_fmt", "yuv420p10le", "-preset", "ultrafast", frames=1)
    source.write_bytes(source.read_bytes() + b"\0\0\0\1\x7c\x01\x19\x04\1\1\1\1\1\1\x80")  # a unit of its data
    done = fill(source, "out.mp4")
    assert decoded(done.output)[0].format.name == "yuv420p10le"
    assert any("Dolby Vision: the base layer" in note for note in done.warnings)


def test_y4m_keeps_used_alpha_at_8_bits_and_else_the_depth(tmp_path, fill):
    clear = make_clip(tmp_path / "clear.mov", *DEEP_ALPHA, "format=yuva444p,lutyuv=a=99", frames=2)
    done = fill(clear, "clear.y4m")
    assert [frame.format.name for frame in decoded(done.output)] == ["yuva444p"] * 4
    assert done.warnings == ["the pictures are stored with 8 bits, not 12"]
    with pytest.raises(FramefillError, match=r"without loss; write to \.mkv"):
        fill(clear, "exact.y4m", lossless=True)
    done = fill(make_clip(tmp_path / "opaque.mov", *DEEP_ALPHA, "format=yuva444p10", frames=2), "opaque.y4m")
    assert (decoded(done.output)[0].format.name, done.warnings) == ("yuv444p12le", [])


@pytest.mark.parametrize(("name", "options"), [("a.gif", {}), ("a.webp", {}), ("a.mkv", {"codec": "mpeg4"})])
def test_lost_depth_is_a_warning(tmp_path, fill, name, options):
    source = make_clip(tmp_path / "in.mkv", "-pix_fmt", "yuv420p10le", "-c:v", "ffv1", frames=2)
    assert fill(source, name, **options).warnings == ["the pictures are stored with 8 bits, not 10"]


@pytest.mark.parametrize(("width", "height", "said"), [(33, 17, "column and row"), (34, 17, "row"), (1, 2, "column")])
def test_odd_size_stays_420_by_repeating_its_edge(tmp_path, fill, width, height, said):
    luma = moving_luma(2, height, width)
    done = fill(write_y4m(tmp_path / "in.y4m", luma), "a.mp4", crf=0)
    assert decoded(done.output)[0].format.name == "yuv420p"
    assert np.array_equal(read_luma(done.output)[0], np.pad(luma[0], ((0, height % 2), (0, width % 2)), "edge"))
    assert f"the last {said} " in done.notes[0]


def test_odd_size_is_kept_by_lossless_and_packed_files(tmp_path, fill):
    source = write_y4m(tmp_path / "in.y4m", luma := moving_luma(3, 17, 33))
    assert np.array_equal(read_luma(fill(source, lossless=True, name="a.mkv").output)[::2], luma)
    with pytest.raises(FramefillError, match=r"without loss; write to \.mkv"):
        fill(source, "a.mp4", lossless=True)
    packed = framefill.pack(source, tmp_path / "packed.mkv", keep=1, method="blend").output
    assert read_luma(packed).shape == luma.shape


def test_lost_colour_resolution_is_a_warning(tmp_path, fill):
    source = make_clip(tmp_path / "in.mkv", "-pix_fmt", "yuv444p", "-c:v", "ffv1", frames=2)
    (warning,) = fill(source, "a.webm", codec="vp8").warnings
    assert "lower resolution: with 4:2:0 chroma subsampling, where the input has 4:4:4" in warning
