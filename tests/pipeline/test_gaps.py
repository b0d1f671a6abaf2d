from fractions import Fraction
from types import SimpleNamespace

from framefill.analysis.stream import AnalysedFrame
from framefill.pipeline.gaps import find_gaps


def stream(count, **flagged):
    """Frames that stand for their own numbers. `flagged` maps a field of Measured to {number: value}."""
    for n in range(count):
        flags = {name: values[n] for name, values in flagged.items() if n in values}
        frame = SimpleNamespace(time=Fraction(n), duration=Fraction(1), value_range=None)
        yield AnalysedFrame(frame, prepared=n, flow=(n - 1, n) if n else None, **flags)


def neighbours(gaps):
    found = []
    for number, gap in enumerate(gaps):
        found.append(gap.interval and "".join(map(str, gap.interval.frames)))
        if gap.interval:
            assert gap.interval.frames[gap.interval.left] == number
            assert gap.interval.flows == tuple((n, n + 1) for n in gap.interval.frames[:-1])
    return found


def test_nothing_reaches_across_a_cut():
    assert neighbours(find_gaps(stream(7, cut={4: True}), 2)) == ["012", "0123", "123", None, "456", "456", None]


def test_segments_share_their_border_frame():
    assert neighbours(find_gaps(stream(6, border={3: True}), 2)) == ["012", "0123", "123", "345", "345", None]


def test_frames_that_close_a_loop_shape_the_last_gap_and_get_none():
    assert neighbours(find_gaps(stream(5, clip_end={3: 3, 4: 3}), 2)) == ["012", "0123", "1234"]


def test_dropped_frames_keep_their_times():
    gaps = find_gaps(stream(2, dropped={1: (Fraction(1, 2),)}), 2)
    assert [gap.times for gap in gaps] == [(0, Fraction(1, 2), 1), (1, 2)]
