"""Cuts: steps that motion cannot explain, though it explains the steps around them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from framefill.analysis.change import change, relit_change, thumbnail
from framefill.analysis.scores import Scored, score_steps
from framefill.pool import Pool
from framefill.stream import Measured, windows

REACH = 4  # Frames on each side. It spans drawings held for four frames, and flashes of up to three.

# A cut's change exceeds these shares of its two neighbours' by CUT_MARGIN. The higher may be a cut itself.
LOWER_NEIGHBOUR, HIGHER_NEIGHBOUR = 0.8, 0.45
CUT_MARGIN = 0.3
FADE_SHARE = 0.25  # In a fade, a neighbouring step moves the pixels at least this much of the same way.
RELIT_SHARE = 0.6
FLASH_RATIO = 10  # A flash adds this many times more light than the picture loses elsewhere.


def mark_cuts(stream: Iterable[Measured], pool: Pool) -> Iterator[Measured]:
    """Set `cut` on the first frame of each new shot."""
    for window, index in windows(score_steps(stream, change, pool), REACH, REACH - 1):
        measured = window[index].measured
        yield replace(measured, cut=True) if _is_cut(window, index) else measured


def _is_cut(window: Sequence[Scored], index: int) -> bool:
    here = window[index].score
    if here <= CUT_MARGIN:
        return False
    # Each side starts with the frame beside the step and leads away from it.
    before, after = window[index - 1 :: -1], window[index:]
    lower, higher = sorted(_first_change(steps) for steps in (before, after[1:]))
    limit = CUT_MARGIN + LOWER_NEIGHBOUR * lower + HIGHER_NEIGHBOUR * higher
    if here <= limit:
        return False
    earlier, later = ([scored.measured for scored in side] for side in (before, after))
    return not any(
        _fades(one, other[0]) or _flashes(one, other[0], here) for one, other in ((earlier, later), (later, earlier))
    ) and not _is_relit(earlier[0], later[0], here)


def _first_change(steps: Iterable[Scored]) -> float:
    return next((scored.score for scored in steps if not scored.measured.repeat), 0.0)


def _fades(side: Sequence[Measured], across: Measured) -> bool:
    """Whether the picture goes on changing along `side` as it did on coming from `across`."""
    start, near, *further = (thumbnail(measured.prepared) for measured in (across, *side))
    way = near - start
    onward = next((far - near for far in further if not np.array_equal(far, near)), None)
    return onward is not None and bool((onward * way).sum() > FADE_SHARE * (way * way).sum())


def _flashes(side: Sequence[Measured], across: Measured, here: float) -> bool:
    """Whether `side` starts with a burst of light, after which the picture of `across` is back."""
    light = thumbnail(side[0].prepared) - thumbnail(across.prepared)
    if light.clip(min=0).sum() <= -FLASH_RATIO * light.clip(max=0).sum():
        return False
    return any(_is_relit(across, beyond, here) for beyond in side[1:])


def _is_relit(one: Measured, other: Measured, here: float) -> bool:
    """Whether two frames show the same thing in another light: much more alike than a step with the change `here`."""
    return relit_change(one.prepared, other.prepared) < RELIT_SHARE * here
