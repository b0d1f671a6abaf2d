"""An output is right, or says what it lacks."""

import sys

import av
import numpy as np
import pytest
from clips import decoded, ffmpeg, make_clip, moving_luma, read_luma, write_y4m
from PIL import Image, ImageSequence

import framefill
from framefill.errors import FramefillError
from framefill.media import codecs
from framefill.media.ffmpeg import listed_encoders

GREEN = (32, 192, 64)
DEEP_ALPHA = ["-c:v", "prores_ks", "-profile:v", 4444, "-vf"]


@pytest.mark.parametrize(("seconds", "with_lines"), [(8, True), (290, False), (5000, True), (40000, False)])
def test_mp4_chapters_and_subtitles_keep_their_times(tmp_path, fill, seconds, with_lines):
    marks = [0, 1, seconds - 2, seconds]
    listed = (f"[CHAPTER]\nTIMEBASE=1/1\nSTART={marks[n]}\nEND={marks[n + 1]}\ntitle={n}\n" for n in range(3))
    (tmp_path / "chapters.txt").write_text(";FFMETADATA1\n" + "".join(listed))
    late = "{:02}:{:02}:{:02}".format(*divmod(marks[2] // 60, 60), marks[2] % 60)
    (tmp_path / "lines.srt").write_text(f"1\n00:00:00,100 --> 00:00:00,600\nA\n\n2\n{late},000 --> {late},500\nB\n")
    lines = ["-i", tmp_path / "lines.srt"] * with_lines
    options = ["-i", tmp_path / "chapters.txt", *lines, "-f", "lavfi", "-i", "sine=d=1:r=44100"]
    result = fill(make_clip(tmp_path / "in.mkv", *options, frames=4, rate=f"4/{seconds}"), "out.mp4").output
    with av.open(result) as container:
        starts = [float(chapter["start"] * chapter["time_base"]) for chapter in container.chapters()]
    assert starts == pytest.approx(marks[:-1], abs=0.03)
    if with_lines:
        assert f"{late},0" in ffmpeg("-copyts", "-i", result, "-map", "0:s:0", "-f", "srt", "-").decode()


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


def untagged_green(path, size, matrix, *options):
    filters = f"format=rgb24,scale=out_color_matrix={matrix},format=yuv420p,setparams=colorspace=unknown"
    ffmpeg("-f", "lavfi", "-i", f"color=0x20C040:{size}:r=10:d=0.1,{filters}", *options, "-qp", 0, path)
    return path


def colour_of(path):
    return next(framefill.read_frames(path))[4, 4].tolist()


@pytest.mark.parametrize(("size", "matrix"), [("1280x16", "bt709"), ("64x48", "bt601")])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a/", {}), ("a.gif", {}), ("a.png", {}), ("a.mov", {"codec": "qtrle"}), ("a.avi", {"codec": "mjpeg"})],
)
def test_untagged_video_has_the_colours_that_players_show(tmp_path, fill, size, matrix, name, options):
    result = fill(untagged_green(tmp_path / "in.mp4", size, matrix), name, **options).output
    assert colour_of(result) == pytest.approx(GREEN, abs=4)


def test_untagged_video_keeps_its_colours_at_another_size(tmp_path, fill):
    result = fill(untagged_green(tmp_path / "in.mp4", "640x48", "bt601"), "a.mp4", compare=True).output
    assert next(framefill.read_frames(result))[44, 600].tolist() == pytest.approx(GREEN, abs=4)


@pytest.mark.parametrize("size", [(1280, 16), (64, 48)])
@pytest.mark.parametrize(("name", "codec"), [("a.y4m", None), ("a.mp4", None), ("a.avi", "mpeg4"), ("a.mov", "qtrle")])
def test_rgb_keeps_its_colours(tmp_path, fill, size, name, codec):
    (tmp_path / "in").mkdir()
    Image.new("RGB", size, GREEN).save(tmp_path / "in" / "1.png")
    assert colour_of(fill(tmp_path / "in", name, codec=codec).output) == pytest.approx(GREEN, abs=4)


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


@pytest.mark.parametrize(("rate", "frames", "name"), [(10, 6, "a.gif"), (30, 6, "a.gif"), (10, 6, "a.png")])
def test_animation_holds_a_pause_of_an_hour(tmp_path, fill, rate, frames, name):
    pause = ["-vf", "setpts='PTS+gte(N,3)*3600/TB'", "-fps_mode", "passthrough"]
    with Image.open(fill(make_clip(tmp_path / "in.mkv", *pause, frames=frames, rate=rate), name).output) as result:
        delays = [image.info["duration"] for image in ImageSequence.Iterator(result)]
    assert sum(delays) == pytest.approx(3600_000 + 1000 * frames / rate, abs=20)
    assert len(delays) < 100


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sizes its pipes")
def test_refusal_of_a_larger_pipe_does_no_harm(tmp_path, fill, monkeypatch):
    def refuse(*_):
        raise PermissionError

    source = make_clip(tmp_path / "in.mp4", frames=2)
    monkeypatch.setattr("fcntl.fcntl", refuse)
    assert len(decoded(fill(source).output)) == 4


def test_encoders_are_chosen_from_those_that_ffmpeg_lists(tmp_path, fill, monkeypatch):
    def codec_of(done):
        with av.open(done.output) as container:
            return container.streams.video[0].codec_context.codec.canonical_name

    monkeypatch.setattr(codecs, "listed_encoders", lambda: listed_encoders() - {"libsvtav1", "libvpx-vp9"})
    source = make_clip(tmp_path / "in.mp4", frames=2)
    assert codec_of(fill(source, "a.webm")) == codec_of(fill(source, "a.mp4", codec="av1")) == "av1"
    clear = make_clip(tmp_path / "clear.mov", *DEEP_ALPHA, "format=yuva444p,lutyuv=a=99", frames=2)
    assert codec_of(done := fill(clear, "b.webm")) == "vp8"
    assert framefill.media.open_source(done.output).is_transparent()
    with pytest.raises(FramefillError, match="no encoder for vp9; --codec takes h264, hevc, vp8, av1"):
        fill(source, "c.webm", codec="vp9")
