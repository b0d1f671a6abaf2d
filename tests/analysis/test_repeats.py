from fractions import Fraction

import numpy as np
import pytest
from clips import ffmpeg, read_luma, write_y4m
from shots import HEIGHT, RATE, WIDTH, levels, marked, measured, pan, shot

import framefill
from framefill.analysis.repeats import mark_repeats

STALLS = [0, 1, 2, 2, 4, 5, 5, 5, 8, 9, 10, 11]
REPEATED = [3, 6, 7]


def repeats(pictures, quality="balanced"):
    return marked(mark_repeats(measured(pictures, quality), Fraction(3, 10), Fraction(RATE)), "repeat")


def shown(order, seed=1):
    return pan(seed, [2 * number for number in order])


def repaired(folder, pictures, **options):
    source = write_y4m(folder / "in.y4m", levels(pictures))
    return read_luma(framefill.interpolate(source, folder / "out.y4m", repair=True, **options).output)


def error(one, other):
    return np.abs(np.subtract(one, other, dtype=float))[..., 8:-8].mean()


@pytest.mark.parametrize("quality", ["fast", "best"])
def test_repeats_are_found_through_codec_noise_and_key_frames(tmp_path, quality):
    ffmpeg("-i", write_y4m(tmp_path / "in.y4m", levels(shown(STALLS))), "-crf", 23, "-g", 3, tmp_path / "in.mp4")
    coded = read_luma(tmp_path / "in.mp4")
    assert not np.array_equal(coded[2], coded[3])
    assert repeats(coded, quality) == REPEATED


@pytest.mark.parametrize(("held", "is_stall"), [(2, True), (3, True), (7, True), (8, False), (30, False)])
def test_a_picture_that_stays_up_longer_than_a_stall_is_a_pause(held, is_stall):
    assert repeats(shown([0, 1, 2, *[3] * held, 4, 5, 6])) == list(range(4, 3 + held)) * is_stall


@pytest.mark.parametrize(("size", "contrast"), [(4, -90), (10, 14)], ids=["pointer", "mouth"])
def test_a_small_movement_is_no_repeat(size, contrast):
    pictures = [picture.copy() for picture in shown(STALLS)]
    pictures[3][60 : 60 + size, 90 : 90 + size] += contrast
    assert repeats(pictures) == [6, 7]


def test_a_movement_in_colour_alone_is_no_repeat():
    chroma = np.full((len(STALLS), HEIGHT // 2, WIDTH // 2), 128)
    chroma[3, 30:40, 30:40] = 190
    assert repeats(list(zip(shown(STALLS), chroma, chroma, strict=True))) == [6, 7]


def test_a_slow_pan_under_a_blinking_light_has_no_repeats():
    pictures = [0.4 * picture for picture in pan(1, range(12))]
    for picture in pictures[2:4] + pictures[6:8]:
        picture[60:70, 90:100] = 235
    assert repeats(pictures) == []


def test_repair_rebuilds_the_repeats_and_touches_nothing_else(tmp_path):
    source, truth = levels(shown(STALLS)), levels(shot(1, 12))
    result = repaired(tmp_path, source)
    assert np.array_equal(np.delete(result, REPEATED, 0), np.delete(source, REPEATED, 0))
    assert error(result[REPEATED], truth[REPEATED]) < 0.2 * error(source[REPEATED], truth[REPEATED])


def test_drawings_on_twos_move_on_every_doubled_frame(tmp_path):
    truth = levels(pan(1, range(21)))
    result = repaired(tmp_path, np.repeat(truth[::4], 2, axis=0), factor=2)
    assert len(result) == 24
    assert error(result[:21], truth) < 0.2 * error(truth[1:], truth[:-1])


def test_a_repeat_before_a_cut_stays(tmp_path):
    source = levels(shown([0, 1, 2, 3, 3]) + shot(2))
    assert np.array_equal(repaired(tmp_path, source), source)


@pytest.mark.parametrize(("order", "mentions"), [(STALLS, 1), (range(12), 0), ([0, 1, *[2] * 12, 3, 4], 0)], ids=str)
def test_the_summary_suggests_repair_where_it_would_help(tmp_path, order, mentions):
    done = framefill.interpolate(write_y4m(tmp_path / "in.y4m", levels(shown(order))))
    assert sum("--repair" in note for note in done.notes) == mentions
