"""A chunk that is made alone holds the frames of an unbroken run."""

import numpy as np
import pytest
from clips import moving_luma, read_luma, write_y4m
from filling import run
from long_clips import UNEVEN, long_clip

import framefill
from framefill.jobs.chunked import chunks
from framefill.jobs.chunked.chunks import plan_chunks
from framefill.jobs.job import plan_job
from framefill.jobs.source import fill, plan_of


def check_chunks(source, options, chosen=slice(None)):
    job = plan_job(source, source.with_stem("out"), framefill.Settings.parse(**options), overwrite=False)

    def made(*chunk):
        with fill(job, 1, *chunk) as frames:
            return [
                (frame.time, frame.duration, tally, b"".join(map(bytes, frame.planes))) for frame, tally, _ in frames
            ]

    chunks = plan_chunks(job, plan_of(job).look_back)[chosen]
    assert chunks[-1].read_from > 0
    assert [frame for chunk in chunks for frame in made(chunk)] == [
        frame for frame in made() if frame[0] >= chunks[0].start
    ]


def rough_footage(count, seed):
    """Two shots that take turns, with stalls in which frames repeat."""
    rng = np.random.default_rng(seed)
    shots = np.stack([moving_luma(count, 32, 48, seed=seed + shot) for shot in (0, 1)])
    edited = shots[np.cumsum(rng.random(count) < 0.05) % 2, np.arange(count)]
    return edited[np.maximum.accumulate(np.arange(count) * (rng.random(count) > 0.25))]


@pytest.mark.parametrize(
    ("making", "options"),
    [
        ([], {"fps": 3, "slow": 1.5, "start": 3.1, "end": 31}),
        (UNEVEN, {"factor": "7/3"}),
        (UNEVEN, {"factor": 1.5, "repair": True}),
        (UNEVEN, {"fps": 0.7}),
    ],
    ids=["trimmed and slowed", "uneven", "uneven and repaired", "uneven made even"],
)
def test_with_open_gops(tmp_path, making, options):
    source = long_clip(tmp_path / "in.mkv", *making, rate=8 if "repair" in options else 4)
    check_chunks(source, {"quality": "fast", **options})


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (48, {"factor": 2.5, "loop": True}),
        (150, {"repair": True, "factor": 1.5, "loop": True}),
        (36, {"method": "lqr", "factor": 0.7}),
        (210, {"scenes": "mlbf", "factor": 0.7}),
    ],
    ids=str,
)
def test_among_cuts_and_repeats(tmp_path, monkeypatch, count, options):
    monkeypatch.setattr("framefill.jobs.chunked.chunks.CHUNK_SECONDS", 1)
    check_chunks(write_y4m(tmp_path / "in.y4m", rough_footage(count, seed=count), rate=6), options, slice(-2, None))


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
