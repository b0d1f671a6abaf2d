"""Reading from any time gives the frames of an unbroken read."""

from fractions import Fraction

import numpy as np
import pytest
from clips import make_clip

from framefill.media import open_source

UNEVEN = ["-vf", r"select='not(between(mod(n\,13)\,3\,7))'", "-fps_mode", "vfr"]


@pytest.mark.parametrize("cores", [1, 8])
@pytest.mark.parametrize(("name", "options"), [("in.mp4", []), ("in.mkv", UNEVEN), ("in.ts", ["-c:v", "libx264"])])
def test_frames_that_are_skipped_on_the_way_change_nothing(tmp_path, monkeypatch, name, options, cores):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    structure = ["-x264-params", "keyint=40:bframes=5:b-adapt=0:open-gop=1"]
    reader = open_source(make_clip(tmp_path / name, *options, *structure, frames=90, rate="24000/1001")).reader
    reader.seeks_fast = True
    whole = list(reader.read(Fraction(0)))
    for time in (Fraction(step, 50) for step in range(1, 180, 3)):
        wanted = [frame for frame in whole if frame.time + frame.duration > time]
        for found, frame in zip(reader.read(time), wanted, strict=True):
            assert (found.time, found.duration) == (frame.time, frame.duration)
            assert np.array_equal(found.planes[0], frame.planes[0])
    assert not reader.warnings
