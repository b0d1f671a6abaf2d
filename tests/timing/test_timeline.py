import random
from fractions import Fraction as F
from itertools import accumulate, pairwise
from types import SimpleNamespace

import pytest

from framefill import FramefillError, Settings
from framefill.settings.timeline import plan_timeline

FILM = F(24000, 1001)


def timeline(rate=FILM, constant=True, fields=1, **options):
    return plan_timeline(Settings.parse(**options), rate, constant, fields)


def spans(times):
    return [SimpleNamespace(times=pair) for pair in pairwise(times)]


def uneven_times(count, seed):
    rng = random.Random(seed)
    return list(accumulate((F(rng.randint(10, 90), 1000) for _ in range(count)), initial=F(0)))


@pytest.mark.parametrize("constant", [True, False])
def test_n_frames_become_n_times_the_factor_and_leave_no_holes(constant):
    rng = random.Random(1)
    for seed in range(200):
        count, factor = rng.randint(1, 40), F(rng.randint(1, 40), rng.randint(1, 12))
        times = [n / FILM for n in range(count + 1)] if constant else uneven_times(count, seed)
        slots = list(timeline(constant=constant, factor=factor).slots(spans(times)))
        assert len(slots) == max(round(count * factor), 1)
        assert slots[0].time == 0
        assert all(a.time + a.duration == b.time > a.time for a, b in pairwise(slots))
        assert all(m.span.times[0] <= m.source_time < m.span.times[1] for m in slots)
        if constant:
            assert [m.time for m in slots] == [n / (FILM * factor) for n in range(len(slots))]
        else:
            assert slots[-1].time + slots[-1].duration == times[-1]


def test_factor_subdivides_each_real_interval():
    slots = timeline(F(10), False, factor=2).slots(spans([F(0), F(1, 10), F(4, 10), F(5, 10)]))
    assert [m.time * 20 for m in slots] == [0, 1, 2, 5, 8, 9]


def test_fps_makes_a_variable_rate_constant():
    times = uneven_times(30, 0)
    slots = timeline(constant=False, fps=50).slots(spans(times))
    assert [m.time for m in slots] == [F(n, 50) for n in range(round(times[-1] * 50))]


def test_starting_in_mid_clip_gives_the_same_slots():
    line, whole = timeline(constant=False, factor=2.5), spans(uneven_times(31, 2))
    for skipped in range(1, 30):
        expected = [m for m in line.slots(whole) if m.time >= whole[skipped].times[0]]
        assert list(line.slots(whole[skipped:], skipped)) == expected


def test_nothing_drifts_after_three_hours():
    first = 260_000
    slots = timeline(fps="59.94").slots(spans([n / FILM for n in range(first, first + 3)]))
    assert [m.source_time * FILM - first for m in slots] == [F(2 * n, 5) for n in range(5)]


@pytest.mark.parametrize(
    ("options", "fields", "rate", "factor"),
    [
        ({}, 1, 100, 2),
        ({}, 2, 50, 1),
        ({"factor": 4}, 2, 100, 2),
        ({"slow": 4}, 1, 50, 4),
        ({"slow": 4, "fps": 25}, 1, 25, 2),
        ({"slow": 4, "factor": 2}, 1, 100, 8),
        ({"repair": True}, 1, 50, 1),
        ({"repair": True, "factor": 2}, 1, 100, 2),
    ],
)
def test_options_set_the_rate(options, fields, rate, factor):
    line = timeline(F(50), fields=fields, **options)
    assert (line.rate, line.factor) == (rate, factor)


def test_repair_fills_a_stall_in_the_timestamps_but_not_a_pause():
    slots = timeline(F(30), False, repair=True).slots(spans([F(n, 30) for n in (0, 1, 4, 5, 65, 66)]))
    assert [m.time * 30 for m in slots] == [0, 1, 2, 3, 4, 5, 65]


@pytest.mark.parametrize(("options", "named"), [({"fps": 30000}, "--fps"), ({"factor": 40, "slow": 40}, "--slow")])
def test_the_limit_holds_for_options_together(options, named):
    with pytest.raises(FramefillError, match=f"{named}.*limit is 1000"):
        timeline(**options)
