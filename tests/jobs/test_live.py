"""Streams in and out."""

import errno
import signal
import subprocess
import sys
import threading
import time
from io import BytesIO

import av
import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, read_luma, read_times, write_y4m

import framefill
from framefill.cli import run
from framefill.errors import ReaderLeft
from framefill.jobs.job import plan_job
from framefill.media import open_source

COMMAND = [sys.executable, "-m", "framefill"]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = tmp_path_factory.mktemp("film")
    (folder / "in.srt").write_text("1\n00:00:09,000 --> 00:00:10,000\nLate\n")
    options = ["-i", folder / "in.srt", "-c:a", "aac", "-metadata:s:a", "language=fin", "-colorspace", "bt709"]
    return make_clip(folder / "in.mkv", *options, frames=288, sound=True)


@pytest.fixture
def streamed(piped):
    return lambda *arguments, **feeding: piped(*arguments, "-o", "-", **feeding)


@pytest.mark.parametrize(("name", "codec"), [("mkv", "rawvideo"), ("nut", "rawvideo"), ("ts", "h264")])
def test_all_tracks_are_interleaved(film, streamed, name, codec):
    done = streamed(film, "--container", name, "--method", "blend", "--scenes", "none", "--start", 1)
    reached, counts = {"video": None, "audio": None}, {"video": 0, "audio": 0, "subtitle": 0}
    with av.open(BytesIO(done.stdout)) as container:
        assert container.streams.video[0].codec.name == codec
        assert container.streams.audio[0].metadata["language"] == "fin"
        for packet in (packet for packet in container.demux() if packet.size):
            kind = packet.stream.type
            reached[kind], counts[kind] = float(packet.pts * packet.time_base), counts[kind] + 1
            assert None in reached.values() or abs(reached["audio"] - reached["video"]) < 0.5
    assert counts["video"] == 528
    assert reached["audio"] == pytest.approx(reached["video"], abs=0.06)
    assert ("subtitle" in done.stderr, reached.get("subtitle")) == ((False, 8) if name == "mkv" else (True, None))


def test_a_raw_stream_has_the_frames_and_tags_of_a_file(tmp_path, streamed):
    make_clip(tmp_path / "up.mp4", "-vf", "format=yuv422p10le,setparams=color_trc=smpte2084", frames=4)
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "up.mp4", "-c", "copy", clip := tmp_path / "in.mp4")
    (piped := tmp_path / "piped.mkv").write_bytes(streamed(clip, "--container", "mkv").stdout)
    assert np.array_equal(
        read_luma(piped), read_luma(framefill.interpolate(clip, tmp_path / "o.mkv", lossless=True).output)
    )
    found = open_source(piped).reader.picture
    assert (found.rotation, found.colour.transfer) == (90, 16)


def same_as_file(streamed, clip, folder, options, **feeding):
    """Assert that a stream has the pictures and times of a job from file to file."""
    options = [*map(str, options), "--method", "blend", "--quality", "fast"]
    assert run([str(clip), *options, "--lossless", "-q", "-y", "-o", str(filed := folder / "filed.mkv")]) == 0
    piped = folder / "piped.mkv"
    piped.write_bytes(streamed("-" if feeding else clip, *options, "--container", "mkv", **feeding).stdout)
    assert np.array_equal(read_luma(piped), read_luma(filed))
    assert read_times(piped) == pytest.approx(read_times(filed), abs=0.0011)


@pytest.mark.parametrize(
    ("rates", "name", "options"),
    [
        ((10, 20), "in.mp4", ["--fps", 20]),
        ((10, 25), "in.mkv", ["--fps", 50, "--start", 9.53]),
        ((20, 8), "in.mp4", ["--fps", 20, "--start", 8]),
        ((10, 20), "in.mkv", ["--factor", 2]),
        ((10, 20), "in.mkv", ["--fps", 20, "--start", "110f", "--end", "130f", "--replace", 120]),
        (("24000/1001", "24000/1001"), "in.mkv", ["--fps", 59.94, "--start", 9, "--end", 11.01]),
    ],
)
def test_a_stream_follows_a_rate_that_changes_late(tmp_path, streamed, rates, name, options):
    parts = (
        ["-f", "lavfi", "-i", f"testsrc2=64x48:r={rate}:d={length}"]
        for rate, length in zip(rates, (10, 2), strict=True)
    )
    joining = ["-filter_complex", "concat", "-fps_mode", "vfr", "-enc_time_base", "1/120000", "-bf", 0]
    ffmpeg(*next(parts), *next(parts), *joining, clip := tmp_path / name)
    same_as_file(streamed, clip, tmp_path, options)


@pytest.mark.parametrize(
    "options",
    [
        ["--start", "30f", "--end", "41f", "--replace", "33-34"],
        ["--start", "20f", "--end", 2, "--loop"],
        ["--cuts", "cuts.txt", "--replace", 40],
    ],
)
def test_a_pipe_counts_uneven_frames_as_a_file_does(tmp_path, streamed, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cuts.txt").write_text("Start Frame\n1\n18\n36\n")
    uneven = ["-vf", r"select='not(eq(mod(n\,7)\,3))'", "-fps_mode", "vfr", "-c:v", "ffv1"]
    clip = make_clip(tmp_path / "in.mkv", *uneven, frames=70, rate=25)
    same_as_file(streamed, clip, tmp_path, ["--fps", 50, *options], input=clip.read_bytes())


def test_a_pause_in_a_pipe_is_held_as_in_a_file(tmp_path, streamed):
    clip = make_clip(tmp_path / "in.mkv", "-vf", r"setpts=PTS+gte(N\,9)*2/TB", "-fps_mode", "vfr", frames=18, rate=25)
    same_as_file(streamed, clip, tmp_path, ["--fps", 50], input=clip.read_bytes())


def test_a_stream_closes_a_late_jump_of_a_broadcast_clock(tmp_path, streamed):
    part = make_clip(tmp_path / "part.ts", "-c:v", "libx264", frames=110, rate=10).read_bytes()
    (clip := tmp_path / "in.ts").write_bytes(part * 2)
    same_as_file(streamed, clip, tmp_path, ["--fps", 10, "--start", 12])


def test_only_a_stream_at_a_given_rate_skips_the_survey(film):
    choices = [{"fps": 60, "start": 3}, {}, {"fps": 60, "start": "3f"}, {"fps": 60, "repair": True}]
    jobs = (plan_job(film, "-", framefill.Settings.parse(container="mkv", **choice), False) for choice in choices)
    assert [job.source.reader.timing.is_estimate for job in jobs] == [True, False, False, False]


@pytest.mark.parametrize(("form", "codec"), [("rgba", "png"), ("yuva420p", "ffv1"), ("yuva444p10le", "ffv1")])
def test_a_raw_stream_keeps_transparency(tmp_path, streamed, capsys, form, codec):
    clear = f"format=rgba,colorchannelmixer=aa=0.25,format={form}"
    clip = make_clip(tmp_path / "in.mkv", "-vf", clear, "-c:v", codec, frames=3)
    (piped := tmp_path / "piped.mkv").write_bytes(streamed(clip, "--container", "mkv", "--method", "blend").stdout)
    alphas = [frame.planes[3].mean() / frame.layout.peak for frame in open_source(piped).frames()]
    assert alphas == pytest.approx([0.25] * 6, abs=0.01)
    assert run([str(clip), "--container", "ts", "-o", "-"]) == 1
    assert "use --container mkv" in capsys.readouterr().err


def test_the_closed_pipe_of_windows_is_a_reader_that_left(film):
    destination = plan_job(film, "-", framefill.Settings.parse(), False).output.destination
    with pytest.raises(ReaderLeft), destination.reporting():
        raise OSError(errno.EINVAL, "Invalid argument")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("muxer", "stop"), [("nut", "SIGTERM"), ("matroska", "SIGINT"), ("mpegts", "SIGTERM")])
def test_a_signal_ends_the_wait_for_a_camera_and_keeps_the_old_output(tmp_path, muxer, stop):
    clip = make_clip(tmp_path / "in", "-c:v", "libx264", "-f", muxer, frames=48)
    (result := tmp_path / "out.y4m").write_text("old")
    command = [*COMMAND, "-", "--method", "blend", "--workers", "1", "-y", "-o", result]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdin.write(clip.read_bytes())
        job.stdin.flush()
        while job.poll() is None and not list(tmp_path.glob(".framefill-*")):
            time.sleep(0.05)
        time.sleep(1.5)
        job.send_signal(getattr(signal, stop))
        assert (job.wait(60), job.stderr.read().strip()) == (130, b"framefill: interrupted")
    assert result.read_text() == "old"


def test_wide_pixels_become_square_ones(tmp_path, streamed):
    clip = make_clip(tmp_path / "in.mp4", "-vf", "setsar=3/2", frames=2)
    with av.open(BytesIO(streamed(clip, "--container", "nut").stdout)) as container:
        assert next(container.decode(video=0)).width == 96


@pytest.mark.parametrize("options", [[], ["--container", "mkv"]])
def test_it_ends_quietly_when_the_reader_leaves(film, options):
    with subprocess.Popen([*COMMAND, film, *options, "-o", "-"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.read(1000)
        job.stdout.close()
        assert (job.wait(), b"framefill:" in job.stderr.read()) == (141, False)


@pytest.mark.parametrize("muxer", ["matroska", "nut", "mpegts"])
def test_a_piped_stream_gives_the_frames_of_its_file(tmp_path, streamed, muxer):
    clip = make_clip(tmp_path / "in", "-c:v", "libx264", "-c:a", "mp2", "-f", muxer, sound=True, rate="24000/1001")
    done = streamed("-", input=clip.read_bytes())
    assert done.stdout.partition(b"\n")[2] == streamed(clip).stdout.partition(b"\n")[2]
    assert "not carried: audio" in done.stderr


@pytest.mark.parametrize(("workers", "delay"), [(1, 12), (2, 20), (8, 20)])
def test_the_delay_of_a_live_input(tmp_path, workers, delay):
    clip = write_y4m(tmp_path / "in.y4m", moving_luma(60, 96, 128))
    data = ffmpeg("-i", clip, "-c:v", "rawvideo", "-f", "nut", "-")
    command = [*COMMAND, "-", "--container", "nut", "--workers", str(workers)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
        feeding = threading.Thread(target=lambda: (job.stdin.write(data[: len(data) * 2 // 3]), job.stdin.flush()))
        feeding.start()
        (timer := threading.Timer(90, job.kill)).start()
        wanted = 2 * (39 - delay) * 96 * 128 * 3 // 2
        assert len(job.stdout.read(wanted)) == wanted
        timer.cancel()
        job.kill()
