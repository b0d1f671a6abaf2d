from fractions import Fraction

import pytest

from framefill.settings import Settings
from framefill.settings.parsing import parse_rate
from framefill.settings.rate_advice import better_rate
from framefill.settings.timeline import plan_timeline


def advice(source, **options):
    rate = Fraction(source) if isinstance(source, str) else parse_rate(source, "")
    return better_rate(plan_timeline(Settings.parse(**options), rate, constant=True))


@pytest.mark.parametrize(
    ("source", "options", "better"),
    [
        (29.97, {"fps": 60}, "--fps 59.94 would take one frame in 2"),
        ("2997/100", {"fps": 60}, "the input's 29.97, so nearly every frame is new; --fps 59.94 would"),
        (30, {"fps": 59.94}, "--fps 60 would take one frame in 2"),
        (23.976, {"fps": 60}, "--fps 59.94 would take one frame in 5"),
        (23.976, {"fps": 144}, "--fps 143.856 would take one frame in 6"),
        (59.94, {"fps": 30}, "--fps 29.97 would take every frame"),
        (119.88, {"fps": 24, "slow": 5}, "--fps 23.976 would take every frame"),
    ],
)
def test_a_narrow_miss_names_the_better_rate(source, options, better):
    assert better in advice(source, **options)


@pytest.mark.parametrize(
    ("source", "fps"), [(29.97, 59.94), ("2997/100", 59.94), (24, 60), (25, 60), (29.97, 50), (25, 144), (1000, 3)]
)
def test_other_rates_get_no_note(source, fps):
    assert advice(source, fps=fps) is None


@pytest.mark.parametrize(
    ("source", "rate"), [("2997/100", "2997/50"), ("30000/1001", "60000/1001"), (30, "60000/1001")]
)
def test_59_94_is_in_step_with_either_kind_of_29_97(source, rate):
    assert plan_timeline(Settings.parse(fps=59.94), Fraction(source), constant=True).rate == Fraction(rate)
