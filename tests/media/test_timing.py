"""Frames keep their exact times, and the sound stays with them."""

from fractions import Fraction

import av
import numpy as np
import pytest
from clips import decoded, ffmpeg, make_clip, moving_luma, read_luma, read_times, write_y4m

from framefill.errors import FramefillError
from framefill.media import open_source
from framefill.media.reading.timing import USUAL_RATES, fit_timing, without_second_fields

FILM = Fraction(24000, 1001)
ONE_FRAME = float(1 / FILM)
MILLISECOND = Fraction(1, 1000)
CHEAP = {"scenes": "none", "encoder_options": ["preset=ultrafast", "threads=1"]}
UNEVEN = ["-vf", "select='not(between(n,3,5)+eq(n,8))'", "-fps_mode", "passthrough"]


def flash_and_beep(path, at, seconds, *options):
    """Black and silent, but for a white frame and a tone that both begin with frame `at`."""
    picture = f"color=black:16x16:rate={FILM}:duration={seconds},drawbox=color=white:t=fill:enable='eq(n,{at})'"
    sound = f"sine=1000:sample_rate=8000:duration=0.2,adelay={round(at / FILM * 8000)}S,apad=whole_dur={seconds}"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, "-preset", "ultrafast", *options, path)
    return path


def flash_time(path):
    return max(decoded(path), key=lambda frame: bytes(frame.planes[0])[0]).time


def beep(path):
    """When the tone begins, how long it lasts, and its pitch."""
    with av.open(path) as container:
        frames = list(container.decode(audio=0))
    samples, rate = np.concatenate([frame.to_ndarray()[0] for frame in frames]).astype(float), frames[0].sample_rate
    loud = np.flatnonzero(abs(samples) > abs(samples).max() / 3)
    tone = samples[loud[0] : loud[-1]]
    pitch = abs(np.fft.rfft(tone)).argmax() * rate / len(tone)
    return frames[0].time + loud[0] / rate, len(tone) / rate, pitch


@pytest.mark.parametrize("rate", USUAL_RATES, ids=str)
def test_hours_of_millisecond_stamps_give_the_exact_rate(rate):
    stamps = np.rint(np.arange(int(3 * 3600 * rate)) * float(1000 / rate)).astype(np.int64)
    timing = fit_timing(stamps, MILLISECOND, [Fraction(1000), Fraction(round(rate) + 1)], Fraction(0))
    assert (timing.rate, timing.constant) == (rate, True)


def test_dvd_pulldown_flags_give_the_film_rate():
    stamps = np.rint(np.cumsum([0, *[3, 2] * 50]) * 1501.5).astype(np.int64)
    timing = fit_timing(stamps, Fraction(1, 90000), [Fraction(30000, 1001)], Fraction(0))
    assert (timing.rate, timing.constant) == (FILM, True)


def test_fields_in_packets_of_their_own_count_as_one_frame():
    stamps = np.array([0, 20, 40, 80, 100, 120, 160])
    assert without_second_fields(stamps, 40).tolist() == [0, 40, 80, 120, 160]


@pytest.fixture(scope="module")
def ten_minutes(tmp_path_factory):
    return flash_and_beep(tmp_path_factory.mktemp("long") / "film.mkv", 14390, 601, "-c:a", "flac")


@pytest.mark.parametrize(("skipped", "slow", "tolerance"), [(0, 1, 0.002), (10790, 4, ONE_FRAME)])
def test_flash_and_beep_stay_together_for_ten_minutes(ten_minutes, fill, monkeypatch, skipped, slow, tolerance):
    if slow > 1:  # The other case has the usual sixty joins.
        monkeypatch.setattr("framefill.jobs.chunked.chunks.CHUNK_SECONDS", 100)
    result = fill(
        ten_minutes, "out.mp4", start=skipped / FILM, slow=slow, fps=FILM * (2 if slow == 1 else 1), **CHEAP
    ).output
    flash = flash_time(result)
    assert flash == pytest.approx((14390 - skipped) / FILM * slow, abs=0.001)
    assert beep(result)[0] == pytest.approx(flash, abs=tolerance)


@pytest.mark.parametrize(("name", "slow"), [("out.mp4", 4), ("out.mkv", 2.5), ("out.webm", 8), ("out.mov", 0.5)])
def test_slow_motion_keeps_sound_in_step_and_at_its_pitch(tmp_path, fill, name, slow):
    result = fill(flash_and_beep(tmp_path / "in.mp4", 48, 3), name, slow=slow).output
    start, length, pitch = beep(result)
    assert flash_time(result) == pytest.approx(48 / FILM * slow, abs=0.01)
    assert start == pytest.approx(flash_time(result), abs=ONE_FRAME)
    assert length == pytest.approx(0.2 * slow, rel=0.2)
    assert pitch == pytest.approx(1000, rel=0.02)


@pytest.mark.parametrize(
    ("name", "options", "settings"),
    [
        ("in.ts", ["-output_ts_offset", 5000], {}),
        ("in.mkv", ["-output_ts_offset", 7], {"slow": 2}),
        ("in.mp4", [], {"start": 1, "end": 2.5}),
        ("in.mkv", [], {"start": 1.5, "slow": 3, "fps": 30}),
        ("in.avi", ["-c:v", "mpeg4", "-bf", 2, "-c:a", "pcm_s16le"], {}),
        ("in.flv", ["-c:v", "libx264", "-c:a", "aac"], {}),
    ],
)
def test_sound_stays_in_step(tmp_path, fill, name, options, settings):
    source = flash_and_beep(tmp_path / name, 48, 3, *options)
    result = fill(source, **settings).output
    assert result.suffix == source.suffix
    assert beep(result)[0] == pytest.approx(flash_time(result), abs=ONE_FRAME)


def test_recordings_joined_end_to_end_play_on(tmp_path, fill):
    codecs = ["-c:v", "libx264", "-ar", 48000]
    quiet = flash_and_beep(tmp_path / "a.ts", 0, 2, "-vf", "drawbox=t=fill", "-af", "volume=0", *codecs)
    (tmp_path / "both.ts").write_bytes(
        quiet.read_bytes() + flash_and_beep(tmp_path / "b.ts", 24, 2, *codecs).read_bytes()
    )
    result = fill(tmp_path / "both.ts", "out.mkv").output
    with av.open(result) as container:
        sound = next(frame for frame in container.decode(audio=0) if abs(frame.to_ndarray().astype(float)).max() > 0.05)
    assert flash_time(result) == pytest.approx(3, abs=0.1)
    assert sound.time == pytest.approx(flash_time(result), abs=ONE_FRAME)


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.webm"])
def test_factor_divides_each_interval_of_a_variable_rate(tmp_path, fill, name):
    source = make_clip(tmp_path / "in.mp4", *UNEVEN, rate=20)
    result = fill(source, name).output
    due = np.interp(np.arange(16) / 2, range(9), [*map(float, read_times(source)), 0.6])
    assert np.allclose(np.array(read_times(result), float), due, atol=0.0006)
    with av.open(result) as container:
        assert container.duration == pytest.approx(600000, abs=1000)


@pytest.mark.parametrize("dropped", [1, 21, 42])
def test_a_phones_unsteady_rate_keeps_b_frames_and_its_times_through_a_join(tmp_path, fill, dropped):
    unsteady = f"select='not(eq(n,{dropped}))',settb=1/600,setpts=PTS+mod(N*N\\,7)*9"
    making = ["-vf", unsteady, "-fps_mode", "passthrough", "-enc_time_base", "1/600", "-bf", 0]
    source = make_clip(tmp_path / "in.mp4", *making, rate=2, frames=44)  # long enough for chunks
    ours, plain = (fill(source, f"{len(x)}.mp4", method="blend", encoder_options=x).output for x in ([], ["bf=0"]))
    assert read_times(ours) == read_times(plain)
    with av.open(ours) as one, av.open(plain) as other:
        assert one.streams.video[0].codec_context.has_b_frames
        assert one.duration == pytest.approx(other.duration, abs=10**6 / 2)
    assert fill(ours, "again.y4m", fps=2, method="blend").warnings == []


def test_long_last_frame_keeps_its_length(tmp_path, fill):
    source = make_clip(tmp_path / "in.gif", "-final_delay", 200, rate=10, frames=5)
    for name in ("out.mp4", "out.mkv", "out.gif"):
        with av.open(fill(source, name).output) as container:
            assert container.duration == pytest.approx(2400000, abs=10000), name


def test_fps_makes_a_variable_rate_constant(tmp_path, fill):
    result = fill(make_clip(tmp_path / "in.mkv", *UNEVEN, rate=20), "out.mp4", fps=50).output
    assert read_times(result) == [Fraction(n, 50) for n in range(30)]


def test_late_start_is_kept(tmp_path, fill):
    source = make_clip(tmp_path / "in.mp4", "-output_ts_offset", 10)
    assert read_times(fill(source).output) == [10 + Fraction(n, 48) for n in range(24)]


def test_frames_hidden_by_an_edit_list_stay_hidden(tmp_path, fill):
    ffmpeg("-ss", 0.25, "-i", make_clip(tmp_path / "whole.mp4"), "-c", "copy", tmp_path / "in.mp4")
    result = fill(tmp_path / "in.mp4", "out.mkv", lossless=True).output
    assert np.array_equal(read_luma(result)[::2], read_luma(tmp_path / "whole.mp4")[6:])


def test_start_and_end_select_frames(tmp_path, fill):
    luma = moving_luma(24)
    source = write_y4m(tmp_path / "in.y4m", luma)
    assert np.array_equal(read_luma(fill(source, "out.y4m", start=0.25, end=0.5).output)[::2], luma[6:12])
    with pytest.raises(FramefillError, match="past its end"):
        open_source(source, start=Fraction(1))


def test_range_inside_a_long_frame_shows_that_frame(tmp_path):
    source = make_clip(tmp_path / "in.mkv", *UNEVEN, rate=1)
    (frame,) = open_source(source, start=Fraction(3), end=Fraction(5)).frames()
    assert (frame.time, frame.duration) == (0, 2)
    assert np.array_equal(frame.planes[0], read_luma(source)[2])


def test_avi_states_its_true_rate(tmp_path, fill):
    with av.open(fill(make_clip(tmp_path / "in.avi", rate=FILM)).output) as container:
        video = container.streams.video[0]
        assert (video.frames, float(video.time_base)) == (24, pytest.approx(1 / (2 * FILM)))


def test_rate_beyond_the_containers_clock_is_refused(tmp_path, fill):
    with pytest.raises(FramefillError, match=r"1000 frames a second; write to \.mov"):
        fill(make_clip(tmp_path / "in.mp4", rate=240, frames=2), "out.mkv", factor=8)


def test_reordered_frames_past_the_end_of_a_range_do_not_make_the_rate_variable(tmp_path):
    path = make_clip(tmp_path / "in.mkv", "-x264-params", "bframes=3:b-adapt=0", frames=150)
    assert all(open_source(path, end=Fraction(n, 24)).constant_rate for n in range(1, 5))
