"""One job in the queue, and how it is getting on."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from framefill.errors import Cancelled
from framefill.jobs.batch import Batch
from framefill.jobs.job import Job
from framefill.jobs.manifest import record_result
from framefill.jobs.report import Observer, Report
from framefill.jobs.run import run_job
from framefill.media.writing.destination import Destination
from framefill.pipeline.tally import LostMotion
from framefill.ui.failures import explain, reworded
from framefill.ui.options import settings_of
from framefill.ui.orders import Order

STEADY_SECONDS = 2  # Before that, the speed says little about the time left.
MOST_MOMENTS, MOMENT_SECONDS = 12, 0.5


@dataclass(eq=False)
class Request:
    """What the jobs of one press of Convert share: the names that they took, and the answer for all that are taken."""

    names: set[Path] = field(default_factory=set)
    answer: str | None = None


@dataclass(eq=False)
class Conversion(Observer):
    """Its `state` goes from "checking", by "asking" if its name is taken, to "waiting" and "running".

    It ends as "done", "failed", "cancelled", "skipped" or, with the server, "stopped".

    Attributes:
        resumes: Whether it carries on from a job that had stopped or failed.
        clash: What has its name: a "file", a "queued" job or an "unfinished" one.
        reason: Why it failed or was skipped.
        interruption: Set this to have it raised in the job.
    """

    order: Order
    id: str
    state: str = "checking"
    request: Request = field(default_factory=Request)
    resumes: bool = False
    ended_at: float = 0
    clash: str | None = None
    reason: str | None = None
    summary: dict[str, Any] | None = None
    interruption: type[BaseException] | None = None
    messages: list[str] = field(default_factory=list)
    total: int | None = None
    frames: int = 0
    first_frame: tuple[float, int] | None = None  # the time and number of the first that this run made

    @property
    def is_unfinished(self) -> bool:
        return self.state in ("checking", "asking", "waiting", "running")

    @property
    def is_resumable(self) -> bool:
        """A failure may pass, as when a drive is plugged in again. Only a job that never got a name has no future."""
        return self.state == "stopped" or (self.state == "failed" and (self.resumes or bool(self.order.output)))

    @property
    def holds_name(self) -> bool:
        is_named = self.resumes or self.state != "checking"
        return bool(self.order.output) and is_named and (self.is_unfinished or self.is_resumable)

    @property
    def can_retry(self) -> bool:
        has_input = not self.order.dropped or os.path.lexists(self.order.input)
        return has_input and not self.is_unfinished and self.state != "done"

    def run(self, workers: int | None) -> tuple[str, str | None]:
        """Return the state in which it ends, and the reason."""
        order = self.order
        try:
            job = Batch([order.input], order.output, settings_of(order.options), order.overwrite).plan(order.input)
            report = run_job(self._cancellable(job), workers, None, self)
        except Cancelled:
            return "cancelled", None
        except KeyboardInterrupt:
            return "stopped", None
        except Exception as error:
            is_stopping = self.interruption is KeyboardInterrupt
            return ("stopped", None) if is_stopping else ("failed", explain(error, Path(order.input)))
        self.summary = _summary(report)
        if report.input.is_file() and report.output.is_file():
            with suppress(OSError):  # The result is whole without it.
                record_result(report.output, report.input, job.settings)
        return "done", None

    def begin(self, total: int | None, done: int = 0) -> None:
        self.total, self.frames, self.first_frame = total, done, None
        self._check()

    def advance(self, frames: int) -> None:
        self.frames += frames
        self.first_frame = self.first_frame or (time.monotonic(), self.frames)
        self._check()

    def finish(self) -> None:
        self.total = self.frames
        self._check()

    def tell(self, message: str) -> None:
        self.messages.append(message)

    def as_json(self) -> dict[str, Any]:
        output = Path(self.order.output or self.order.input)
        return {
            "id": self.id,
            "request": id(self.request),
            "state": self.state,
            "clash": self.clash,
            "isCancelling": self.interruption is Cancelled,
            "canRetry": self.can_retry,
            "input": self.order.input,
            "isDropped": self.order.dropped,
            "name": output.name,
            "folder": str(output.parent),
            "command": self.order.output and self.order.command,
            "progress": min(self.frames / self.total, 1) if self.total and self.frames else None,
            "secondsLeft": self._seconds_left(),
            "messages": list(self.messages),
            "reason": self.reason,
            "report": self.summary,
        }

    def _cancellable(self, job: Job) -> Job:
        destination = _CheckedDestination(**vars(job.output.destination), before_publishing=self._check_cancelled)
        return replace(job, output=replace(job.output, destination=destination))

    def _check(self) -> None:
        if self.interruption:
            raise self.interruption

    def _check_cancelled(self) -> None:
        """A file that is complete is worth keeping if the server merely stops."""
        if self.interruption is Cancelled:
            raise Cancelled

    def _seconds_left(self) -> float | None:
        if self.state != "running" or not (self.total and (first := self.first_frame)):
            return None
        seconds, made = time.monotonic() - first[0], self.frames - first[1]
        return max(self.total - self.frames, 0) * seconds / made if made and seconds > STEADY_SECONDS else None


@dataclass(frozen=True, kw_only=True)
class _CheckedDestination(Destination):
    """An observer hears nothing after the last frame, but joining and adding the sound may take minutes more."""

    before_publishing: Callable[[], None]

    def publish(self, finished: Path) -> None:
        self.before_publishing()
        super().publish(finished)


def _moments(worst_first: Iterable[LostMotion]) -> list[LostMotion]:
    """The worst frames, in the order in which they play. Each stands for those around it."""
    moments: list[LostMotion] = []
    for lost in worst_first:
        if len(moments) < MOST_MOMENTS and all(abs(lost.source_time - m.source_time) > MOMENT_SECONDS for m in moments):
            moments.append(lost)
    return sorted(moments)


def _summary(report: Report) -> dict[str, Any]:
    return {
        "seconds": report.seconds,
        "inputBytes": report.input_bytes,
        "outputBytes": report.output_bytes,
        "newFrames": report.tally.new,
        "lostMotion": [moment._asdict() for moment in _moments(report.lost_motion)],
        "notes": [*map(reworded, report.notes)],
        "warnings": [*map(reworded, report.warnings)],
    }
