"""What each `--quality` spends on motion."""

from typing import NamedTuple


class Tier(NamedTuple):
    """
    Attributes:
        pixels: Flow is measured, and paths are weighed, on the largest pyramid level with no more pixels than this.
        cell: The distance between patches on that level.
        sweeps: Passes over that level and the ever smaller ones. The last number serves all that remain.
        searched_pixels: Levels up to this size are also searched exhaustively, for small, fast objects.
        paths: The most paths that are tried for one tile.
        visibility: Whether the outer frames are asked which end of a path is hidden.
        merged: Paths whose ends differ by less than this many pixels in all are painted as one. It grows with
            the root of the factor by which the picture is larger than that level.
        retouches: Whether small things, translucent logos, posts, flicker and grain are looked for.
        refines: Whether the network mends the draft.
    """

    pixels: int
    cell: int
    sweeps: tuple[int, ...]
    searched_pixels: int
    paths: int
    visibility: bool
    merged: float
    retouches: bool = True
    refines: bool = False


TIERS = {
    "fast": Tier(40_000, 8, (1, 1, 2), 0, 3, visibility=False, merged=2.2, retouches=False),
    "balanced": Tier(240_000, 8, (1, 2, 3), 2_500, 3, visibility=True, merged=1.0),
    "best": Tier(600_000, 4, (2, 3), 40_000, 6, visibility=True, merged=0.3, refines=True),
}
