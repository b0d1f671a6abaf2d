"""What a job tells its caller, while it runs and when it is done."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path


class Observer:
    """Hears how a job is getting on. This one ignores it all: override what you need."""

    def begin(self, total: int | None, done: int = 0) -> None:
        """Work starts on about `total` output frames, of which an earlier run made `done`."""

    def advance(self, frames: int) -> None:
        """That many more frames are written."""

    def finish(self) -> None:
        """The frames of a long job are all made. Joining them and adding the sound remain."""

    def tell(self, message: str) -> None:
        """Something that the user should know now."""


@dataclass
class Tally:
    """What a stretch of output holds.

    Attributes:
        kept: Source frames, passed through.
        new: Frames that a method made.
        held: Copies of the source frame before them: at a cut, in a still or a pause, and at the end.
        after_repeat: Those frames, of any kind, that fall where the source repeats a frame.
        start, end: When the stretch plays, in seconds.
    """

    kept: int = 0
    new: int = 0
    held: int = 0
    after_repeat: int = 0
    start: Fraction = Fraction(0)
    end: Fraction = Fraction(0)

    @property
    def frames(self) -> int:
        return self.kept + self.new + self.held

    def extend(self, later: "Tally") -> None:
        """Add the stretch that follows this one."""
        if later.frames:
            self.start, self.end = self.start if self.frames else later.start, later.end
            self.kept += later.kept
            self.new += later.new
            self.held += later.held
            self.after_repeat += later.after_repeat


@dataclass(frozen=True)
class Report:
    """A finished job. `seconds` is how long it took. `warnings` tell of damage and loss, `notes` of all else."""

    input: Path
    output: Path
    source_rate: Fraction
    rate: Fraction
    constant_rate: bool
    tally: Tally
    seconds: float
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
