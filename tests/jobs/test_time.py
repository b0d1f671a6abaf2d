"""Ramps, ranges, motion blur, cadences, bad frames, and files for editors."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, read_luma, read_times, write_y4m
from PIL import Image

import framefill
from framefill.errors import FramefillError
from framefill.jobs.chunked import chunks


def arrays(frames, **options):
    return np.array(list(framefill.interpolate_frames(frames, **options)))


def error(one, other):
    return np.abs(one.astype(int) - other)[..., 8:-8].mean((-2, -1))


def run(source, name="out.y4m", **options):
    return framefill.interpolate(source, source.with_name(name), overwrite=True, **options)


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


@pytest.mark.parametrize(
    "options",
    [
        {"ramp": "1=1,2=3,4=0.5", "start": 0.5, "end": 5},
        {"shutter": 270, "fps": 11},
        {"replace": "0,20-30,70,143"},
        {"repair": True, "fps": 50},
    ],
    ids=str,
)
def test_chunks_give_the_frames_of_one_piece(tmp_path, monkeypatch, options):
    film = moving_luma(120, 32, 48)
    source = write_y4m(tmp_path / "in.y4m", film[np.arange(144) * 5 // 6])
    whole = read_luma(run(source, "whole.mkv", lossless=True, **options).output)
    monkeypatch.setattr(chunks, "CHUNK_SECONDS", 1)
    monkeypatch.setattr("framefill.jobs.chunked.resuming.groupby", lambda pairs, key: ((0, [pair]) for pair in pairs))
    assert np.array_equal(read_luma(run(source, "parts.mkv", lossless=True, **options).output), whole)


def test_a_shutter_gives_the_mean_of_what_passes():
    truth = moving_luma(97, step=1)
    result = arrays(truth[::4], factor=0.25, shutter=180)
    assert len(result) == 7
    assert error(result[2], truth[32:40].mean(0)) < 0.3 * error(truth[32], truth[32:40].mean(0))


def test_a_shutter_closes_at_a_cut():
    frames = np.concatenate([moving_luma(6) // 4, moving_luma(6, seed=1) // 4 + 190])
    assert arrays(frames, factor=0.25, shutter=360, cuts=[6])[1].max() < 70


@pytest.mark.parametrize("padded", [25, 30, 60])
def test_padded_film_gets_its_own_frames_back(padded):
    film = moving_luma(72, step=3)
    frames = film[(np.arange(3 * padded) * 24 + 11) // padded % 72]
    assert np.array_equal(arrays(frames, input_fps=padded, fps=24, repair=True)[:68], film[:68])


def test_a_recording_that_drops_every_fifth_frame_is_no_film():
    truth = moving_luma(60)
    result = arrays(truth[np.arange(60) - (np.arange(60) % 5 == 3)], input_fps=30, repair=True)
    assert error(result, truth).max() < 1


def test_a_figure_on_threes_moves_in_every_frame_and_the_rest_stays():
    frames = moving_luma(18, 96, 192)
    for number, frame in enumerate(frames):
        cv2.rectangle(frame, (20 + 9 * (number // 3), 30), (60 + 9 * (number // 3), 80), 250, -1)
    result = arrays(frames, repair=True)
    assert [np.argmax(frame[55] > 230) for frame in result[3:15]] == pytest.approx(range(29, 65, 3), abs=1)
    assert np.array_equal(result[:, :, 150:], frames[:, :, 150:])


def test_bad_frames_are_redrawn_and_no_others():
    truth = moving_luma(14)
    frames, bad = truth.copy(), [0, 5, 6, 13]
    frames[bad] = 255
    result = arrays(frames, replace=bad)
    assert np.array_equal(np.delete(result, bad, 0), np.delete(truth, bad, 0))
    assert error(result[5:7], truth[5:7]).max() < 1
    assert np.array_equal(result[[0, 13]], truth[[1, 12]])


@pytest.mark.parametrize(
    ("listed", "message"), [("3-1", "rising ranges"), ("12", "ends at 11"), ("0-11", "every frame")]
)
def test_a_bad_list_of_frames_is_refused(tmp_path, listed, message):
    with pytest.raises(FramefillError, match=message):
        run(make_clip(tmp_path / "in.mp4"), replace=listed)


@pytest.mark.parametrize(
    ("codec", "pixels", "tag", "stored"),
    [
        ("prores", "yuv420p", "apch", "yuv422p10le"),
        ("dnxhr", "yuv420p", "AVdh", "yuv422p"),
        ("dnxhr", "yuv444p", "AVdh", "yuv444p10le"),
    ],
)
def test_a_file_for_editing_has_plain_sound_and_the_timecode(tmp_path, codec, pixels, tag, stored):
    options = ["-pix_fmt", pixels, "-timecode", "10:00:00:05"]
    clip = make_clip(tmp_path / "in.mp4", *options, frames=3, size=(256, 120), sound=True)
    with av.open(run(clip, "out.mov", codec=codec).output) as result:
        video, sound = result.streams.video[0], result.streams.audio[0]
        assert (video.codec_tag, video.format.name, video.metadata["timecode"]) == (tag, stored, "10:00:00:10")
        assert sound.codec.name == "pcm_s24le"
    done = run(clip, "silent.mov", codec=codec, audio=False)
    with av.open(done.output) as result:
        assert (result.streams.audio, done.warnings) == ((), [])


def test_stills_that_are_held_as_cuts_get_a_warning(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number in range(3):
        Image.fromarray(moving_luma(3, seed=number // 2)[number]).save(folder / f"{number}.png")
    assert "--scenes none morphs" in run(folder, factor=12).warnings[-1]
    assert run(folder, factor=12, scenes="none").warnings == []


def test_evaluate_leaves_repeats_out(tmp_path):
    clip = write_y4m(tmp_path / "in.y4m", moving_luma(12).repeat(2, 0)[:-1])
    evaluation = framefill.evaluate(clip, methods=["blend"])
    assert evaluation.notes == ["11 repeated frames were left out, since any method would score well on them"]
    assert max(evaluation.scores[0].psnr) < 50


@pytest.mark.parametrize("film_frames", [12, 48])
def test_film_and_video_on_one_disc_both_move_evenly(tmp_path, film_frames):
    truth = moving_luma(2 * film_frames * 5 // 2 + 140, 64, 96, step=1)
    write_y4m(tmp_path / "film.y4m", truth[: 5 * film_frames : 5], "24000/1001")
    write_y4m(tmp_path / "video.y4m", truth[5 * film_frames :: 2][:60], "60000/1001")
    graph = "[0]telecine[a];[1]interlace=lowpass=0[b];[a][b]concat=n=2,setfield=tff"
    disc = ["-r", "30000/1001", "-flags", "+ilme+ildct", "-c:v", "mpeg2video", "-q:v", 1, "in.mkv"]
    ffmpeg("-i", "film.y4m", "-i", "video.y4m", "-filter_complex", graph, *disc, cwd=tmp_path)
    result = read_luma(run(tmp_path / "in.mkv", fps=59.94).output)
    errors = error(result[:-4], truth[::2][: len(result) - 4])
    assert np.percentile(errors, 90) < 0.5 * error(truth[0], truth[2])
