"""What a track holds beside its pixels is carried, or its loss is a warning."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import decoded, ffmpeg, make_clip, read_luma, read_times
from PIL import Image, ImageCms

import framefill
from framefill.errors import FramefillError
from framefill.media import Request, open_source, plan_output

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


PROJECTION = box(b"proj", box(b"prhd", bytes(4), struct.pack(">3i", 30 << 16, 0, 0)), box(b"equi", bytes(20)))
BOXES = {
    "SPHERICAL": box(b"sv3d", box(b"svhd", bytes(5)), PROJECTION),
    "STEREO3D": box(b"st3d", bytes(4), b"\1"),
    "ICC_PROFILE": box(b"colr", b"prof", PROFILE),
    "AMBIENT_VIEWING_ENVIRONMENT": box(b"amve", struct.pack(">IHH", 3140000, 15635, 16450)),
}
WORDS = {"SPHERICAL": "360", "STEREO3D": "stereo", "ICC_PROFILE": "ICC", "AMBIENT_VIEWING_ENVIRONMENT": "ambient"}


def with_boxes(path, boxes, entry=b"avc1"):
    """Extend the sample entry of a clip with one track, whose index is at its end."""
    data = bytearray(path.read_bytes())
    place = data.rindex(b"moov") - 4
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", entry):
        place = data.index(parent, place) - 4
        end = place + struct.unpack_from(">I", data, place)[0]
        struct.pack_into(">I", data, place, end - place + len(boxes))
    path.write_bytes(data[:end] + boxes + data[end:])
    return path


def side_data(frame):
    return {kind.name: bytes(frame.side_data[kind]) for kind in frame.side_data}


@pytest.mark.parametrize(
    ("name", "options", "kept"),
    [
        ("a.mp4", {}, set(BOXES)),
        ("a.mp4", {"codec": "hevc", "start": 0.05}, set(BOXES)),
        ("a.mov", {"codec": "prores"}, {"ICC_PROFILE", "AMBIENT_VIEWING_ENVIRONMENT"}),
        ("a.mkv", {"lossless": True}, {"SPHERICAL", "STEREO3D"}),
        ("a.webm", {}, {"SPHERICAL", "STEREO3D"}),
        ("a.mp4", {"compare": True}, {"ICC_PROFILE", "AMBIENT_VIEWING_ENVIRONMENT"}),
        ("a.y4m", {}, set()),
    ],
)
def test_track_wide_data_is_carried_or_named(tmp_path, fill, name, options, kept):
    source = with_boxes(make_clip(tmp_path / "in.mp4", frames=3), b"".join(BOXES.values()))
    done = fill(source, name, **options)
    given, found = (side_data(decoded(path)[0]) for path in (source, done.output))
    for kind, word in WORDS.items():
        assert any(word in warning for warning in done.warnings) == (kind not in kept)
        assert (found.get(kind, b"")[:12] == given[kind][:12]) == (kind in kept)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le,select='not(eq(n,2))'", "gray", "yuvj422p"])
def test_carrying_it_changes_neither_pixels_nor_times(tmp_path, fill, pixels):
    options = ["-vf", f"format={pixels},setsar=4/3", "-fps_mode", "passthrough"]
    make_clip(tmp_path / "upright.mp4", *options, frames=8, rate="30000/1001")
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "upright.mp4", "-c", "copy", source := tmp_path / "in.mp4")
    plain = fill(source, "plain.mp4", lossless=True).output
    done = fill(with_boxes(source, BOXES["SPHERICAL"]), "round.mp4", lossless=True)
    assert done.warnings == []
    assert np.array_equal(read_luma(done.output), read_luma(plain))
    assert read_times(done.output) == read_times(plain)
    one, other = open_source(done.output), open_source(plain)
    assert (one.reader.picture, one.duration) == (other.reader.picture, other.duration)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_every_image_keeps_the_icc_profile(tmp_path, fill, suffix):
    (folder := tmp_path / "in").mkdir()
    for number in range(2):
        Image.new("RGB", (33, 17), (200, 90 * number, 0)).save(folder / f"%d{number}{suffix}", icc_profile=PROFILE)
    done = fill(folder, "out/")
    images = [Image.open(path).copy() for path in sorted(done.output.iterdir())]
    assert ([image.info["icc_profile"] for image in images], done.warnings) == ([PROFILE] * 4, [])
    assert images[2].getpixel((5, 5)) == pytest.approx((200, 90, 0), abs=3)
    assert side_data(decoded(fill(folder, "out.mp4").output)[0])["ICC_PROFILE"] == PROFILE
    Image.new("RGB", (33, 17)).save(folder / f"z{suffix}", icc_profile=PROFILE[:-1] + b"x")
    assert "different ICC" in fill(folder, "mixed/").warnings[0]


def captioned(folder, count=24, first=3):
    """A clip whose frames from `first` on each hold their own codes, some of which look like a start code."""
    stream = make_clip(folder / "in.h264", "-bf", 0, "-x264-params", "aud=1", frames=count, rate=30).read_bytes()
    delimiter, codes = b"\0\0\0\1\x09", []
    frames = stream.split(delimiter)[1:]
    for number in range(first, count):
        codes.append((Fraction(number, 30), bytes([0xFC, 0x20 + number, 0x41, 0xFE, 0, 0])))
        message = b"\xb5\x00\x31GA94\x03\x43\xff" + codes[-1][1] + b"\xfa\0\0\xff"
        frames[number] = (
            frames[number][:1] + b"\0\0\1\6\4" + bytes([len(message)]) + message + b"\x80" + frames[number][1:]
        )
    (folder / "in.h264").write_bytes(b"".join(delimiter + frame for frame in frames))
    ffmpeg("-r", 30, "-i", folder / "in.h264", "-c", "copy", folder / "in.mp4")
    return folder / "in.mp4", codes


def captions_in(path):
    frames = decoded(path)
    held = ((frame.time - frames[0].time, side_data(frame).get("A53_CC", b"")) for frame in frames)
    return [
        (time, data[place : place + 3])
        for time, data in held
        for place in range(0, len(data), 3)
        if data[place] == 0xFC
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mkv", {"fps": 50, "codec": "hevc"}),
        ("a.ts", {"fps": 12}),
        ("a.mov", {"slow": 2, "start": Fraction(1, 5), "end": Fraction(3, 5)}),
    ],
)
def test_each_caption_code_is_sent_once_and_on_time(tmp_path, fill, name, options):
    source, codes = captioned(tmp_path)
    done, start = fill(source, name, **options), options.get("start", 0)
    wanted = [(time, code[:3]) for time, code in codes if start <= time < options.get("end", 9)]
    found = captions_in(done.output)
    assert ([code for _, code in found], done.warnings) == ([code for _, code in wanted], [])
    times = [float((time - start) * options.get("slow", 1)) for time, _ in wanted]
    assert [time for time, _ in found] == pytest.approx(times, abs=float(1 / done.rate))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_captions_and_projection_pass_through_chunks(tmp_path, name):
    path, _ = captioned(tmp_path)
    source = open_source(with_boxes(path, BOXES["SPHERICAL"]))
    output = plan_output(source, tmp_path / name, Request(rate=source.rate))
    chunks = [(tmp_path / f"{first}{output.chunk_suffix}", first / source.rate) for first in (0, 12)]
    for chunk, start in chunks:
        with output.chunk_writer(chunk) as writer:
            for frame in source.frames(start, start + 12 / source.rate):
                writer.write(frame)
    output.join(chunks, source.duration)
    assert read_times(output.path) == pytest.approx(read_times(path), abs=0.001)
    assert [code for _, code in captions_in(output.path)] == [code for _, code in captions_in(path)]
    assert "SPHERICAL" in side_data(decoded(output.path)[0])


def test_captions_that_cannot_be_carried_are_a_warning(tmp_path, fill):
    source, _ = captioned(tmp_path, count=6)
    assert "closed captions" in fill(source, "a.webm").warnings[0]
    assert "closed captions" in framefill.pack(source, tmp_path / "a.mkv", keep=1, method="blend").warnings[0]


def test_dolby_vision_without_a_base_layer_is_refused(tmp_path):
    def recorded(profile, compatibility):
        record = box(b"dvcC", struct.pack(">BBHB19x", 1, 0, profile << 9 | 1 << 3 | 0b101, compatibility << 4))
        ffmpeg("-i", bare, "-c", "copy", path := tmp_path / f"{profile}.mp4")
        return with_boxes(path, record, b"hev1")

    bare = make_clip(tmp_path / "in.hevc", "-pix_fmt", "yuv420p10le", "-preset", "ultrafast", "-bf", 0, frames=1)
    assert open_source(recorded(8, 4)).frame_count == 1
    with pytest.raises(FramefillError, match="Dolby Vision profile 5"):
        open_source(recorded(5, 0))


@pytest.mark.parametrize("name", ["a.mov", "a.mp4"])
def test_an_odd_tag_leaves_the_others_in_their_boxes(tmp_path, fill, name):
    tags = {"title": "Grüße", "artist": "Someone", "mood": "süß", "com.example.take": "3"}
    options = [part for item in tags.items() for part in ("-metadata", "=".join(item))]
    source = make_clip(tmp_path / "in.mov", *options, "-movflags", "use_metadata_tags", frames=2, sound=True)
    result = fill(source, name).output
    with av.open(result) as container:
        assert tags.items() <= container.metadata.items()
    assert b"\xa9nam" in result.read_bytes()
    assert len(decoded(result)) == 4


@pytest.mark.parametrize(("rate", "label", "warns"), [(240, "01:00:00:160", False), (480, "01:00:00:320", True)])
def test_timecode_at_high_rates(tmp_path, fill, rate, label, warns):
    done = fill(make_clip(tmp_path / "in.mov", "-timecode", "01:00:00:20", frames=2, rate=30), fps=rate)
    with av.open(done.output) as container:
        assert (container.metadata | container.streams.video[0].metadata)["timecode"] == label
    assert (done.output.suffix, any("timecode" in warning for warning in done.warnings)) == (".mov", warns)
