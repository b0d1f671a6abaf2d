"""Running a batch, in which one bad input does not stop the rest."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from framefill.errors import FramefillError, ReaderLeft
from framefill.jobs.batch import Batch
from framefill.jobs.folder_results import Task
from framefill.jobs.report import Observer, Report, total_bytes
from framefill.jobs.run import run_job
from framefill.jobs.video_folder import Reason

Result = TypeVar("Result")


@dataclass(frozen=True)
class Copied:
    output: Path
    reason: Reason


Outcome = Report | Copied | Reason | Exception


@dataclass(frozen=True)
class Position:
    """A task is the `number`th of `count`. Work is in bytes of input, and `pace` in seconds for each."""

    number: int
    count: int
    work: int
    later_work: int
    pace: float | None

    @property
    def seconds_left(self) -> float | None:
        return self.pace and self.pace * (self.work + self.later_work)


class BatchObserver(Protocol):
    def watch(self, task: Task, position: Position) -> AbstractContextManager[Observer]:
        """A context in which the task runs."""

    def settle(self, input: str, outcome: Outcome) -> None:
        """What became of an input."""


def run_batch(
    batch: Batch, workers: int | None, scheduler: str | None, observer: BatchObserver
) -> list[tuple[str, Outcome]]:
    """Each input with its outcome, in their order. Those that were named are checked before any is worked on."""

    def run(input: str, checked: Task | None, position: Position) -> Outcome:
        if isinstance(task := checked or batch.task(input), Reason):
            return task
        with observer.watch(task, position) as progress:
            if task.to_copy:
                task.copy()
                return Copied(task.job.output.path, task.to_copy)
            return run_job(task.job, workers, scheduler, progress)

    outcomes: dict[int, Outcome] = {}
    waiting: dict[int, tuple[Task | None, int]] = {}
    for place, input in enumerate(batch.inputs):
        if isinstance(checked := _or_failure(batch.check, input), Task | None):
            waiting[place] = checked, total_bytes(checked.job.source.reader.files if checked else [Path(input)]) or 0
        else:
            outcomes[place] = checked
            observer.settle(input, checked)
    later_work, timed_work, seconds = sum(work for _, work in waiting.values()), 0, 0.0
    for number, (place, (task, work)) in enumerate(waiting.items(), 1):
        later_work -= work
        position = Position(number, len(waiting), work, later_work, seconds / timed_work if timed_work else None)
        began = time.perf_counter()
        outcomes[place] = outcome = _or_failure(run, batch.inputs[place], task, position)
        if isinstance(outcome, Report):
            timed_work, seconds = timed_work + work, seconds + time.perf_counter() - began
        observer.settle(batch.inputs[place], outcome)
    return [(input, outcomes[place]) for place, input in enumerate(batch.inputs)]


def _or_failure(step: Callable[..., Result], *arguments: object) -> Result | Exception:
    try:
        return step(*arguments)
    except ReaderLeft:
        raise
    except (FramefillError, OSError) as error:
        return error
