"""Any map of time, a forced fallback and retouched images, by the manual's recipes where it has them."""

import json
import os
import re
import shlex
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, read_luma, write_y4m
from filling import arrays, run
from PIL import Image

import framefill
from framefill import cli
from framefill.errors import FramefillError
from framefill.jobs import source as feeding
from framefill.jobs.chunked import chunks
from framefill.jobs.job import plan_job
from framefill.settings import Settings

RECIPES = Path(__file__).parents[2] / "docs" / "recipes.md"
QUICK = {"method": "blend", "scenes": "none"}
SWEEP = "aevalsrc=0.5*sin(2*PI*(200+300*t)*t):d=2:s=8000"
SRT = "1\n00:00:00,250 --> 00:00:00,500\nearly\n\n2\n00:00:00,750 --> 00:00:01,250\nacross\n"
CHAPTERS = ";FFMETADATA1\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/10\nSTART={start}\nEND={end}\ntitle={title}\n"
    for start, end, title in [(0, 5, "one"), (5, 20, "two")]
)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ramp():
    """Two seconds whose brightness tells the time."""
    return write_y4m(Path("ramp.y4m"), np.broadcast_to(20 + 4 * np.arange(48)[:, None, None], (48, 16, 16)))


def jump(*options):
    sound = ["-f", "lavfi", "-i", SWEEP, "-c:a", "pcm_s16le", "-timecode", "01:00:00:00"]
    return make_clip("jump.mov", *sound, *options, frames=48)


def recipe(heading):
    lines = re.search(rf"## {heading}\s+```sh\n(.*?)```", RECIPES.read_text(encoding="utf-8"), re.S)[1].splitlines()
    return [[*shlex.split(line, comments=True)[1:], "--method", "blend", "--lossless"] for line in lines]


def sound_of(path):
    return np.frombuffer(ffmpeg("-i", path, "-f", "s16le", "-"), "<i2")


def shown(source, remap, **options):
    return ((read_luma(run(source, remap=remap, **QUICK, **options).output)[:, 0, 0] - 20.0) / 4).tolist()


def time_map(source, remap, **options):
    return plan_job(source, "planned.y4m", Settings.parse(remap=remap, **options), overwrite=True).timeline.time_map


def test_the_recipes_reverse_and_freeze_frames_and_sound():
    frames, sound = read_luma(clip := jump()), sound_of(clip)
    assert [*map(cli.run, recipe("Freeze and reverse"))] == [0, 0]
    assert np.array_equal(read_luma("backwards.mov"), frames[::-1])
    assert np.array_equal(sound_of("backwards.mov"), sound[::-1])
    assert np.array_equal(read_luma("freeze.mov"), frames[[*range(24), *[24] * 48, *range(24, 48)]])
    before, frozen, after = np.split(sound_of("freeze.mov"), [8000, 24000])
    assert np.array_equal(before[:-20], sound[:7980]) and np.array_equal(after[20:], sound[8020:])
    assert not frozen.any()


@pytest.mark.parametrize("options", [{"fps": 60}, {"factor": 2, "start": "5f", "end": "40f"}], ids=str)
def test_a_reversed_clip_has_the_very_frames_of_the_forward_job(options, monkeypatch):
    on_twos = moving_luma(20).repeat(2, 0)
    clip = write_y4m(Path("in.y4m"), np.concatenate([on_twos, moving_luma(41, seed=1)]))
    forward = read_luma(run(clip, quality="fast", **options).output)
    monkeypatch.setattr(feeding, "WAITING_BYTES", 0)
    monkeypatch.setattr(feeding, "FEWEST_WAITING", 55)
    assert np.array_equal(read_luma(run(clip, remap="reverse", quality="fast", **options).output), forward[::-1])


def test_a_long_job_and_a_preview_follow_the_map(ramp, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_SECONDS", 1)
    remap = "0=end,auto=start,3=0,3=1,auto=end"
    expected = [*range(47, -1, -1), *[0] * 24, *range(24, 48)]
    assert shown(ramp, remap, name="out.mkv", lossless=True) == expected
    frames = list(framefill.preview(ramp, at=0.5, seconds=0.25, remap=remap, **QUICK))
    assert [frame.source_time * 24 for frame in frames] == [expected[int(frame.time * 24)] for frame in frames]
    assert Fraction(1, 2) in [frame.source_time for frame in frames]


def test_a_part_eases_into_a_freeze_and_never_overshoots(ramp):
    times = shown(ramp, "0=0,0.5=0.5,1.5=1,2=1")
    steps = np.diff(times)
    assert times[:13] == [*range(13)] and times[36:] == [24] * 12
    assert steps.min() >= 0 and steps[12] == 1 and steps[33:36].sum() <= 0.25


@pytest.mark.parametrize("seed", range(5))
def test_any_map_meets_its_keyframes_and_stays_between_them(ramp, seed):
    rng = np.random.default_rng(seed)
    starts, frames = np.cumsum([0, *rng.integers(1, 30, 12)]).tolist(), rng.choice([0, 7, 8, 30, 47], 13).tolist()
    planned = time_map(ramp, [(f"{start}f", f"{frame}f") for start, frame in zip(starts, frames, strict=True)])
    for start, end, first, last in zip(starts, starts[1:], frames, frames[1:], strict=False):
        times = [24 * planned.source_time(Fraction(number, 24)) for number in range(start, end)]
        assert [first, *times, last] == sorted([first, *times, last], reverse=last < first)
        assert times[-1] == last if last < first else times[0] == first


def test_a_freeze_between_two_frames_does_not_creep(ramp):
    assert shown(ramp, {0: "21/48", 1: "21/48"}) == [10.5] * 24


def test_seconds_keep_the_frames_of_an_ntsc_clip():
    clip = write_y4m(Path("in.y4m"), frames := moving_luma(60), Fraction(30000, 1001))
    result = run(clip, remap="0=0,0.7=0.7,1.2=0.7,2=1.5", **QUICK)
    assert np.array_equal(read_luma(result.output), frames[[*range(21), *[21] * 15, *range(21, 45)]])


@pytest.mark.parametrize(("pitch", "tone"), [("keep", 440), ("tape", 220)])
def test_sound_that_is_reversed_and_slowed_has_the_pitch_asked_for(pitch, tone):
    clip = make_clip("in.mkv", "-c:a", "flac", sound=True)
    sound = sound_of(run(clip, "out.mkv", remap="0=0.5,1=0", pitch=pitch, **QUICK).output)
    assert len(sound) == 48000 and abs(np.abs(np.fft.rfft(sound)).argmax() - tone) <= 2


@pytest.mark.parametrize(("suffix", "codec"), [(".mkv", "srt"), (".mkv", "ass"), (".mp4", "mov_text")])
def test_subtitles_and_chapters_show_with_their_pictures(suffix, codec):
    Path("lines.srt").write_text(SRT)
    Path("chapters").write_text(CHAPTERS)
    clip = make_clip(f"in{suffix}", "-i", "lines.srt", "-i", "chapters", "-map_chapters", 2, "-c:s", codec, frames=48)
    result = run(clip, f"out{suffix}", remap="0=0,1=1,2=1,auto=0", **QUICK)
    lines = ffmpeg("-i", result.output, "-f", "srt", "-").decode()
    assert re.findall(r"0(\d,\d+) --> .*0(\d,\d+)\s+.*?(early|across)", lines) == [
        ("0,250", "0,500", "early"),
        ("0,750", "2,250", "across"),
        ("2,500", "2,750", "early"),
    ]
    with av.open(result.output) as file:
        starts = [(one["start"] * one["time_base"], one["metadata"]["title"]) for one in file.chapters()]
    assert starts == [(0, "one"), (0.5, "two"), (2.5, "one")] and not result.warnings
    assert not ffmpeg("-i", run(clip, f"out{suffix}", remap="0=2,0.5=1.5", **QUICK).output, "-f", "srt", "-")


@pytest.mark.parametrize(
    "saved",
    [
        b"output,source\n0,1.5\n1.5,0\n",
        b"0,1.5E+00\r1.5,0",
        b"0;1,5\r\n1,5;0\r\n;\r\n",
        b'\xef\xbb\xbfShot 12, take 3,\n\n"0","1,5"\n"1,5","0"\n',
        b"sep=;\nTime map;;\nNote;Source (s);Output (s)\nleap;1,5;0\n;0;1,5\n",
        "Output frame\tSource frame\r\n0\t36\r\n36\t0\r\n".encode("utf-16"),
        b"Output,Source\n0:00:00,00:00:01:12\nauto,start\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(ramp, saved):
    Path("map.csv").write_bytes(saved)
    assert time_map(ramp, "map.csv") == time_map(ramp, "0=1.5,1.5=0")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,0\n1,soon", "row 3: the source time must be a time .* not 'soon'"),
        ("0,0\n\n,1", "row 4: the output time must be a time"),
        ("0,-1\n1,1", "row 2: the source time must be a time .* not '-1'"),
        ("1,0\n2,1", "row 2: the first output time must be 0"),
        ("0,0\n2,1\n1,2", "row 4: the output time goes back from 2 s to 1 s"),
        ("0,0\n1,9", "row 3: the source time is 9 s, but .* from 0 to 2 s"),
        ("0,0\n1,5,1,5", "row 3: it has more than 2 cells; with decimal commas"),
        ("0,0\n0,1", "row 3: the last output time leaves no room"),
        ("0,0", "two keyframes or more"),
    ],
)
def test_a_bad_table_is_told_by_row_and_cause(ramp, rows, message):
    Path("map.csv").write_text(f"output,source\n{rows}\n")
    with pytest.raises(FramefillError, match=f"--remap map.csv.*{message}"):
        run(ramp, remap="map.csv")


def test_what_cannot_follow_a_map_is_refused(ramp, piped):
    with pytest.raises(FramefillError, match="cannot be used with --slow"):
        run(ramp, remap="reverse", slow=2)
    with pytest.raises(FramefillError, match=r"keyframe 2 .*OUTPUT=SOURCE"):
        run(ramp, remap="0=0,1")
    Path("map.mkv").write_text("0,1\n1,0")
    with pytest.raises(FramefillError, match="the time map"):
        run(ramp, "map.mkv", remap="map.mkv")
    with pytest.raises(AssertionError, match="a pipe can be read only once"):
        piped("-", "--remap", "reverse", input=ramp.read_bytes())


def test_a_stream_follows_the_map(piped):
    sent = piped(clip := jump(), "--remap", "reverse", "--method", "blend", "--container", "nut", "-o", "-")
    Path("stream.nut").write_bytes(sent.stdout)
    assert np.array_equal(read_luma("stream.nut"), read_luma(clip)[::-1])
    assert np.array_equal(sound_of("stream.nut"), sound_of(clip)[::-1])


@pytest.mark.parametrize("kind", [list, iter])
def test_at_may_go_back_in_a_sequence(kind):
    frames, at = moving_luma(6), [1, 4.5, 2.25, 2.25, 0, 5]
    rising = dict(zip(sorted(at), arrays(frames, at=sorted(at), **QUICK), strict=True))
    assert np.array_equal(arrays(frames, at=kind(at), **QUICK), [rising[time] for time in at])
    with pytest.raises(FramefillError, match=r"goes back to 2\.25"):
        arrays(iter(frames), at=kind(at), **QUICK)


def test_a_forced_fallback_shows_the_nearer_frame_and_is_reported():
    clip = write_y4m(Path("in.y4m"), frames := moving_luma(8))
    plain = read_luma(run(clip, factor=3, quality="fast").output)
    forced = ["--force-fallback", "3-4", "--report", "report.json"]
    assert cli.run([str(clip), "--factor", "3", "--quality", "fast", *forced, "-o", "forced.y4m"]) == 0
    plain[9:15] = frames[[3, 3, 4, 4, 4, 5]]
    assert np.array_equal(read_luma("forced.y4m"), plain)
    listed = json.loads(Path("report.json").read_text())
    assert re.findall(r"'time': ([\d.]+), [^}]*'area': 1", str(listed)) == [f"{n / 72:.4f}" for n in (10, 11, 13, 14)]


@pytest.mark.parametrize("is_turned", [False, True])
def test_retouched_images_become_the_video_with_its_sound_and_timecode(is_turned):
    clip = jump("-vf", "gblur=sigma=4", "-colorspace", "bt709")
    if is_turned:
        ffmpeg("-display_rotation", 90, "-i", clip.rename("flat.mov"), "-c", "copy", clip)
    write, mend = recipe("Mend frames by hand")
    assert cli.run(write) == 0 and cli.run([*write, "-o", "direct.mov"]) == 0
    with Image.open(painted := Path("frames/00000008.png")) as image:
        Image.new("RGBA", image.size, "white").save(painted)
    assert cli.run(mend) == 0
    mended, direct = read_luma("mended.mov"), read_luma("direct.mov")
    assert (mended[7] == 235).all()
    assert np.delete(np.abs(mended - direct.astype(int)), 7, 0).mean() < 1
    assert np.array_equal(sound_of("mended.mov"), sound_of(clip))
    with av.open("mended.mov") as file:
        assert file.streams.video[0].metadata["timecode"] == "01:00:00:00"
    with pytest.raises(FramefillError, match="holds 96 images, but this job has 120 frames"):
        run(clip, retouched="frames", fps=60)
    with pytest.raises(FramefillError, match="the retouched images"):
        framefill.interpolate(clip, f"frames{os.sep}", retouched="frames", overwrite=True)
    painted.unlink()
    with pytest.raises(FramefillError, match=r"lacks 00000008\.png"):
        run(clip, retouched="frames")
