"""Kernels that match 8 x 8 patches of one pyramid level against another frame.

A flow has one entry per square cell: (dx, dy, mismatch), for the patch that is centred on the cell.
"""

from math import sqrt
from typing import Any

from numpy import float32

from framefill.jit.kernels import inlined
from framefill.jit.simd import PATCH, ROW, clamp, floor, load, load_patch, spread, store, total
from framefill.motion.pyramid import MARGIN, Floats

CELL = 4  # the side of a cell on every level but the largest
SCRATCH_SHAPE = (8, ROW)

MEAN_IGNORED = float32(0.98)  # fraction of a change in brightness that is forgiven, as in a fade or a flash
NOISE = float32(1.5)  # mismatch, in levels, that even a right vector has
DOUBT = float32(2.5)  # how many times its inherited mismatch a vector costs where it leads off the picture
INHERITED_LOSS = float32(0.75)  # and how many levels that mismatch gains each time it is handed on
SMOOTHNESS = float32(0.04)  # rise in cost per pixel by which a vector differs from a neighbour's
MOTION_EDGE = float32(20.0)  # a larger difference than this costs no more
SAME_VECTOR = float32(0.4)  # a proposal this close to an earlier one is left to the gradient step
PULL_REACH = float32(1.0)  # in pixels; a neighbour further off than this moves with something else
DAMPING = float32(0.01)

UNKNOWN = 1e9  # the mismatch of a vector that has not been tried

Vector = tuple[float32, float32, float32]

_ONE, _AREA = float32(1), float32(PATCH * PATCH)


@inlined
def patch_corner(index: int, cell: int) -> int:
    """Where the patch of a row or column of cells starts in a padded level."""
    return MARGIN + cell * index - (PATCH - cell) // 2


@inlined
def sample_patch(level: Floats, y: float32, x: float32) -> Any:
    """The patch with its corner at (y, x), read bilinearly."""
    y = clamp(y, float32(0), float32(level.shape[0] - PATCH - 2))
    x = clamp(x, float32(0), float32(level.shape[1] - PATCH - 2))
    top, left = int(y), int(x)
    upper, lower = load_patch(level, top, left), load_patch(level, top + 1, left)
    upper += (load_patch(level, top, left + 1) - upper) * (x - float32(left))
    lower += (load_patch(level, top + 1, left + 1) - lower) * (x - float32(left))
    return upper + (lower - upper) * (y - float32(top))


@inlined
def _inside(level: Floats, y: float32, x: float32) -> float32:
    """How much of a patch is in the picture, from 0 to 1."""
    start, span = float32(MARGIN - PATCH), float32(PATCH - 2)
    rows = min(y - start, float32(level.shape[0] - MARGIN) - y) / span
    columns = min(x - start, float32(level.shape[1] - MARGIN) - x) / span
    return clamp(rows, float32(0), _ONE) * clamp(columns, float32(0), _ONE)


@inlined
def patch_mismatch(difference: Any) -> float32:
    mean = total(difference) / _AREA
    return float32(sqrt(max(total(difference * difference) / _AREA - MEAN_IGNORED * mean * mean, float32(0))))


@inlined
def _entry(flow: Floats, row: int, column: int) -> Vector:
    return flow[row, column, 0], flow[row, column, 1], flow[row, column, 2]


@inlined
def _neighbours(flow: Floats, row: int, column: int) -> Any:
    above, below = max(row - 1, 0), min(row + 1, flow.shape[0] - 1)
    left, right = max(column - 1, 0), min(column + 1, flow.shape[1] - 1)
    return (
        (flow[above, column, 0], flow[above, column, 1]),
        (flow[below, column, 0], flow[below, column, 1]),
        (flow[row, left, 0], flow[row, left, 1]),
        (flow[row, right, 0], flow[row, right, 1]),
    )


@inlined
def _judge(mismatch: float32, inside: float32, claimed: float32) -> float32:
    """A patch that has left the picture cannot be compared. It keeps the mismatch that its vector came with."""
    return inside * mismatch + (_ONE - inside) * min(mismatch, claimed)


@inlined
def _cost(patch: Any, target: Floats, y: int, x: int, vector: Vector, neighbours: Any) -> float32:
    dx, dy, claimed = vector
    top, left = float32(y) + dy, float32(x) + dx
    mismatch = _judge(
        patch_mismatch(sample_patch(target, top, left) - patch), _inside(target, top, left), claimed * DOUBT
    )
    roughness = float32(0)
    for other_dx, other_dy in neighbours:
        roughness += min(abs(other_dx - dx) + abs(other_dy - dy), MOTION_EDGE)
    # A product, so that the balance of the two does not depend on the picture's contrast.
    return (NOISE + mismatch) * (_ONE + SMOOTHNESS * roughness)


@inlined
def _descend(source: Floats, target: Floats, y: int, x: int, vector: Vector, neighbours: Any, pull: float32) -> Vector:
    """One Lucas-Kanade step, drawn towards the neighbours where the patch has little to hold on to."""
    dx, dy, claimed = vector
    across = load_patch(source, y, x + 1) - load_patch(source, y, x - 1)
    down = load_patch(source, y + 1, x) - load_patch(source, y - 1, x)
    difference = sample_patch(target, float32(y) + dy, float32(x) + dx) - load_patch(source, y, x)
    mismatch, inside = patch_mismatch(difference), _inside(target, float32(y) + dy, float32(x) + dx)
    # The differences above span two pixels, hence the halves.
    half, forgiven = float32(0.5), MEAN_IGNORED / _AREA
    trust = half * inside / (_AREA * (mismatch + NOISE) ** 2)
    sum_across, sum_down, sum_difference = total(across), total(down), total(difference)
    xx = (total(across * across) - forgiven * sum_across * sum_across) * trust * half
    yy = (total(down * down) - forgiven * sum_down * sum_down) * trust * half
    xy = (total(across * down) - forgiven * sum_across * sum_down) * trust * half
    slope_x = (total(across * difference) - forgiven * sum_across * sum_difference) * trust
    slope_y = (total(down * difference) - forgiven * sum_down * sum_difference) * trust
    stiffness = DAMPING
    for other_dx, other_dy in neighbours:
        weight = pull / (_ONE + ((dx - other_dx) ** 2 + (dy - other_dy) ** 2) / (PULL_REACH * PULL_REACH))
        stiffness += weight
        slope_x += weight * (dx - other_dx)
        slope_y += weight * (dy - other_dy)
    xx, yy = xx + stiffness, yy + stiffness
    determinant = max(xx * yy - xy * xy, stiffness * stiffness)
    dx -= clamp((yy * slope_x - xy * slope_y) / determinant, -_ONE, _ONE)
    dy -= clamp((xx * slope_y - xy * slope_x) / determinant, -_ONE, _ONE)
    return dx, dy, _judge(mismatch, inside, claimed + INHERITED_LOSS)


@inlined
def sweep(
    source: Floats,
    target: Floats,
    flow: Floats,
    cell: int,
    proposals: Floats,
    heading: int,
    pull: float32,
    tried: Floats,
) -> None:
    """Let each cell take the best of its own, its neighbours' and the proposed vectors, then refine that.

    With `heading` 1 good vectors spread down and to the right, with -1 the other way. `pull` is the
    weight of each neighbour in the refinement.
    """
    rows, columns = flow.shape[:2]
    for down in range(rows):
        row = down if heading > 0 else rows - 1 - down
        for along in range(columns):
            column = along if heading > 0 else columns - 1 - along
            y, x = patch_corner(row, cell), patch_corner(column, cell)
            patch, neighbours = load_patch(source, y, x), _neighbours(flow, row, column)
            best, lowest = _entry(flow, row, column), -_ONE
            tried[0, 0], tried[0, 1], count = best[0], best[1], 1
            for index in range(4 + len(proposals)):
                if index < 4:
                    row_offset, column_offset = ((-1, 0), (0, -1), (3, 0), (0, 3))[index]
                    other_row = clamp(row + row_offset * heading, 0, rows - 1)
                    vector = _entry(flow, other_row, clamp(column + column_offset * heading, 0, columns - 1))
                else:
                    vector = _entry(proposals[index - 4], row, column)
                if _was_tried(tried, count, vector[0], vector[1]):
                    continue
                tried[count, 0], tried[count, 1] = vector[0], vector[1]
                count += 1
                if lowest < 0:
                    lowest = _cost(patch, target, y, x, best, neighbours)
                cost = _cost(patch, target, y, x, vector, neighbours)
                if cost < lowest:
                    best, lowest = vector, cost
            refined = _descend(source, target, y, x, best, neighbours, pull)
            flow[row, column, 0], flow[row, column, 1], flow[row, column, 2] = refined


@inlined
def _was_tried(tried: Floats, count: int, dx: float32, dy: float32) -> bool:
    index = 0
    while index < count and abs(tried[index, 0] - dx) + abs(tried[index, 1] - dy) >= SAME_VECTOR:
        index += 1
    return index < count


@inlined
def search(source: Floats, target: Floats, flow: Floats, cell: int, found: Floats, costs: Floats) -> None:
    """Propose the best whole-pixel vector among the 16 x 16 around each cell's own."""
    for row in range(flow.shape[0]):
        for column in range(flow.shape[1]):
            y, x = patch_corner(row, cell), patch_corner(column, cell)
            top = clamp(y + round(flow[row, column, 1]) - ROW // 2, 0, target.shape[0] - ROW - PATCH)
            left = clamp(x + round(flow[row, column, 0]) - ROW // 2, 0, target.shape[1] - ROW - PATCH)
            lowest = found[row, column, 2] = float32(UNKNOWN)
            for down in range(ROW):
                sums, squares = spread(0), spread(0)
                for i in range(PATCH):
                    for j in range(PATCH):
                        difference = load(target, top + down + i, left + j) - source[y + i, x + j]
                        sums += difference
                        squares += difference * difference
                store(costs, 0, 0, squares - sums * sums * (MEAN_IGNORED / _AREA))
                for along in range(ROW):
                    if costs[0, along] < lowest:
                        lowest = costs[0, along]
                        found[row, column, 0], found[row, column, 1] = left + along - x, top + down - y


@inlined
def reverse(opposite: Floats, flow: Floats, cell: int, found: Floats) -> None:
    """Propose the reverse of the best-matched opposite vector that lands in each cell."""
    rows, columns = flow.shape[:2]
    for row in range(rows):
        for column in range(columns):
            found[row, column, 0], found[row, column, 1] = flow[row, column, 0], flow[row, column, 1]
            found[row, column, 2] = UNKNOWN
    for row in range(rows):
        for column in range(columns):
            dx, dy, mismatch = _entry(opposite, row, column)
            y, x = floor(row + dy / cell + 0.5), floor(column + dx / cell + 0.5)
            if 0 <= y < rows and 0 <= x < columns and mismatch < found[y, x, 2]:
                found[y, x, 0], found[y, x, 1], found[y, x, 2] = -dx, -dy, mismatch


@inlined
def look_up(flow: Floats, row: float32, column: float32) -> Any:
    """A flow's (dx, dy, mismatch) between its cells."""
    row = clamp(row, float32(0), float32(flow.shape[0] - 1))
    column = clamp(column, float32(0), float32(flow.shape[1] - 1))
    top, left = int(row), int(column)
    bottom, right = min(top + 1, flow.shape[0] - 1), min(left + 1, flow.shape[1] - 1)
    down, along = row - float32(top), column - float32(left)
    place = top, left, bottom, right, down, along
    return _mix(flow, place, 0), _mix(flow, place, 1), _mix(flow, place, 2)


@inlined
def _mix(flow: Floats, place: Any, part: int) -> float32:
    top, left, bottom, right, down, along = place
    upper = flow[top, left, part] + (flow[top, right, part] - flow[top, left, part]) * along
    lower = flow[bottom, left, part] + (flow[bottom, right, part] - flow[bottom, left, part]) * along
    return upper + (lower - upper) * down


@inlined
def enlarge(coarse: Floats, flow: Floats, cell: int) -> None:
    """Fill a flow from that of the next smaller level."""
    ratio, offset = float32(cell / (2 * CELL)), float32(((cell - 1) / 2 - (CELL - 1)) / (2 * CELL))
    for row in range(flow.shape[0]):
        for column in range(flow.shape[1]):
            dx, dy, mismatch = look_up(coarse, float32(row) * ratio + offset, float32(column) * ratio + offset)
            flow[row, column, 0], flow[row, column, 1], flow[row, column, 2] = 2 * dx, 2 * dy, mismatch
