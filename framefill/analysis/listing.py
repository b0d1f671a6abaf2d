"""A clip's scenes, as `framefill scenes` lists and draws them."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOT_INCHES, CHART_INCHES, THUMBNAIL_INCHES = 12.0, 3.2, 0.8
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")  # Okabe and Ito's, which colour-blind readers can tell apart


@dataclass(frozen=True)
class Segment:
    """A shot or a part of one. Its frames and seconds count from the file's start, and its end is exclusive.

    `cut` is true if it starts a shot. If not, its first frame is also the last neighbour of the segment before.
    """

    start_frame: int
    end_frame: int
    start_time: Fraction
    end_time: Fraction
    cut: bool


@dataclass(frozen=True, repr=False)
class Scenes:
    """What `find_scenes` found.

    Attributes:
        segments: In order, and without gaps.
        times: Each frame's, in seconds.
        latents: Each frame's Isomap coordinate: roughly how many pixels the picture has moved since its shot began.
        thumbnails: Small RGB copies of evenly spaced frames, by their times.
        warnings: What is wrong with the input.
    """

    segments: list[Segment]
    times: list[float]
    latents: list[float]
    thumbnails: dict[float, NDArray[np.uint8]]
    warnings: list[str]

    def __repr__(self) -> str:
        counts = {"shot": sum(segment.cut for segment in self.segments), "segment": len(self.segments)}
        return ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())

    def plot(self) -> "Figure":
        """The Isomap coordinate over time, with a colour for each segment, below a strip of thumbnails."""
        from matplotlib.figure import Figure

        start, end = float(self.segments[0].start_time), float(self.segments[-1].end_time)
        film = self._film(start, end)
        film_inches = PLOT_INCHES * film.shape[0] / film.shape[1]
        figure = Figure((PLOT_INCHES, film_inches + CHART_INCHES + 0.8), dpi=120, layout="constrained")
        strip, chart = figure.subplots(2, sharex=True, height_ratios=(film_inches, CHART_INCHES))
        strip.imshow(film, extent=(start, end, 0, 1), aspect="auto")
        strip.set_axis_off()
        strip.set_title(f"{self!r} (solid lines are cuts, dashed lines MLBF borders)", loc="left", fontsize=10)
        first = self.segments[0].start_frame
        for number, segment in enumerate(self.segments):
            colour, shared = COLOURS[number % len(COLOURS)], not segment.cut
            frames = slice(segment.start_frame - first - shared, segment.end_frame - first)
            chart.plot(self.times[frames], self.latents[frames], color=colour)
            chart.axvspan(float(segment.start_time), float(segment.end_time), color=colour, alpha=0.1, linewidth=0)
            if number:
                chart.axvline(float(segment.start_time), color="0.3", linewidth=0.7, linestyle="--" if shared else "-")
        chart.set(xlim=(start, end), xlabel="Time (seconds)", ylabel="Isomap coordinate (pixels)")
        return figure

    def _film(self, start: float, end: float) -> NDArray[np.uint8]:
        """Thumbnails side by side, each from about the time at its middle."""
        times, pictures = np.array(list(self.thumbnails)), list(self.thumbnails.values())
        height, width, _ = pictures[0].shape
        count = min(max(round(PLOT_INCHES / THUMBNAIL_INCHES * height / width), 4), 20)
        middles = start + (np.arange(count) + 0.5) / count * (end - start)
        chosen = (pictures[np.abs(times - middle).argmin()] for middle in middles)
        return np.hstack([np.pad(picture, ((0, 0), (1, 1), (0, 0)), constant_values=255) for picture in chosen])
