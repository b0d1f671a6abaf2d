"""The progress bar."""

import logging
import sys
from typing import TYPE_CHECKING, Self

from framefill.cli.console import printable, say
from framefill.jobs.report import Observer

if TYPE_CHECKING:
    from tqdm import tqdm

LONGEST_LABEL = 20  # A line that is too long loses its end, which tells the time left.
_LIBRARY_LOG = logging.getLogger("framefill")


class _Relay(logging.Handler):
    """Passes on what the library logs, such as that it is compiling."""

    def __init__(self, observer: Observer) -> None:
        super().__init__()
        self._observer = observer

    def emit(self, record: logging.LogRecord) -> None:
        self._observer.tell(record.getMessage())


class ProgressBar(Observer):
    """A context that shows a job's speed and time left on a terminal, and then clears them away.

    The jobs that follow have `later` times as much work as this one.
    """

    def __init__(self, label: str, quiet: bool, later: float = 0) -> None:
        label = printable(label)
        self._label = label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 3]}..."
        self._quiet, self._later = quiet, later
        self._bar: tqdm | None = None
        self._relay = _Relay(self)

    def __enter__(self) -> Self:
        _LIBRARY_LOG.setLevel(logging.INFO)
        _LIBRARY_LOG.addHandler(self._relay)
        return self

    def __exit__(self, *error: object) -> None:
        _LIBRARY_LOG.removeHandler(self._relay)
        if self._bar is not None:
            self._bar.close()

    def begin(self, total: int | None, done: int = 0) -> None:
        if self._bar is not None:
            self._bar.close()
        if not self._quiet and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._label,
                total=total,
                initial=done,
                bar_format="{l_bar}{bar}| {n_fmt}/{total_fmt}, {rate_noinv_fmt}, {remaining} left{postfix}"
                if total
                else None,
                unit=" frames",
                smoothing=0,
                leave=False,
                dynamic_ncols=True,
            )

    def advance(self, frames: int) -> None:
        if (bar := self._bar) is None or not bar.update(frames):
            return
        if self._later and bar.total and bar.n > bar.initial:
            seconds_per_frame = bar.format_dict["elapsed"] / (bar.n - bar.initial)
            left = seconds_per_frame * (bar.total * (1 + self._later) - bar.n)
            bar.set_postfix_str(f"{bar.format_interval(left)} in all", refresh=False)

    def finish(self) -> None:
        if self._bar is not None:
            self._bar.bar_format = "{desc}: joining the chunks"
            self._bar.refresh()

    def tell(self, message: str) -> None:
        if self._bar is not None:
            self._bar.write(printable(message), file=sys.stderr)
        elif not self._quiet:
            say(message)
