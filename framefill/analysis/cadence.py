"""Film that was padded to a higher rate: give its distinct frames their true, even times.

Padding shows frame k of film at rate r in the slot nearest to k / r, plus a phase. So after the repeats are dropped,
time - k / r stays within one slot. A recording that dropped frames can fit that too, but it moves further after each.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from statistics import median

from framefill.analysis.stream import AnalysedFrame, Detector, retimed, windows, with_previous

FILM_RATES = (24, 25, 30, 20, 18, 16, 15, 48, 50)  # nominal: in NTSC video, each is 1000/1001 of this
LONGEST_CYCLE, LEAST_REACH = 24, 10  # in film frames


def evening(rate: Fraction) -> Detector:
    return Detector(partial(even_out, rate=rate), back=reach(rate) + 1, ahead=reach(rate))


def reach(rate: Fraction) -> int:
    return max([LEAST_REACH, *(ratio.numerator + 2 for ratio in _ratios(rate))])


def _ratios(rate: Fraction) -> list[Fraction]:
    """Of the film rates that pad unevenly, to `rate`."""
    ratios = (Fraction(film, round(rate)) for film in FILM_RATES if film < round(rate))
    return [ratio for ratio in ratios if 1 < ratio.numerator <= LONGEST_CYCLE]


def even_out(stream: Iterable[AnalysedFrame], rate: Fraction) -> Iterator[AnalysedFrame]:
    """Film frames come to lie on the grid of their own rate, so that an output at that rate shows them as they are."""
    timed = (_timed(window, index, rate) for window, index in windows(stream, reach(rate), reach(rate)))
    for previous, measured in with_previous(timed):
        if previous is None or measured.frame.time > previous.frame.time:  # The film's true rate may be a little off.
            yield measured


def _timed(window: Sequence[AnalysedFrame], index: int, rate: Fraction) -> AnalysedFrame:
    measured = window[index]
    if index in (0, len(window) - 1) or not any(near.dropped or near.repeat for near in window):
        return measured
    slots = [round(near.frame.time * rate) for near in window]
    if measured.frame.time != slots[index] / rate:
        return measured
    runs = [(_run(slots, index, ratio), ratio) for ratio in _ratios(rate)]
    fitting = [(run, ratio) for run, ratio in runs if _is_film(window, slots, run, ratio)]
    if not fitting:
        return measured
    run, ratio = max(fitting, key=lambda pair: len(pair[0]))
    phases = [slots[number] * ratio - (number - index) for number in run]
    time = round((min(phases) + max(phases)) / 2) / (rate * ratio)
    return replace(retimed(measured, time, 1 / (rate * ratio)), dropped=())


def _run(slots: list[int], index: int, ratio: Fraction) -> range:
    """The frames round one that fit a cadence with it."""
    phases = [slot * ratio.numerator - number * ratio.denominator for number, slot in enumerate(slots)]
    low, high, least, most = index, index, phases[index], phases[index]
    for number in sorted(range(len(slots)), key=lambda number: abs(number - index)):
        if number in (low - 1, high + 1) and max(most, phases[number]) - min(least, phases[number]) < ratio.numerator:
            low, high = min(low, number), max(high, number)
            least, most = min(least, phases[number]), max(most, phases[number])
    return range(low, high + 1)


def _is_film(window: Sequence[AnalysedFrame], slots: list[int], run: range, ratio: Fraction) -> bool:
    shortest = int(1 / ratio)
    long = [number for number in run[1:] if slots[number] - slots[number - 1] > shortest]
    if len(run) < max(ratio.numerator + 1, LEAST_REACH) or len(long) < (1 if len(run) == len(window) else 2):
        return False
    # How much further it moves in a long step than in the steps beside it.
    gains = []
    for number in long:
        beside = [window[near].distance for near in (number - 1, number + 1) if near in run[1:] and near not in long]
        gains += [window[number].distance * len(beside) / sum(beside)] if sum(beside) else []
    return bool(gains) and median(gains) < 1 + 0.5 / shortest
