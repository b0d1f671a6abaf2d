"""One job in the queue, and how it is getting on."""

import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import framefill
from framefill.jobs.batch import Batch
from framefill.jobs.run import run_job
from framefill.ui.failures import explain
from framefill.ui.options import settings_of
from framefill.ui.orders import Order

STEADY_SECONDS = 2  # Before that, the speed says little about the time left.


@dataclass
class Conversion(framefill.Observer):
    """Its `state` goes from "waiting" by "running" to "done", "failed", "cancelled" or, with the server, "stopped".

    Set `interruption` to have it raised in the job.
    """

    order: Order
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    state: str = "waiting"
    error: str | None = None
    report: framefill.Report | None = None
    interruption: type[BaseException] | None = None
    messages: list[str] = field(default_factory=list)
    total: int | None = None
    frames: int = 0
    first_frame: tuple[float, int] | None = None  # the time and number of the first that this run made

    @property
    def is_unfinished(self) -> bool:
        return self.state in ("waiting", "running")

    def run(self, workers: int | None) -> str:
        """Return the state in which it ends."""
        order = self.order
        try:
            job = Batch([order.input], order.output, settings_of(order.options), order.overwrite).plan(order.input)
            self.report = run_job(job, workers, None, self)
        except framefill.Cancelled:
            return "cancelled"
        except KeyboardInterrupt:
            return "stopped"
        except Exception as error:
            if self.interruption is KeyboardInterrupt:
                return "stopped"
            self.error = explain(error, Path(order.input))
            return "failed"
        return "done"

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
            "state": self.state,
            "isCancelling": self.interruption is framefill.Cancelled,
            "input": self.order.input,
            "isDropped": self.order.dropped,
            "name": output.name,
            "folder": str(output.parent),
            "command": self.order.output and self.order.command,
            "progress": min(self.frames / self.total, 1) if self.total and self.frames else None,
            "secondsLeft": self._seconds_left(),
            "messages": list(self.messages),
            "error": self.error,
            "report": self.report and _summary(self.report),
        }

    def _check(self) -> None:
        if self.interruption:
            raise self.interruption

    def _seconds_left(self) -> float | None:
        if self.state != "running" or not (self.total and (first := self.first_frame)):
            return None
        seconds, made = time.monotonic() - first[0], self.frames - first[1]
        return max(self.total - self.frames, 0) * seconds / made if made and seconds > STEADY_SECONDS else None


def _summary(report: framefill.Report) -> dict[str, Any]:
    return {
        "seconds": report.seconds,
        "inputBytes": report.input_bytes,
        "outputBytes": report.output_bytes,
        "newFrames": report.tally.new,
        "notes": report.notes,
        "warnings": report.warnings,
    }
