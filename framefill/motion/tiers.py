"""What each `--quality` spends on motion."""

from typing import NamedTuple


class Tier(NamedTuple):
    """
    Attributes:
        flow_pixels: Flow is measured on the largest pyramid level that has no more pixels than this.
        guide_pixels: The same for the level on which paths are weighed.
        coarse_sweeps: Passes over each level of the flow's pyramid but the last.
        fine_sweeps: Passes over the last.
        searched_pixels: Levels up to this size are also searched exhaustively, for small, fast objects.
        paths: The most paths that are tried for one tile.
        visibility: Whether the outer frames are asked which end of a path is hidden.
    """

    flow_pixels: int
    guide_pixels: int
    coarse_sweeps: int
    fine_sweeps: int
    searched_pixels: int
    paths: int
    visibility: bool


TIERS = {
    "fast": Tier(40_000, 140_000, 2, 1, 0, 2, visibility=False),
    "balanced": Tier(240_000, 240_000, 3, 1, 2_500, 3, visibility=True),
    "best": Tier(600_000, 600_000, 4, 3, 40_000, 4, visibility=True),
}
