"""A packed file is an input like the video that it unpacks to."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from clips import ffmpeg, read_luma

import framefill
from framefill.jobs.input import open_input

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", ["barred", "deep"])
def test_the_main_job_reads_every_frame(tmp_path, name):
    packed, whole = STORED / f"v1-{name}.mkv", tmp_path / "whole.mkv"
    framefill.unpack(packed, whole, lossless=True)
    direct, by_hand = (
        framefill.interpolate(source, tmp_path / f"{source.stem}.out.mkv", method="blend", lossless=True)
        for source in (packed, whole)
    )
    assert direct.tally.frames == by_hand.tally.frames and not direct.warnings
    assert np.array_equal(list(framefill.read_frames(direct.output)), list(framefill.read_frames(by_hand.output)))
    assert b"framefill.latents" not in direct.output.read_bytes()


@pytest.mark.parametrize("name", ["overlaid", "deep", "lqr"])
def test_reading_may_start_anywhere(name):
    source = open_input(STORED / f"v1-{name}.mkv", framefill.Settings())

    def read(time):
        return [(frame.time, frame.planes[0].tobytes()) for frame in source.frames(time)]

    whole = read(Fraction(0))
    assert [time for time, _ in whole] == source.frame_times()
    for number, (time, _) in enumerate(whole):
        assert read(time) == whole[number:]


def test_packing_again_keeps_every_frame(tmp_path):
    report = framefill.pack(STORED / "v1-barred.mkv", tmp_path / "again.mkv", keep=1)
    assert report.frames == 9


def test_a_bitstream_that_another_program_copied_is_passed_over(tmp_path):
    ffmpeg("-i", STORED / "v1-barred.mkv", "-map", 0, "-c:v", "ffv1", "-fps_mode", "passthrough", tmp_path / "edit.mkv")
    report = framefill.interpolate(tmp_path / "edit.mkv", tmp_path / "out.y4m", method="blend")
    assert "only the frames that it stores" in report.warnings[0] and len(read_luma(report.output)) > 5
