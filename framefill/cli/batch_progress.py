"""What the main command says as it works through its inputs."""

import json
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from framefill.cli.console import complain, describe, say
from framefill.cli.progress import ProgressBar
from framefill.cli.summary import file_size, record, short_name, summarise
from framefill.jobs.batch import Batch
from framefill.jobs.batch_run import Copied, Outcome, Position
from framefill.jobs.folder_results import Task
from framefill.jobs.manifest import digest
from framefill.jobs.report import Report
from framefill.jobs.video_folder import Reason
from framefill.media.messages import listed

NAMED_FILES = 5  # of those that were passed over for one reason


class BatchProgress:
    """Whole lines, which read as well in a log as on a terminal."""

    def __init__(self, batch: Batch, quiet: bool) -> None:
        self._batch, self._quiet, self._began = batch, quiet, time.perf_counter()

    def watch(self, task: Task, position: Position) -> ProgressBar:
        source, output, label = task.job.source, task.job.output, task.job.source.path.name
        if not self._batch.is_single:
            label = f"{position.number} of {position.count}"
            left = f", about {_duration(position.seconds_left)} left in all" if position.seconds_left else ""
            self._say(f"{label}: {task.input}{left}")
        if (naming := output.destination.naming) and not source.path.is_dir():
            self._say(
                f"Writing numbered images, not a video, into {short_name(output.path)}: {naming.name(naming.first)}"
                " and so on. For a video, name a file with -o."
            )
        return ProgressBar(label, self._quiet, later=position.later_work / max(position.work, 1))

    def settle(self, input: str, outcome: Outcome) -> None:
        if isinstance(outcome, Exception):
            complain(outcome)
        elif isinstance(outcome, Report):
            summarise(outcome, self._quiet)
        elif isinstance(outcome, Copied):
            self._say(f"Copied to {short_name(outcome.output)}, because it is {outcome.reason}")

    def conclude(self, outcomes: list[tuple[str, Outcome]]) -> None:
        """Name what was passed over or failed, and count it all."""
        if self._batch.is_single:
            return
        skipped = {Path(input): outcome for input, outcome in outcomes if isinstance(outcome, Reason)}
        names = defaultdict[Reason, list[str]](list)
        for path, reason in (self._batch.passed_over | skipped).items():
            names[reason].append(str(path))
        for reason, paths in names.items():
            line = f"{len(paths)} {reason}: {listed(paths, NAMED_FILES)}"
            if reason == Reason.UNREADABLE:  # Videos may have been missed.
                complain(f"warning: passed over {line}")
            else:
                self._say(f"Passed over {line}")
        if failed := [input for input, outcome in outcomes if isinstance(outcome, Exception)]:
            self._say(f"Failed: {', '.join(failed)}")
        kinds = Counter(_kind(outcome) for _, outcome in outcomes)
        converted = f"{kinds.pop('converted', 0)} converted{_total_sizes(outcomes)}"
        counts = [converted, *(f"{count} {kind}" for kind, count in kinds.items())]
        self._say(f"Finished in {_duration(time.perf_counter() - self._began)}: {', '.join(counts)}")

    def _say(self, message: str) -> None:
        if not self._quiet:
            say(message)


def report_text(outcomes: list[tuple[str, Outcome]], is_single: bool) -> str:
    """What --report saves."""
    records = [_record(*pair) for pair in outcomes]
    return json.dumps(records[0] if is_single else [_with_checksum(one) for one in records], indent=2) + "\n"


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


def _record(input: str, outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, Report):
        return record(outcome)
    if isinstance(outcome, Copied):
        return {"input": input, "output": str(outcome.output), "copied": True}
    return {"input": input} | (
        {"skipped": str(outcome)} if isinstance(outcome, Reason) else {"error": describe(outcome)}
    )


def _total_sizes(outcomes: list[tuple[str, Outcome]]) -> str:
    reports = [outcome for _, outcome in outcomes if isinstance(outcome, Report)]
    before, after = sum(one.input_bytes or 0 for one in reports), sum(one.output_bytes or 0 for one in reports)
    return f" ({file_size(before)} to {file_size(after)})" if reports else ""


def _kind(outcome: Outcome) -> str:
    if isinstance(outcome, Report | Copied):
        return "converted" if isinstance(outcome, Report) else "copied"
    return str(outcome) if isinstance(outcome, Reason) else "failed"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(round(seconds), 1)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
