"""What each `--quality` spends on motion."""

from typing import NamedTuple


class Preset(NamedTuple):
    """
    Attributes:
        pixels: The analysis level is the largest of the pyramid with no more pixels than this. Optical flow is
            measured, and motion candidates are weighed, at that resolution.
        cell: The distance between patches on that level.
        sweeps: Passes over that level and the ever smaller ones. The last number serves all that remain.
        searched_pixels: Levels up to this size are also searched exhaustively, for small, fast objects.
        candidates: The most motion candidates that are tried for one tile.
        occlusion: Whether the outer frames are asked which of a candidate's two reference samples is occluded.
        merged: Candidates whose reference samples differ by less than this many pixels in all are warped as one. It
            grows with the root of the factor by which the picture is larger than the analysis level.
        stages: The names of those that work on the draft.
        dense_overlays: Whether overlays are sought in colour too, and on twice as many rows.
        prefers_scene: Whether the scene's motion, and standing still, replace any other vector where they fit as well.
    """

    pixels: int
    cell: int
    sweeps: tuple[int, int, int]
    searched_pixels: int
    candidates: int
    occlusion: bool
    merged: float
    stages: frozenset[str] = frozenset()
    dense_overlays: bool = True
    prefers_scene: bool = True


_FAST = frozenset({"letterbox", "static"})
_BALANCED = _FAST | {"translucent", "second-search", "deflicker", "grain"}
_BEST = _BALANCED | {"refiner"}
PRESETS = {
    "fast": Preset(40_000, 8, (1, 1, 2), 0, 3, occlusion=False, merged=2.2, stages=_FAST, dense_overlays=False),
    "balanced": Preset(240_000, 8, (1, 2, 3), 2_500, 4, occlusion=True, merged=1.0, stages=_BALANCED),
    "best": Preset(600_000, 4, (4, 4, 4), 40_000, 6, occlusion=True, merged=0.3, stages=_BEST),
}
