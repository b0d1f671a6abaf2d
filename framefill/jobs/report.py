"""What a job tells its caller, while it runs and when it is done."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from framefill.media.reading.reader import PIPE
from framefill.pipeline.tally import LostMotion, Tally


class Observer:
    """Hears how a job is getting on. This one ignores it all: override what you need."""

    def begin(self, total: int | None, done: int = 0) -> None:
        """Work starts on about `total` output frames, of which an earlier run made `done`."""

    def advance(self, frames: int) -> None:
        """That many more frames are written."""

    def finish(self) -> None:
        """The frames of a long job are all made. Joining them and adding the audio remain."""

    def tell(self, message: str) -> None:
        """Something that the user should know now."""


@dataclass(frozen=True)
class Report:
    """A finished job. `seconds` is how long it took. `warnings` tell of damage and loss, `notes` of all else.

    `input_bytes` and `output_bytes` are the sizes of the whole files, and None for a pipe. `lost_motion` has the
    frames in which a region fell back to a source frame, the largest first.
    """

    input: Path
    output: Path
    source_rate: Fraction
    rate: Fraction
    constant_rate: bool
    tally: Tally
    seconds: float
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    input_bytes: int | None = None
    output_bytes: int | None = None
    lost_motion: tuple[LostMotion, ...] = ()


def total_bytes(files: Iterable[Path]) -> int | None:
    return sum(file.stat().st_size for file in set(files) if file != PIPE and file.is_file()) or None
