"""Damage costs only the frames that it touches, moves none, and is told; files that are only unusual get no warning."""

import json
import re
import subprocess
import sys

import av
import numpy as np
import pytest
from clips import ffmpeg, make_clip, read_times

from framefill.media import open_source

NOISE = ["-vf", "noise=alls=12:allf=t"]
H264 = ["-c:v", "libx264", "-g", 12, "-crf", 12]
FRAGMENTS = [*H264, "-movflags", "frag_keyframe+empty_moov"]
OPEN_GOP = ["-c:v", "libx264", "-x264-params", "open-gop=1:keyint=12:b-adapt=0:scenecut=0:repeat-headers=1"]
UNEVEN = ["-vf", "select='gt(n,30)+not(mod(n,4))'", "-fps_mode", "vfr"]


def noisy(path, *options, **more):
    return make_clip(path, *NOISE, *options, frames=50, rate=25, **more)


def packet_places(path):
    with av.open(path) as container:
        return [packet.pos for packet in container.demux(video=0) if packet.size]


def wipe(path, place, count):
    data = path.read_bytes()
    path.write_bytes(data[:place] + bytes(count) + data[place + count :])


def read(path):
    """The pictures by their times on the file's clock, and the warnings."""
    source = open_source(path)
    first = source.reader.contents.video_start
    return {round(first + frame.time, 2): frame.planes[0].tobytes() for frame in source.frames()}, source.warnings


def told_seconds(warnings):
    return [float(seconds) for seconds in re.findall(r"0:(\d\d\.\d\d)", " ".join(warnings))]


@pytest.mark.parametrize("number", [2, 18])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", H264),
        ("in.mkv", [*H264, "-bf", 0, "-cluster_time_limit", 400]),
        ("in.webm", ["-g", 12, "-deadline", "realtime", "-crf", 10, "-cluster_time_limit", 400]),
        ("in.ts", H264),
        ("in.flv", H264),
        ("in.apng", []),
        ("in.y4m", []),
    ],
)
def test_frames_after_the_damage_keep_their_times(tmp_path, name, options, number):
    clip = noisy(tmp_path / name, *options)
    whole, warnings = read(clip)
    assert warnings == []
    wipe(clip, packet_places(clip)[number] - 8, 3000)
    pictures, warnings = read(clip)
    assert list(pictures.items())[-20:] == list(whole.items())[-20:]
    assert told_seconds(warnings)[0] == pytest.approx(number / 25, abs=0.21)


@pytest.mark.parametrize("name", ["in.gif", "in.apng", "in.webp"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
def test_an_animation_goes_on_after_damage(tmp_path, name, share):
    clip = noisy(tmp_path / name, *["-c:v", "libwebp_anim", "-q:v", 95] * name.endswith("webp"))
    wipe(clip, int(clip.stat().st_size * share), clip.stat().st_size // 50)
    pictures, warnings = read(clip)
    assert len(pictures) >= 49
    assert len(set(pictures.values())) >= 47
    assert told_seconds(warnings)[0] == pytest.approx(2 * share, abs=0.1)


def test_a_broken_fragment_costs_only_itself(tmp_path, fill):
    clip = noisy(tmp_path / "in.mp4", *FRAGMENTS, sound=True)
    whole, _ = read(clip)
    wipe(clip, [found.start() for found in re.finditer(b"moof", clip.read_bytes())][2] - 8, 1000)
    pictures, warnings = read(clip)
    assert list(pictures.items()) == [item for number, item in enumerate(whole.items()) if not 24 <= number < 36]
    assert "between 0:00.96 and 0:01.40" in warnings[0]
    times = read_times(fill(clip, "out.mkv").output)
    assert times[-1] - times[0] == pytest.approx(1.98, abs=0.002)


def test_a_frame_wiped_out_of_an_avi_is_told(tmp_path):
    clip = noisy(tmp_path / "in.avi", "-c:v", "mjpeg")
    wipe(clip, packet_places(clip)[25] - 8, 100)
    assert told_seconds(read(clip)[1]) == [1]


def test_damage_that_adds_a_track_to_an_flv_is_no_crash(tmp_path):
    clip = noisy(tmp_path / "in.flv", "-r", 25, "-q:v", 2, "-vf", "loop=80:50")
    data = bytearray(clip.read_bytes())
    data[packet_places(clip)[-10]] = 8  # the kind of a sound packet
    clip.write_bytes(data)
    for _ in range(5):  # PyAV's failure depends on what lies in memory
        assert len(read(clip)[0]) == 81 * 50 - 1


@pytest.mark.parametrize("name", ["in.mp4", "in.flv", "in.avi"])
def test_a_lost_first_key_frame_is_told_and_moves_nothing(tmp_path, name):
    clip = noisy(tmp_path / name, *H264)
    whole, _ = read(clip)
    data = bytearray(clip.read_bytes())
    data[re.compile(rb"\x65\x88").search(data, packet_places(clip)[0]).start()] = 0x6C  # a filler, not a slice
    clip.write_bytes(data)
    pictures, warnings = read(clip)
    assert list(pictures.items()) == list(whole.items())[12:]
    assert warnings == ["the input's frames before 0:00.48 cannot be decoded, and are left out"]


def test_a_concealed_first_key_frame_is_told(tmp_path):
    clip = noisy(tmp_path / "in.mp4", *H264)
    wipe(clip, packet_places(clip)[1] - 900, 800)
    assert "damaged frames at 0:00.00" in read(clip)[1][0]


def test_a_y4m_that_has_lost_bytes_finds_its_frames_again(tmp_path):
    clip = noisy(tmp_path / "in.y4m")
    whole, place, data = list(read(clip)[0].values()), packet_places(clip)[20] + 50, clip.read_bytes()
    clip.write_bytes(data[:place] + data[place + 1000 :])
    pictures, warnings = read(clip)
    assert list(pictures.values())[21:] == whole[22:]
    assert told_seconds(warnings) == [0.84]


@pytest.mark.parametrize("number", [24, 28], ids=["key frame", "other"])
@pytest.mark.parametrize(("name", "options"), [("in.mp4", H264), ("in.mp4", ["-c:v", "mpeg4"]), ("in.ts", H264)])
def test_reading_in_parts_gives_the_same_frames_and_warnings(tmp_path, name, options, number):
    clip = noisy(tmp_path / name, *options)
    wipe(clip, packet_places(clip)[number] + 100, 1500)
    whole, joined = open_source(clip), open_source(clip)
    frames = list(whole.frames())
    for first in range(0, len(frames), 13):
        part = open_source(clip)
        for frame, expected in zip(part.frames(frames[first].time), frames[first : first + 15], strict=False):
            assert frame.time == expected.time
            is_concealed = number == 28 and 24 <= frame.time * 25 < 36  # with whatever the decoder held
            assert is_concealed or np.array_equal(frame.planes[0], expected.planes[0])
        joined.recall(json.loads(json.dumps(part.findings())))
    assert joined.warnings == whole.warnings != []


@pytest.mark.parametrize(
    ("made", "options", "name", "cutting"),
    [
        *[("a.mkv", OPEN_GOP, f"in.{kind}", ["-ss", 0.7]) for kind in ("mp4", "mkv", "ts", "flv")],
        *[("a.mkv", ["-c:v", "mpeg2video", "-bf", 2], f"in.{kind}", ["-ss", 0.7]) for kind in ("ts", "mpg", "mov")],
        *[("a.mkv", [*UNEVEN, "-c:v", "libx264"], f"in.{kind}", []) for kind in ("mp4", "mkv", "ts", "flv")],
        ("a.mp4", H264, "edited.mp4", ["-ss", 0.3, "-t", 1]),
        ("a.avi", ["-bf", 2], "in.avi", []),
        ("a.avi", UNEVEN, "in.avi", []),
        ("a.avi", H264, "in.avi", []),
        ("a.webm", [*UNEVEN, "-c:v", "libvpx"], "in.webm", []),
        ("a.mp4", H264, "in.ismv", []),
        ("a.gif", UNEVEN, "in.gif", []),
    ],
)
def test_sound_files_get_no_warning(tmp_path, made, options, name, cutting):
    ffmpeg(*cutting, "-i", make_clip(tmp_path / made, *options, frames=50, rate=25), "-c", "copy", tmp_path / name)
    assert read(tmp_path / name)[1] == []


def test_a_loss_that_a_broadcast_streams_counters_miss_is_told(tmp_path):
    clip = noisy(tmp_path / "in.ts", *H264, "-bf", 0)
    places = packet_places(clip)
    # The counter has four bits.
    first, end = next((a, b) for a in places[14:] for b in places[30:] if counter(clip, a) == counter(clip, b))
    wipe(clip, first, end - first)
    assert told_seconds(read(clip)[1])[0] == pytest.approx(places.index(first) / 25, abs=0.1)


def counter(stream, place):
    return stream.read_bytes()[place + 3] & 15


def test_ffmpeg_stays_quiet_on_other_threads_while_one_listens_to_its_log():
    code = """
import av, threading
from framefill.media.reading.demuxing import complaints
with complaints():
    (other := threading.Thread(target=av.logging.log, args=[av.logging.WARNING, "filter", "chatter"])).start()
    other.join()
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""


def test_a_hole_in_a_wmv_is_told_but_a_variable_rate_is_not(tmp_path):
    def warnings(dropped):
        options = ["-vf", f"select='not({dropped})'", "-fps_mode", "passthrough"]
        return open_source(make_clip(tmp_path / "in.wmv", *options, frames=50, rate=25)).warnings

    assert "damaged frames between 0:00.80 and 0:00.88" in warnings("between(n,20,22)")[0]
    assert warnings("eq(mod(n,5),3)") == warnings("0") == []
