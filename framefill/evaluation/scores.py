"""What a hold-out run finds."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from statistics import fmean

from framefill.media.messages import clock_time


@dataclass(frozen=True)
class Score:
    """One contender's luma PSNR (in dB) and SSIM for each scored frame, and its output frames per second."""

    name: str
    psnr: list[float]
    ssim: list[float]
    frames_per_second: float

    @property
    def mean_psnr(self) -> float:
        return fmean(self.psnr)

    @property
    def mean_ssim(self) -> float:
        return fmean(self.ssim)


@dataclass(frozen=True)
class Evaluation:
    """The `scores` of the hidden frames that play at `times`, between the frames at `start` and `end` seconds."""

    input: Path
    factor: int
    start: Fraction
    end: Fraction
    times: list[Fraction]
    scores: list[Score]
    notes: list[str]
    warnings: list[str]

    @property
    def summary(self) -> str:
        span = f"{clock_time(self.start)} to {clock_time(self.end)}"
        return f"From {span}, one frame in {self.factor} was kept. Rebuilt frames scored: {len(self.times)}."

    @property
    def table(self) -> list[tuple[str, ...]]:
        """A heading, then a row for each score."""
        rows = [
            (s.name, f"{s.mean_psnr:.2f}", f"{min(s.psnr):.2f}", f"{s.mean_ssim:.4f}", f"{s.frames_per_second:.1f}")
            for s in self.scores
        ]
        return [("method", "PSNR dB", "worst dB", "SSIM", "frames/s"), *rows]
