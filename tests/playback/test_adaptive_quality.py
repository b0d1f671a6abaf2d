"""Stepping down when frames come too slowly."""

from fractions import Fraction
from itertools import count, cycle

import pytest
from clips import moving_luma

import framefill
from framefill.frame import Frame, Layout
from framefill.pipeline.rate_plan import RatePlan
from framefill.playback.adaptive_quality import stepped
from framefill.playback.buffer import Governor, PlaybackBuffer
from framefill.pool import Pool
from framefill.settings.timeline import plan_timeline


def test_frames_keep_their_times_through_every_change_of_level():
    frames = [
        Frame((luma,), Layout("grey"), Fraction(n, 24), Fraction(1, 24)) for n, luma in enumerate(moving_luma(90))
    ]
    settings = framefill.Settings.parse(fps=60)
    levels, level, seen = cycle([1, 2, 0, 2, 1, 0]), [0], []
    with Pool(1, 1) as pool:
        plan = RatePlan(settings, plan_timeline(settings, Fraction(24), True))
        for number, (rendered, used) in enumerate(stepped(frames, plan, ["balanced", "fast"], lambda: level[0], pool)):
            seen.append((rendered.frame.time, used))
            level[0] = next(levels) if number % 37 == 36 else level[0]
    assert [time for time, _ in seen] == [Fraction(n, 60) for n in range(225)]
    assert {used for _, used in seen} == {0, 1, 2}


@pytest.mark.parametrize(("costs", "best"), [((0.5, 0.3), 1), ((3, 0.6), 0), ((3, 1.2), 0)])
def test_the_governor_never_lets_the_buffer_run_out(costs, best):
    governor, held, used = Governor(2, 90), 90, []
    for _ in range(6000):
        held = min(held + 1 - (*costs, 0.2)[governor.level], 90) if governor.level or costs[0] < 2 else held - 1
        assert held > 0
        used.append(governor.level)
        governor.observe(held / 90)
    assert used.count(0) == 6000 if best else used.count(1) > 3500


def test_the_buffer_is_bounded_and_keeps_the_order():
    sent, made = [], count(1)
    ahead = []
    buffer = PlaybackBuffer(lambda parts: sent.extend(parts), 5, 60)
    for number in range(50):
        buffer.put([number])
        ahead.append(next(made) - len(sent))
    buffer.finish()
    assert (sent, max(ahead) <= 6) == (list(range(50)), True)


@pytest.mark.parametrize(("speed", "steps_down"), [(1.2, False), (0.7, True)])
def test_after_a_seek_it_steps_down_only_if_it_falls_behind(monkeypatch, speed, steps_down):
    now = [1.0]
    monkeypatch.setattr("framefill.playback.buffer.monotonic", lambda: now[0])
    buffer, governor = PlaybackBuffer(lambda frame: None, 90, 60, start_at=12), Governor(1, 90)
    for number in range(60):
        now[0] += 1 / 60 / speed
        buffer.put(number)
        governor.observe(buffer.fullness)
    buffer.abandon()
    assert governor.level == steps_down
