"""The inputs of one command, whose results must stay out of each other's way."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from framefill.errors import FramefillError
from framefill.jobs.job import Job, plan_job
from framefill.settings import Settings


class Batch:
    """A context in which to plan a job for each input. With several, `output` is the folder for their results."""

    def __init__(self, inputs: Sequence[str], output: str | None, settings: Settings, overwrite: bool) -> None:
        self._settings, self._overwrite = settings, overwrite
        self._output, self._folder = output, None
        self._taken = {Path(input).resolve(): "one of the inputs" for input in inputs}
        if len(inputs) > 1 and "-" in (*inputs, output):
            raise FramefillError("a pipe carries one video, so - cannot be used with several inputs")
        if len(inputs) > 1 and output is not None:
            self._output, self._folder = None, Path(output)
            if not (self._folder.is_dir() or output.endswith(("/", "\\"))):
                raise FramefillError(f"{output}: with several inputs, -o must name a folder, such as results/")

    def __enter__(self) -> Self:
        self._new_folder = self._folder if self._folder and not self._folder.is_dir() else None
        if self._new_folder:
            self._new_folder.mkdir()
        return self

    def __exit__(self, *error: object) -> None:
        if self._new_folder:
            with suppress(OSError):  # It stays unless it is empty.
                self._new_folder.rmdir()

    def plan(self, input: str) -> Job:
        job = plan_job(input, self._output, self._settings, self._overwrite, self._folder)
        target = job.output.path.resolve()
        if target in self._taken and job.output.path != Path("-"):
            raise FramefillError(f"{input}: its result, {target.name}, would replace {self._taken[target]}")
        self._taken[target] = f"the result of {input}"
        return job
