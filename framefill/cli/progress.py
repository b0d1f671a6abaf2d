"""The progress bar."""

import sys
from typing import TYPE_CHECKING, Self

from framefill.cli.console import say
from framefill.jobs.report import Observer

if TYPE_CHECKING:
    from tqdm import tqdm


class ProgressBar(Observer):
    """A context that shows a job's speed and time left on a terminal, and then clears them away."""

    def __init__(self, label: str, quiet: bool) -> None:
        self._label, self._quiet = label, quiet
        self._bar: tqdm | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def begin(self, total: int | None, done: int = 0) -> None:
        if not self._quiet and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._label,
                total=total,
                initial=done,
                unit=" frames",
                smoothing=0,
                leave=False,
                dynamic_ncols=True,
            )

    def advance(self, frames: int) -> None:
        if self._bar is not None:
            self._bar.update(frames)

    def tell(self, message: str) -> None:
        if self._bar is not None:
            self._bar.write(message, file=sys.stderr)
        elif not self._quiet:
            say(message)
