"""Keep samples of a new picture between their values in two frames. That does little harm even where they move."""

from numpy import uint64

from framefill.frame import Plane, Planes
from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import clamp
from framefill.motion.stacks import halvings_to
from framefill.pixels.regions import Box


@kernel
def hold_outside(planes: Planes, earlier: Planes, later: Planes, box: Box) -> None:
    for index in range(len(planes)):
        plane, first, second = planes[index], earlier[index], later[index]
        (top, left, bottom, right), _ = _in_samples(box, plane, planes[0])
        for y in range(len(plane)):
            for start, end in ((0, left if top <= y < bottom else right), (right, plane.shape[1])):
                for x in range(uint64(start), uint64(end)):
                    _hold(plane, first, second, y, x)


@kernel
def hold_marked(planes: Planes, earlier: Planes, later: Planes, box: Box, mask: Plane, bits: tuple[int, int]) -> None:
    """Those in the box that a pixel of the `mask` touches, with the first of the `bits` for the first plane."""
    for index in range(len(planes)):
        plane, first, second, bit = planes[index], earlier[index], later[index], bits[min(index, 1)]
        _, (down, across) = _in_samples(box, plane, planes[0])
        for y in range(box.top, box.bottom):
            for x in range(uint64(box.left), uint64(box.right)):
                if mask[y, x] & bit:
                    _hold(plane, first, second, y >> down, x >> uint64(across))


@inlined
def _hold(plane: Plane, first: Plane, second: Plane, y: int, x: uint64) -> None:
    plane[y, x] = clamp(plane[y, x], min(first[y, x], second[y, x]), max(first[y, x], second[y, x]))


@inlined
def _in_samples(box: Box, plane: Plane, whole: Plane) -> tuple[Box, tuple[int, int]]:
    """The samples that start in the box, and how often the plane's height and width were halved."""
    down, across = halvings_to(len(plane), len(whole)), halvings_to(plane.shape[1], whole.shape[1])
    samples = Box(-(-box.top >> down), -(-box.left >> across), -(-box.bottom >> down), -(-box.right >> across))
    return samples, (down, across)
