"""Ranges, ramps and motion blur."""

from fractions import Fraction

import av
import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, read_luma, read_times, write_y4m
from filling import arrays, error, run

import framefill
from framefill.errors import FramefillError


def test_a_range_moves_until_its_last_frame(tmp_path):
    truth = moving_luma(33, step=1)
    result = read_luma(run(write_y4m(tmp_path / "in.y4m", truth[::4]), slow=4, start="2f", end="5f").output)
    assert len(result) == 12
    assert error(result, truth[8:20]).max() < 0.7


@pytest.mark.parametrize(("tag", "start"), [("01:00:00:10", "01:00:00:13"), ("01:00:00:10", "00:00:00:03")])
def test_a_timecode_counts_from_the_source_s_own_or_from_zero(tmp_path, tag, start):
    clip = make_clip(tmp_path / "in.mov", "-timecode", tag, frames=6)
    assert np.array_equal(read_luma(run(clip, start=start, factor=1).output), read_luma(clip)[3:])
    with pytest.raises(FramefillError, match="past the 24 frames"):
        run(clip, start="00:00:00:24")


@pytest.mark.parametrize("options", [{}, {"start": "8f"}, {"factor": 2}], ids=str)
def test_the_source_s_frames_return_after_a_ramp(tmp_path, options):
    truth = moving_luma(30)
    source, step = write_y4m(tmp_path / "in.y4m", truth), options.get("factor", 1)
    ramp = "0.21=1,0.4=3.3,0.5=3.3,0.71=1"
    result = read_luma(run(source, ramp=ramp, method="blend", **options).output)
    assert np.array_equal(result[-12 * step :: step], truth[-12:])
    assert np.array_equal(arrays(truth, ramp=ramp, method="blend")[-12:], truth[-12:])


def test_a_rate_just_out_of_step_gets_a_note(tmp_path):
    source = write_y4m(tmp_path / "in.y4m", moving_luma(3), "30000/1001")
    assert "--fps 59.94" in run(source, fps=60, method="blend").notes[0]


def test_sound_subtitles_and_chapters_follow_a_ramp_for_ten_minutes(tmp_path):
    beeps, ramp = [5, 201, 400, 595], {0: 1, 200: 1.5, 300: 0.5, 500.5: 1}
    (tmp_path / "in.srt").write_text("1\n00:03:21,000 --> 00:06:40,000\nHello\n")
    (tmp_path / "in.txt").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=400\nEND=595\n")
    on = "+".join(f"between(T,{time},{time + 0.3})" for time in beeps)
    picture = f"color=s=16x16:r=2:d=600,geq=lum='if({on},235,16)':cb=128:cr=128"
    sound = f"aevalsrc='sin(2*PI*440*t)*({on.replace('T', 't')})/2':s=8000:d=600"
    inputs = ["-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, "-i", "in.srt", "-i", "in.txt"]
    ffmpeg(*inputs, "-map_chapters", 3, "-c:a", "flac", "in.mkv", cwd=tmp_path)
    result = run(tmp_path / "in.mkv", "out.mkv", ramp=ramp, method="blend", scenes="none").output

    time_map = framefill.Settings.parse(ramp=ramp).time_map(Fraction).fitted(Fraction(1, 2))
    wanted = [float(time_map.output_time(Fraction(time))) for time in beeps]
    samples = np.frombuffer(ffmpeg("-i", result, "-f", "f32le", "-"), np.float32)
    loud = np.flatnonzero(np.abs(samples) > 0.2)
    assert loud[np.diff(loud, prepend=-9999) > 4000] / 8000 == pytest.approx(wanted, abs=1 / 48)
    assert np.abs(np.fft.rfft(samples[loud[0] :][:8000])).argmax() == pytest.approx(440, abs=2)
    bright = np.array(read_times(result), float)[read_luma(result).mean((1, 2)) > 125]
    assert all(np.abs(bright - time).min() <= 0.5 for time in wanted)
    with av.open(result) as container:
        (chapter,), cue = container.chapters(), next(container.demux(subtitles=0))
        assert [chapter[end] * chapter["time_base"] for end in ("start", "end")] == pytest.approx(wanted[2:], abs=0.002)
        assert [float(t * cue.time_base) for t in (cue.pts, cue.pts + cue.duration)] == pytest.approx(
            wanted[1:3], abs=0.002
        )


def test_a_shutter_gives_the_mean_of_what_passes():
    truth = moving_luma(97, step=1)
    result = arrays(truth[::4], factor=0.25, shutter=180)
    assert len(result) == 7
    assert error(result[2], truth[32:40].mean(0)) < 0.3 * error(truth[32], truth[32:40].mean(0))


def test_a_shutter_closes_at_a_cut():
    frames = np.concatenate([moving_luma(6) // 4, moving_luma(6, seed=1) // 4 + 190])
    assert arrays(frames, factor=0.25, shutter=360, cuts=[6])[1].max() < 70
