"""The inputs of one command, whose results must stay out of each other's way."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from framefill.errors import FramefillError
from framefill.jobs.job import Job, plan_job
from framefill.media.writing.destination import Destination
from framefill.media.writing.path_guard import PathGuard
from framefill.settings import Settings


class Batch:
    """A context in which to plan a job for each input. With several, `output` is the folder for their results."""

    def __init__(self, inputs: Sequence[str], output: str | None, settings: Settings, overwrite: bool) -> None:
        self._settings, self._overwrite = settings, overwrite
        self._output, self._folder = output, None
        self._footprint = PathGuard(*map(Path, filter(None, inputs)))
        self._footprint.read([settings.cuts] if settings.cuts else [], "the list of cuts")
        if len(inputs) > 1 and output is None and not os.path.lexists(last := inputs[-1]):
            raise FramefillError(f"{last}: no such input; to name the output, put -o before it")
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
        self._footprint.read(job.source.reader.files)
        self.claim(job.output.destination, f"the result of {input}")
        return job

    def claim(self, destination: Destination, role: str) -> None:
        """Check something that the command will write against all else that it reads and writes."""
        destination.claim(self._footprint, role)
