"""Broken files give what they can and say so; failures leave nothing that looks finished."""

import json
import random
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import decoded, make_clip, read_luma, read_times

from framefill.errors import FramefillError
from framefill.media import Request, open_source, plan_output

INTRA = ["-g", 1, "-vf", "noise=alls=30:allf=t"]


def packet_spans(path):
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mkv", []),
        ("in.webm", ["-live", 1, "-deadline", "realtime"]),
        ("in.mp4", ["-movflags", "faststart"]),
        ("in.ts", []),
        ("in.avi", []),
        ("in.flv", []),
        ("in.y4m", []),
        ("in.gif", []),
        ("in.apng", []),
    ],
)
def test_cut_off_recording_gives_what_is_there(tmp_path, fill, name, options):
    source = make_clip(tmp_path / name, *INTRA, *options, frames=48)
    assert open_source(source).warnings == []
    position, size = packet_spans(source)[24]
    source.write_bytes(source.read_bytes()[: position + size // 2 + 1])
    done = fill(source, "out.mkv")
    assert len(read_times(done.output)) in (48, 50)
    (warning,) = done.warnings
    assert "ends early, at 0:01.0" in warning


@pytest.mark.parametrize(("name", "lost_bytes"), [("in.mp4", 8), ("in.mkv", 3000), ("in.ts", 1000)])
def test_damage_in_the_middle_is_reported_and_the_length_kept(tmp_path, fill, name, lost_bytes):
    source = make_clip(tmp_path / name, *INTRA, "-c:v", "libx264", frames=48)
    data, (position, _) = bytearray(source.read_bytes()), packet_spans(source)[24]
    data[position : position + lost_bytes] = b"\xff" * lost_bytes
    source.write_bytes(data)
    done = fill(source, "out.mp4")
    (warning,) = done.warnings
    assert "damaged frames" in warning
    reader, resumed = open_source(source), open_source(source)
    list(reader.frames())
    resumed.recall(json.loads(json.dumps(reader.findings())))
    assert resumed.warnings == done.warnings
    assert read_times(done.output)[-1] == pytest.approx(95 / 48, abs=0.002)


def test_cut_is_seen_though_a_subtitle_reaches_the_promised_end(tmp_path):
    (tmp_path / "long.srt").write_text("1\n00:00:00,000 --> 00:00:00,500\nHello\n")
    source = make_clip(tmp_path / "in.mkv", "-i", tmp_path / "long.srt", "-c:v", "libx264")
    source.write_bytes(source.read_bytes()[: packet_spans(source)[4][0] + 9])
    assert "ends early" in open_source(source).warnings[0]


def test_size_change_in_mid_stream(tmp_path, fill):
    small = make_clip(tmp_path / "a.ts", "-c:v", "libx264")
    large = make_clip(tmp_path / "b.ts", "-c:v", "libx264", "-pix_fmt", "yuv444p", size=(128, 96))
    (tmp_path / "in.ts").write_bytes(small.read_bytes() + large.read_bytes())
    done = fill(tmp_path / "in.ts", "out.mp4")
    assert read_luma(done.output).shape == (48, 48, 64)
    assert any("size changes" in note for note in done.notes)


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.ts", "in.avi", "in.gif", "in.y4m"])
def test_any_damage_gives_rising_times_or_a_plain_error(tmp_path, name):
    clean = make_clip(tmp_path / name, frames=8, size=(32, 32)).read_bytes()
    rng, readable = random.Random(name), 0
    for _ in range(25):
        data = bytearray(clean)
        for _ in range(4):
            data[rng.randrange(len(data))] = rng.randrange(256)
        (tmp_path / name).write_bytes(data)
        try:
            frames = list(open_source(tmp_path / name).frames())
        except FramefillError:
            continue
        readable += 1
        assert frames[0].time == 0
        assert np.all(np.diff([frame.time for frame in frames]) > 0)
    assert readable


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile clips/secret.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nclips/secret.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlist_cannot_make_us_read_another_file(tmp_path, name, text):
    (tmp_path / "clips").mkdir()  # Beside an image, a video would have the folder refused for another reason.
    make_clip(tmp_path / "clips" / "secret.ts")
    (tmp_path / name).write_text(text)
    assert len(decoded(tmp_path / name)) == 12  # FFmpeg would follow it
    with pytest.raises(FramefillError, match=name):
        open_source(tmp_path / name)
    (tmp_path / name).rename(tmp_path / "1.png")
    with pytest.raises(FramefillError, match=r"1\.png"):
        open_source(tmp_path)


@pytest.mark.parametrize("name", ["-y.mp4", "concat:a|b.mp4", "100% it's [v2] #1? 夏.mkv", "clip%03d.mp4"])
def test_file_name_is_only_a_name(tmp_path, fill, monkeypatch, name):
    if sys.platform == "win32":  # It allows none of these in a name.
        name = name.translate(str.maketrans(":|?", ";&^"))
    (folder := tmp_path / name).mkdir()
    monkeypatch.chdir(folder)
    source = make_clip(folder / name, frames=3, sound=True)
    assert len(read_times(fill(name).output)) == 6
    assert set(folder.iterdir()) == {source, source.with_stem(f"{source.stem}_48fps")}


def test_8k_is_taken_and_more_is_refused(tmp_path):
    path = tmp_path / "in.y4m"
    with path.open("wb") as file:
        file.write(b"YUV4MPEG2 W8192 H4320 F24:1 Cmono\nFRAME\n")
        file.truncate(file.tell() + 8192 * 4320)
    assert open_source(path).frame_count == 1
    path.write_bytes(b"YUV4MPEG2 W60000 H60000 F24:1\nFRAME\n")
    with pytest.raises(FramefillError, match="60000x60000 is too large"):
        open_source(path)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.mp4", {"codec": "nonesuch"}, "unknown codec 'nonesuch'"),
        ("a.webm", {"codec": "h264"}, r"write to \.mkv"),
        ("a.mp4", {"encoder_options": ["preset=warp"]}, "h264 encoder refuses -x preset=warp"),
        ("a.mp4", {"encoder_options": ["nonesuch=1"]}, "nonesuch"),
        ("a.mp4", {"crf": 60}, "--crf must be from 0 to 51"),
        ("a.mov", {"codec": "prores", "lossless": True}, "without loss"),
        ("a.xyz", {}, "unknown output format"),
        ("missing/a.mp4", {}, "does not exist"),
    ],
)
def test_unusable_output_is_refused(tmp_path, fill, name, options, message):
    source = make_clip(tmp_path / "in.mp4", frames=3)
    with pytest.raises(FramefillError, match=message):
        fill(source, name, **options)
    assert list(tmp_path.iterdir()) == [source]


def interrupt(_):
    raise KeyboardInterrupt


def kill_encoder(processes):
    processes[-1].kill()
    processes[-1].wait()


@pytest.mark.parametrize(("mishap", "error"), [(interrupt, KeyboardInterrupt), (kill_encoder, FramefillError)])
def test_mishap_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, mishap, error):
    source = open_source(make_clip(tmp_path / "in.mp4"))
    (old := tmp_path / "out.mp4").write_bytes(b"old")
    output = plan_output(source, old, Request(rate=Fraction(24), overwrite=True))
    processes, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: processes.append(start(*a, **k)) or processes[-1])
    with pytest.raises(error), output.writer() as writer:
        for frame in source.frames():
            writer.write(frame)
            if frame.time == Fraction(1, 4):
                mishap(processes)
    assert (set(tmp_path.iterdir()), old.read_bytes()) == ({source.path, old}, b"old")
    assert all(process.poll() is not None for process in processes)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["out.mkv", "out.y4m"])
def test_full_disk_leaves_no_file(tmp_path, name):
    import resource

    source = open_source(make_clip(tmp_path / "in.mkv", *INTRA, "-c:v", "ffv1", frames=48, size=(128, 128)))
    output = plan_output(source, tmp_path / name, Request(rate=Fraction(24)))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(FramefillError, match="cannot be written"), output.writer() as writer:
            for frame in source.frames():
                writer.write(frame)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [source.path]


def test_file_that_appears_during_the_job_is_not_replaced(tmp_path):
    source = open_source(make_clip(tmp_path / "in.mp4", frames=1))
    output = plan_output(source, tmp_path / "out.mp4", Request(rate=Fraction(24)))
    with pytest.raises(FramefillError, match="already exists"), output.writer() as writer:
        writer.write(next(source.frames()))
        output.path.write_bytes(b"precious")
    assert output.path.read_bytes() == b"precious"
