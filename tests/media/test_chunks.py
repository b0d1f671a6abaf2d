"""A range reads like the same part of an unbroken read, and chunks join into the file of an unbroken run."""

import itertools
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, read_luma, read_times, write_y4m

from framefill.media import Encoding, Request, open_source, plan_output

UNEVEN = "select='not(between(mod(n,20),3,5))'"
OPEN_GOP = ["-c:v", "libx264", "-x264-params", "open-gop=1:keyint=12:bframes=3:b-adapt=0:scenecut=0"]
WOVEN = ["-flags", "+ilme+ildct", "-q:v", 2, "-c:v", "mpeg2video", "-bf", 2]
RECIPES = {
    "open_gop.mp4": OPEN_GOP,
    "open_gop.ts": OPEN_GOP,
    "hevc.mkv": ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "keyint=12:log-level=error"],
    "intra_refresh.mkv": ["-x264-params", "intra-refresh=1:keyint=12"],
    "uneven.mkv": ["-vf", UNEVEN, "-fps_mode", "passthrough", *OPEN_GOP],
    "interlaced.ts": ["-vf", "interlace", *WOVEN],
    "uneven_interlaced.mkv": ["-vf", f"interlace,{UNEVEN}", "-fps_mode", "passthrough", *WOVEN],
    "telecined.ts": ["-vf", "telecine,setfield=tff", *WOVEN],
    "dvd.vob": WOVEN[2:],
    "reordered.avi": ["-c:v", "mpeg4", "-bf", 2],
    "plain.y4m": [],
}


def facts(frames):
    return [(frame.time, frame.duration, [plane.tobytes() for plane in frame.planes]) for frame in frames]


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("start", [None, Fraction(2, 3)])
def test_any_range_matches_the_unbroken_read(tmp_path, name, start):
    rate = 50 if "interlaced" in name else Fraction(24000, 1001)
    ffmpeg("-i", write_y4m(tmp_path / "in.y4m", moving_luma(80), rate), *RECIPES[name], tmp_path / name)
    source = pickle.loads(pickle.dumps(open_source(tmp_path / name, start=start)))
    whole = facts(source.frames())
    assert source.seekable or name in ("reordered.avi", "dvd.vob")
    assert source.frame_times() == [time for time, *_ in whole]
    rng = random.Random(name)
    for _ in range(8):
        first, last = sorted(rng.sample(range(len(whole)), 2))
        assert facts(source.frames(whole[first][0], whole[last][0])) == whole[first:last]
    assert source.warnings == []


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".ts", ".avi", ".y4m"])
@pytest.mark.parametrize("filters", ["null", UNEVEN])
def test_joined_chunks_equal_an_unbroken_run(tmp_path, suffix, filters):
    options = ["-vf", filters, "-fps_mode", "passthrough"]
    source = open_source(make_clip(tmp_path / "in.mp4", *options, frames=40, rate="60000/1001", sound=True))
    frames, encoding = list(source.frames()), Encoding(lossless=suffix == ".webm")
    whole, joined = (
        plan_output(source, tmp_path / name, Request(source.rate, source.constant_rate, encoding=encoding))
        for name in (f"whole{suffix}", f"joined{suffix}")
    )
    with whole.writer() as writer:
        for frame in frames:
            writer.write(frame)
    chunks = []
    for first, last in itertools.pairwise([0, 11, 12, 25, len(frames)]):
        chunks.append((tmp_path / f"{first}{joined.chunk_suffix}", frames[first].time))
        with pickle.loads(pickle.dumps(joined)).chunk_writer(chunks[-1][0]) as writer:
            for frame in frames[first:last]:
                writer.write(frame)
    joined.join(chunks, frames[-1].time + frames[-1].duration)
    assert read_times(joined.path) == read_times(whole.path)
    assert abs(read_luma(joined.path).astype(float) - read_luma(whole.path)).mean(axis=(1, 2)).max() < 3


def test_chunks_of_images_join_into_a_folder(tmp_path):
    luma = moving_luma(4)
    (tmp_path / "in").mkdir()
    ffmpeg("-i", write_y4m(tmp_path / "in.y4m", luma), "-vf", "extractplanes=y", tmp_path / "in" / "%d.png")
    source = open_source(tmp_path / "in")
    output = plan_output(source, tmp_path / "100%", Request(folder=True, rate=source.rate))
    chunks = [(tmp_path / f"{first}{output.chunk_suffix}", first / source.rate) for first in (0, 2)]
    for path, start in chunks:
        with output.chunk_writer(path) as writer:
            for frame in source.frames(start, start + 2 / source.rate):
                writer.write(frame)
    output.join(chunks, source.duration)
    assert np.array_equal([frame.planes[0] for frame in open_source(output.path).frames()], luma)
