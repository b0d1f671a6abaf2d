"""The main command at work on its inputs, of which a bad one does not stop the rest."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from framefill.cli.console import complain, describe, say, show
from framefill.cli.progress import ProgressBar
from framefill.cli.summary import file_size, rates, record, short_name, summarise
from framefill.errors import FramefillError, ReaderLeft
from framefill.jobs.batch import Batch
from framefill.jobs.manifest import digest
from framefill.jobs.report import total_bytes
from framefill.jobs.run import run_job
from framefill.jobs.video_folder import Reason, Task
from framefill.media.messages import listed

NAMED_FILES = 5  # of those that were passed over for one reason


@dataclass
class BatchRun:
    """It prints whole lines, which read as well in a log as on a terminal. `records` has what became of each input."""

    batch: Batch
    workers: int | None
    scheduler: str | None
    quiet: bool
    records: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def failed(self) -> list[str]:
        return [input for input, one in self.records.items() if "error" in one]

    @property
    def _skipped(self) -> dict[Path, Reason]:
        return {Path(input): one["skipped"] for input, one in self.records.items() if "skipped" in one}

    def convert(self) -> None:
        """The time left is estimated by the bytes of the inputs."""
        began, waiting = time.perf_counter(), self._check()
        files = (task.job.source.reader.files if task else [Path(input)] for input, task in waiting.items())
        sizes = [total_bytes(some) or 1 for some in files]
        bytes_left, timed_bytes, seconds = sum(sizes), 0, 0.0
        for number, (input, size) in enumerate(zip(waiting, sizes, strict=True), 1):
            started, place = time.perf_counter(), f"{number} of {len(waiting)}"
            left = f", about {_duration(seconds * bytes_left / timed_bytes)} left in all" if timed_bytes else ""
            bytes_left -= size
            with self._noting_failure(input):
                if isinstance(task := waiting[input] or self.batch.task(input), Reason):
                    self.records[input] = {"input": input, "skipped": task}
                    continue
                if not self.batch.is_single:
                    self._say(f"{place}: {input}{left}")
                label = task.job.source.path.name if self.batch.is_single else place
                self.records[input] = self._run(task, ProgressBar(label, self.quiet, bytes_left / size))
                if not task.to_copy:
                    timed_bytes, seconds = timed_bytes + size, seconds + time.perf_counter() - started
        if not self.batch.is_single:
            self._conclude(time.perf_counter() - began)

    def list_plans(self) -> None:
        """Say what `convert` would do, and why."""
        for input, checked in self._check().items():
            with self._noting_failure(input):
                if isinstance(task := checked or self.batch.task(input), Reason):
                    self.records[input] = {"input": input, "skipped": task}
                    continue
                job = task.job
                action, why = (
                    ("copy", task.to_copy) if task.to_copy else ("convert", rates(job.source.rate, job.timeline.rate))
                )
                show(f"{action:<9}  {input} -> {short_name(job.output.path)} ({why})")
        for path, reason in (self._skipped | self.batch.passed_over).items():
            show(f"pass over  {path} ({reason})")

    def report(self) -> str:
        """What --report saves."""
        records = [self.records[input] for input in self.batch.inputs]
        return json.dumps(records[0] if self.batch.is_single else list(map(_with_checksum, records)), indent=2) + "\n"

    def _check(self) -> dict[str, Task | None]:
        """The inputs that are left to do, with their tasks where those are planned before any work."""
        waiting = {}
        for input in self.batch.inputs:
            with self._noting_failure(input):
                if isinstance(checked := self.batch.check(input), Reason):
                    self.records[input] = {"input": input, "skipped": checked}
                else:
                    waiting[input] = checked
        return waiting

    def _run(self, task: Task, bar: ProgressBar) -> dict[str, Any]:
        output = task.job.output
        if task.to_copy:
            task.copy()
            self._say(f"Copied to {short_name(output.path)}, because it is {task.to_copy}")
            return {"input": task.input, "output": str(output.path), "copied": True}
        if (naming := output.destination.naming) and not task.job.source.path.is_dir():
            self._say(
                f"Writing numbered images, not a video, into {short_name(output.path)}: {naming.name(naming.first)}"
                " and so on. For a video, name a file with -o."
            )
        with bar:
            done = run_job(task.job, self.workers, self.scheduler, bar)
        summarise(done, self.quiet)
        return record(done)

    @contextmanager
    def _noting_failure(self, input: str) -> Iterator[None]:
        try:
            yield
        except ReaderLeft:
            raise
        except (FramefillError, OSError) as error:
            complain(error)
            self.records[input] = {"input": input, "error": describe(error)}

    def _conclude(self, seconds: float) -> None:
        """Name what was passed over or failed, and count it all."""
        names = defaultdict[Reason, list[str]](list)
        for path, reason in (self.batch.passed_over | self._skipped).items():
            names[reason].append(str(path))
        for reason, paths in names.items():
            line = f"{len(paths)} {reason}: {listed(paths, NAMED_FILES)}"
            if reason == Reason.UNREADABLE:  # Videos may have been missed.
                complain(f"warning: passed over {line}")
            else:
                self._say(f"Passed over {line}")
        if self.failed:
            self._say(f"Failed: {', '.join(self.failed)}")
        made = [one for one in self.records.values() if "frames" in one]
        sizes = " to ".join(file_size(sum(one[key] or 0 for one in made)) for key in ("input_bytes", "output_bytes"))
        copied = sum("copied" in one for one in self.records.values())
        others = Counter(self._skipped.values()) + Counter(copied=copied, failed=len(self.failed))
        counts = "".join(f", {count} {kind}" for kind, count in others.items())
        self._say(f"Finished in {_duration(seconds)}: {len(made)} converted{f' ({sizes})' * bool(made)}{counts}")

    def _say(self, message: str) -> None:
        if not self.quiet:
            say(message)


def is_earlier_report(path: Path, inputs: list[str]) -> bool:
    """Whether the file is our own unchanged report on some of these inputs, which a rerun may replace."""
    with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
        records = json.loads(path.read_bytes()) if path.is_file() else []
        if all(one == _with_checksum(one) for one in records):
            return not {Path(one["input"]).absolute() for one in records}.isdisjoint(
                Path(one).absolute() for one in inputs
            )
    return False


def _with_checksum(record: dict[str, Any]) -> dict[str, Any]:
    return record | {"checksum": digest(json.dumps(record | {"checksum": None}))}


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(round(seconds), 1)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
