"""A preview holds the very frames of the whole job."""

from fractions import Fraction

import numpy as np
import pytest
from clips import make_clip, moving_luma, read_times, write_y4m

import framefill

STALL = ["-vf", "select='not(eq(mod(n,7),3)+between(n,20,55))'", "-fps_mode", "passthrough"]


def check(source, at, **options):
    whole = framefill.interpolate(source, source.with_name("whole.mkv"), lossless=True, overwrite=True, **options)
    pictures, times = list(framefill.read_frames(whole.output)), np.array(read_times(whole.output), float)
    frames = list(framefill.preview(source, at, "1/2", **options))
    first = abs(times - float(frames[0].time)).argmin()
    assert np.allclose([float(frame.time) for frame in frames], times[first:][: len(frames)], atol=0.001)
    assert np.array_equal([frame.after for frame in frames], pictures[first:][: len(frames)])
    return frames


@pytest.fixture
def rough(tmp_path):
    """Three seconds with a cut at 1.5 s, in which every fifth frame is a repeat."""
    luma = np.concatenate([moving_luma(36, seed=seed) for seed in (0, 1)])
    return write_y4m(tmp_path / "in.y4m", luma[[n - (n % 5 == 4) for n in range(72)]])


@pytest.mark.parametrize(
    "options",
    [{}, {"fps": 60, "start": 0.3, "end": 2.5}, {"ramp": "1=1,1.5=4,2=1"}, {"repair": True}, {"replace": "38-39"}],
    ids=str,
)
def test_the_frames_are_those_of_the_whole_job(rough, options):
    frames = check(rough, 1.6, **options)
    assert frames[0].source_time < 1.6 < frames[-1].source_time
    assert "new" in {frame.kind for frame in frames}


@pytest.mark.parametrize(("at", "start"), [(0, 0), (3, Fraction(5, 2)), (99, Fraction(5, 2))])
def test_at_an_end_it_moves_inwards(rough, at, start):
    frames = check(rough, at)
    assert (frames[0].time, len(frames)) == (start, 24)


@pytest.mark.parametrize("at", [0.5, 2, 2.8])
def test_a_variable_rate_and_a_pause(tmp_path, at):
    check(make_clip(tmp_path / "in.mkv", *STALL, frames=80), at)


def test_before_is_the_frame_that_the_input_shows(rough):
    originals = list(framefill.read_frames(rough))
    for frame in framefill.preview(rough, 1, slow=3, compare=True):
        assert np.array_equal(frame.before, originals[int(frame.source_time * 24)])
        assert frame.after.shape == frame.before.shape


def test_large_pictures_are_shrunk_and_nothing_is_written(rough):
    shapes = [next(framefill.preview(rough, longest_side=side)).after.shape for side in (32, 1000)]
    assert shapes == [(24, 32, 3), (48, 64, 3)]
    assert list(rough.parent.iterdir()) == [rough]
