"""FFmpeg's own interpolator, which framefill is measured against."""

from fractions import Fraction
from pathlib import Path

from framefill.media.ffmpeg import file_url, running

SMALLEST_SIDE = 32


def minterpolate(source: Path, result: Path, rate: Fraction) -> None:
    """Bring one .y4m file to `rate` in another, with the filter's defaults. The tail is dropped."""
    graph = f"minterpolate=fps={rate}"
    with running(["-f", "yuv4mpegpipe", "-i", file_url(source), "-vf", graph, "-f", "yuv4mpegpipe", file_url(result)]):
        pass
