"""Running a batch, in which one bad input does not stop the rest."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from framefill.errors import FramefillError, ReaderLeft
from framefill.jobs.batch import Batch
from framefill.jobs.folder_results import Task
from framefill.jobs.report import Observer, Report
from framefill.jobs.run import run_job
from framefill.jobs.video_folder import Reason

Result = TypeVar("Result")


@dataclass(frozen=True)
class Copied:
    output: Path


Outcome = Report | Copied | Reason | Exception


@dataclass(frozen=True)
class Position:
    """A task is the `number`th of `count`. Work is in pixels, and `pace` in seconds for each, once that is known."""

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
    """Each input with its outcome, in their order. Every input is checked before any is worked on."""

    def run(task: Task, position: Position) -> Outcome:
        with observer.watch(task, position) as progress:
            if task.is_copy:
                task.copy()
            done = Copied(task.job.output.path) if task.is_copy else run_job(task.job, workers, scheduler, progress)
            task.mark_done()
        return done

    outcomes: dict[int, Outcome] = {}
    tasks: dict[int, Task] = {}
    for place, input in enumerate(batch.inputs):
        if isinstance(planned := _or_failure(batch.task, input), Task):
            tasks[place] = planned
        else:
            outcomes[place] = planned
            observer.settle(input, planned)
    later_work, timed_work, seconds = sum(task.pixels for task in tasks.values()), 0, 0.0
    for number, (place, task) in enumerate(tasks.items(), 1):
        later_work -= task.pixels
        position = Position(number, len(tasks), task.pixels, later_work, seconds / timed_work if timed_work else None)
        outcomes[place] = outcome = _or_failure(run, task, position)
        if isinstance(outcome, Report):
            timed_work, seconds = timed_work + task.pixels, seconds + outcome.seconds
        observer.settle(task.input, outcome)
    return [(input, outcomes[place]) for place, input in enumerate(batch.inputs)]


def _or_failure(step: Callable[..., Result], *arguments: object) -> Result | Exception:
    try:
        return step(*arguments)
    except ReaderLeft:
        raise
    except (FramefillError, OSError) as error:
        return error
