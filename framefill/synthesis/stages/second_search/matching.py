"""Find each seed in the other frames: by its neighbours' motions, as in PatchMatch, or else among distant seeds.

Scores are mismatches, from 0 to 1, with small charges for speed and for bending.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, hypot

from framefill.jit.kernels import borrowed, inlined, kernel, subroutine
from framefill.jit.simd import HALF, clamp
from framefill.motion.pyramid import MARGIN, Floats
from framefill.synthesis.stages.colours import Colours, colour_distance
from framefill.synthesis.stages.second_search.seeds import SPACING, Seeds
from framefill.synthesis.stages.second_search.template import (
    ONE,
    UNLIKE,
    ZERO,
    Template,
    aim,
    make_template,
    mismatch,
    search_near,
)

REACH, TARGETS = 80, 6  # how far a seed is sought, in analysis pixels, and at how many distant places
ALONE = 14  # With no more seeds of its colour than this in reach, a thing has only one possible match.
CROWDED = 600  # With more seeds than this, fewer of them search by themselves.
GOOD, WORST = float32(0.15), float32(0.55)  # the score that ends a search, and the highest that is a match
TRUSTED, DOUBTED = float32(0.2), float32(0.3)  # the tolerant scores between which trust fades
SPEED, BENDING, NEARNESS = float32(0.002), float32(0.3), float32(0.01)  # charges for each pixel
BOUNCE = float32(0.6)  # A thing that matches this much worse in an outer frame is not there at all.
UNCONFIRMED = float32(0.1)  # the charge if there is no outer frame
DISSENT, BULK = float32(0.15), float32(0.25)  # and those for neighbours that disagree, and for a window that is filled
EXACT = float32(0.1)  # the mismatch of a motion that explains a whole window
THIN = float32(0.75)  # the most of its window that a thing may fill, if it is to be followed beyond the seeds


class Search(NamedTuple):
    template: Template
    later: Colours
    outer: tuple[Colours, Colours]
    times: tuple[float32, float32]  # of the outer frames. A missing one has that of its neighbour, 0 or 1.


@inlined
def _is_in_picture(colours: Colours, y: int, x: int) -> bool:
    return MARGIN <= y < colours.shape[1] - MARGIN and MARGIN <= x < colours.shape[2] - MARGIN


@inlined
def _leaves_scene(seed: Any) -> bool:
    return hypot(seed.shift[0] - seed.scene[0], seed.shift[1] - seed.scene[1]) > 2


@inlined
def _follow(search: Search, seed: Any, side: int, dx: int, dy: int, inner: float32, tolerant: bool) -> Any:
    """The cost in an outer frame, or -1 if that cannot tell, and how far from its line the seed is there."""
    frame, time = search.outer[side], search.times[side]
    y, x = seed.y + round(time * dy), seed.x + round(time * dx)
    if time == side or not _is_in_picture(frame, y, x):
        return -ONE, 0, 0
    straight, pull = ONE, BENDING / (float32(10) + hypot(float32(dx), float32(dy)))
    near_y, near_x = y + int(seed.bends[side, 1]), x + int(seed.bends[side, 0])
    if not tolerant:
        straight = mismatch(search.template, seed, frame, y, x, tolerant)
        if straight < inner + float32(0.05):
            return straight, 0, 0
        near_y, near_x = search_near(search.template, seed, frame, y, x, pull)
    curved = mismatch(search.template, seed, frame, near_y, near_x, tolerant)
    curved += pull * hypot(float32(near_y - y), float32(near_x - x))
    return (curved, near_x - x, near_y - y) if curved < straight else (straight, 0, 0)


@subroutine
def _judge(search: Search, seed: Any, dx: int, dy: int, tolerant: bool) -> float32:
    """The score of a motion. Unless it is `tolerant`, the seed takes the motion if that is its best so far."""
    speed = SPEED * hypot(dx - seed.scene[0], dy - seed.scene[1]) / (1 + tolerant)
    if not _is_in_picture(search.later, seed.y + dy, seed.x + dx):
        return ONE
    inner = mismatch(search.template, seed, search.later, seed.y + dy, seed.x + dx, tolerant)
    if speed + inner > seed.score and not tolerant:
        return ONE
    before, after = _follow(search, seed, 0, dx, dy, inner, tolerant), _follow(search, seed, 1, dx, dy, inner, tolerant)
    if seed.alone and inner < EXACT and min(before[0], after[0]) > inner + BOUNCE:
        # It cannot be mistaken, so it has bounced or been hit. A motion that the outer frames confirm still wins.
        before = after = -ONE if tolerant else inner + BOUNCE, 0, 0
    better, worse = min(before[0], after[0]), max(before[0], after[0])
    if better < 0:
        better = worse = worse if worse >= 0 else inner + UNCONFIRMED
    # It may be hidden in one of the outer frames.
    score = float32(speed + 0.5 * inner + 0.35 * better + 0.15 * worse)
    if score < seed.score and not tolerant:
        seed.score, seed.cost, seed.shift[0], seed.shift[1] = score, inner, dx, dy
        seed.bends[0, 0], seed.bends[0, 1], seed.bends[1, 0], seed.bends[1, 1] = before[1:] + after[1:]
    return score


@inlined
def _neighbour(own: Seeds, seed: Any, down: int, across: int) -> int:
    """The number of a nearby square's seed, if it has one of the same colour, or else -1."""
    row, column = (seed.y - MARGIN) // SPACING + down, (seed.x - MARGIN) // SPACING + across
    index = own.grid[row, column] if 0 <= row < own.grid.shape[0] and 0 <= column < own.grid.shape[1] else -1
    is_alike = index >= 0 and colour_distance(seed.colour, own.seeds[index].colour) < UNLIKE * seed.contrast
    return index if is_alike else -1


@inlined
def _propagate(search: Search, own: Seeds, seed: Any, tried: Any, count: int, radius: int) -> bool:
    """Try the first `count` motions, and the neighbours'. Tell whether one within `radius` has searched by itself."""
    is_searched = False
    for down in range(-2, 3):
        for across in range(-2, 3):
            index = _neighbour(own, seed, down, across)
            if index >= 0:
                other, known = own.seeds[index], 0
                seed.alone = max(seed.alone, other.alone)
                is_searched |= other.searched > 0 and max(abs(down), abs(across)) <= radius
                tried[count, 0], tried[count, 1] = other.shift[0], other.shift[1]
                while tried[known, 0] != tried[count, 0] or tried[known, 1] != tried[count, 1]:
                    known += 1
                count += known == count and other.score < seed.score
    for dx, dy in tried[:count]:
        _judge(search, seed, dx, dy, False)
    return is_searched


@inlined
def _choose_targets(seed: Any, others: Seeds, targets: Floats) -> int:
    """After the first, the later frame's seeds that are nearest in colour and place, but not to one another."""
    targets[0, 2], count, alike = 0, 1, 0
    for other in others.seeds[: others.used]:
        dx, dy = other.x - seed.x, other.y - seed.y
        if abs(dy - seed.scene[1]) > REACH or abs(dx - seed.scene[0]) > REACH:
            continue
        unlike = colour_distance(seed.colour, other.colour) / seed.contrast
        if unlike < UNLIKE:
            alike += 1
            cost, slot, worst = unlike + NEARNESS * hypot(dx - seed.scene[0], dy - seed.scene[1]), count, 0
            for known in range(count):
                slot = known if max(abs(targets[known, 0] - dx), abs(targets[known, 1] - dy)) < HALF else slot
                worst = known if targets[known, 2] > targets[worst, 2] else worst
            slot = worst if slot == len(targets) else slot
            if slot == count or cost < targets[slot, 2]:
                targets[slot, 0], targets[slot, 1], targets[slot, 2], count = dx, dy, cost, max(count, slot + 1)
    seed.alone = alike <= ALONE
    return count


@inlined
def _is_scene(search: Search, seed: Any, scene: Floats) -> bool:
    """Whether the scene's motion, or standing still, fits its whole window. Else a grid would be followed for ever."""
    for dx, dy in ((round(scene[0]), round(scene[1])), (0, 0)):
        is_other = hypot(seed.shift[0] - dx, seed.shift[1] - dy) > 2
        if is_other and mismatch(search.template, seed, search.later, seed.y + dy, seed.x + dx, False) < EXACT:
            return True
    return False


@inlined
def _grow(search: Search, own: Seeds, parent: Any, count: int) -> int:
    """Follow a thin thing into the squares beside a seed, where chance has explained it. Returns the new count."""
    for down, across in np.ndindex(3, 3):
        row, column = (parent.y - MARGIN) // SPACING + down - 1, (parent.x - MARGIN) // SPACING + across - 1
        if 0 <= row < own.grid.shape[0] and 0 <= column < own.grid.shape[1] and own.grid[row, column] == -1:
            own.seeds[count] = parent
            seed, least = own.seeds[count], UNLIKE * parent.contrast / float32(3)
            seed.y, seed.score, seed.vote = 0, DOUBTED, 0
            for y in range(MARGIN + row * SPACING, MARGIN + (row + 1) * SPACING):
                for x in range(MARGIN + column * SPACING, MARGIN + (column + 1) * SPACING):
                    apart = colour_distance(search.template.colours[:, y, x], parent.colour)
                    if apart < least:
                        least, seed.y, seed.x = apart, y, x
            if seed.y:
                own.grid[row, column], seed.area = -2, aim(search.template, seed)
                is_own = seed.area < THIN and not _is_scene(search, seed, own.scene[row // 2, column // 2])
                if is_own and _judge(search, seed, int(seed.shift[0]), int(seed.shift[1]), False) < DOUBTED:
                    own.grid[row, column], count = count, count + 1
    return count


@inlined
def _rate(search: Search, own: Seeds, seed: Any) -> None:
    """Set its vote and its trust."""
    agreeing = alike = ZERO
    for down, across in np.ndindex(5, 5):
        index = _neighbour(own, seed, down - 2, across - 2)
        if index >= 0:
            other, alike = own.seeds[index], alike + ONE
            apart = hypot(other.shift[0] - seed.shift[0], other.shift[1] - seed.shift[1])
            agreeing += float32(other.score < WORST and apart < SPACING)
    seed.vote *= (ONE - seed.score / WORST) * agreeing / alike
    aim(search.template, seed)
    dx, dy = round(seed.shift[0]), round(seed.shift[1])
    doubt = _judge(search, seed, dx, dy, True) + DISSENT * (ONE - agreeing / alike) + BULK * seed.area**4
    seed.trust = clamp((DOUBTED - doubt) / (DOUBTED - TRUSTED), ZERO, ONE) * _leaves_scene(seed)
    for axis in range(2 if seed.trust else 0):  # The vertex of a V through three costs lies between pixels.
        y, x = seed.y + dy, seed.x + dx
        lower = mismatch(search.template, seed, search.later, y - axis, x - 1 + axis, False)
        higher = mismatch(search.template, seed, search.later, y + axis, x + 1 - axis, False)
        seed.shift[axis] += clamp((lower - higher) / (2 * max(max(lower, higher) - seed.cost, 0.01)), -0.49, 0.49)


@kernel
def match(frames: tuple[Colours, ...], spans: tuple[float, float], own: Seeds, others: Seeds) -> int:
    """Move the seeds that are found again to the front of the `own`, and return how many there are."""
    (before, earlier, later, after), own, others = borrowed((frames, own, others))
    search = Search(make_template(earlier), later, (before, after), (float32(-spans[0]), float32(1 + spans[1])))
    tried, targets = np.empty((32, 2), np.int64), np.empty((TARGETS, 3), float32)
    template, count, index = search.template, own.used, 0
    for seed in own.seeds[:count]:
        seed.score, seed.trust, seed.searched, seed.alone, seed.shift[0], seed.shift[1] = WORST, 0, 0, 0, 0, 0
    for turn in range(2 * count):  # forwards, and then backwards
        is_first, seed = turn < count, own.seeds[min(turn, 2 * count - 1 - turn)]
        if seed.score < GOOD:
            continue
        seed.area = aim(template, seed)
        if not seed.vote:  # It is part of a static overlay.
            _judge(search, seed, 0, 0, False)
            continue
        tried[0, 0], tried[0, 1], tried[1, 0], tried[1, 1] = 0, 0, round(seed.flow[0]), round(seed.flow[1])
        is_searched = _propagate(search, own, seed, tried, 2 * is_first, 1 + (count > CROWDED))
        if is_first and seed.score > GOOD:
            seed.searched = not is_searched
            guess = seed.shift if is_searched and seed.score < WORST else seed.flow
            targets[0, 0], targets[0, 1] = guess[0], guess[1]
            for dx, dy, _ in targets[: 1 if is_searched else _choose_targets(seed, others, targets)]:
                y, x = search_near(template, seed, search.later, seed.y + round(dy), seed.x + round(dx), NEARNESS)
                _judge(search, seed, x - seed.x, y - seed.y, False)
    while index < count:
        seed, index = own.seeds[index], index + 1
        if _leaves_scene(seed) and seed.score < DOUBTED and seed.area < THIN:
            count = _grow(search, own, seed, count)
    for seed in own.seeds[:count]:
        if seed.score < WORST:
            _rate(search, own, seed)
    matched = 0
    for seed in own.seeds[:count]:
        if seed.score < WORST:
            own.seeds[matched], matched = seed, matched + 1
    return matched
