"""The map between the two clocks, and the frames that a ramp asks for."""

from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from clips import ffmpeg
from hypothesis import given, settings
from hypothesis import strategies as st

from framefill.errors import FramefillError
from framefill.settings import Settings
from framefill.timing.time_map import TimeMap
from framefill.timing.timeline import Timeline

times = st.fractions(-1, 4, max_denominator=100)
slows = st.fractions(Fraction(1, 8), 8, max_denominator=8)
unfitted = st.dictionaries(times, slows, min_size=1, max_size=5).map(
    lambda points: TimeMap(tuple(sorted(points.items())))
)
periods = st.sampled_from([Fraction(1, 12), Fraction(1001, 30000), Fraction(1, 60)])
paces = unfitted | st.builds(TimeMap.fitted, unfitted, periods)
seeded = settings(derandomize=True, max_examples=60, deadline=None)


@seeded
@given(paces, times, times)
def test_it_rises_from_zero_and_comes_back(time_map, one, other):
    assert time_map.output_time(Fraction(0)) == 0
    assert (time_map.output_time(one) < time_map.output_time(other)) == (one < other)
    assert one - Fraction(1, 10**9) < time_map.source_time(time_map.output_time(one)) <= one


@seeded
@given(st.dictionaries(times, st.sampled_from([Fraction(1), Fraction(1, 2), Fraction(7)]), min_size=2), periods)
def test_every_constant_stretch_is_in_step_with_the_frames(points, period):
    plain = TimeMap(tuple(sorted(points.items())))
    time_map = plain.fitted(period)
    for (_, slow), (end, following) in pairwise([*time_map.points, (Fraction(5), time_map.points[-1][1])]):
        if slow == following and end > 0:
            assert (time_map.output_time(end) - slow * end) % period == 0
    assert all(abs(padding.seconds) < period for padding in time_map.paddings)
    assert all(a < b for a, b in pairwise(time_map.output_time(Fraction(n, 50)) for n in range(200)))
    assert time_map.later_by(Fraction(1)).paddings == tuple((a + 1, b + 1, added) for a, b, added in time_map.paddings)


def test_ffmpeg_s_formula_is_the_same_map():
    time_map = Settings.parse(ramp="0.11=1,0.3=5,0.52=5,0.73=0.5").time_map(Fraction).fitted(Fraction(1, 5))
    sound = ffmpeg("-f", "lavfi", "-i", f"aevalsrc='{time_map.formula('t')}':s=100:d=1", "-f", "f64le", "-")
    assert len(time_map.paddings) == 2
    assert np.frombuffer(sound) == pytest.approx([float(time_map.output_time(Fraction(n, 100))) for n in range(100)])


def test_an_ease_takes_the_mean_of_its_ends_and_starts_gently():
    time_map = Settings.parse(ramp="1=1,3=5").time_map(Fraction)
    assert [time_map.output_time(Fraction(time)) for time in (1, 3, 4)] == [1, 7, 12]
    assert time_map.output_time(Fraction(101, 100)) == pytest.approx(1.01, abs=1e-5)


@seeded
@given(paces, st.integers(1, 60), st.integers(0, 59), st.sampled_from([24, 60]))
def test_frames_are_in_order_of_the_exact_number_and_the_same_from_mid_clip(time_map, count, skipped, rate):
    timeline = Timeline(Fraction(24), Fraction(rate), True, time_map)
    spans = [SimpleNamespace(times=(Fraction(n, 24), Fraction(n + 1, 24))) for n in range(count)]
    slots = list(timeline.slots(spans))
    assert len(slots) == max(round(time_map.output_time(Fraction(count, 24)) * rate), 1)
    assert [slot.time for slot in slots] == [Fraction(n, rate) for n in range(len(slots))]
    assert np.all([a.source_time < b.source_time for a, b in pairwise(slots)])
    assert all(slot.span.times[0] <= slot.source_time < slot.span.times[1] for slot in slots)
    later = [slot for slot in slots if slot.source_time >= Fraction(skipped, 24)]
    assert list(timeline.slots(spans[skipped:])) == later


@pytest.mark.parametrize(
    ("ramp", "message"),
    [
        ("1=1,2", r"point 2 \('2'\): write it as TIME=SLOW"),
        ("1=1,soon=2", "point 2 .* the time must be"),
        ("1=0", "point 1 .* the slow-down must be"),
        ("1=2000", "point 1 .* must lie between"),
        ("1=1,3=2,2=4", "point 3: its time must come after"),
        ("", "takes 1 to 64 points"),
    ],
)
def test_a_bad_point_is_named(ramp, message):
    with pytest.raises(FramefillError, match=message):
        Settings.parse(ramp=ramp).time_map(Fraction)
