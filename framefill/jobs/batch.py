"""The inputs of one command, whose results must stay out of each other's way."""

import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Self

from framefill.errors import FramefillError
from framefill.jobs.job import Job, names_folder, plan_job
from framefill.jobs.video_folder import FolderResults, Reason, Task, VideoFolder, first_video, plan_video, search
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.reading.sequence import is_video
from framefill.media.writing.containers import BY_SUFFIX
from framefill.media.writing.destination import Destination
from framefill.media.writing.path_guard import PathGuard, loose_name
from framefill.settings import Settings

MOST_CHECKED_FIRST = 30  # named inputs. Each takes a trial of the encoder.
SMALL_BYTES = 30_000_000  # Planning is much of the job for such a file, and ends soon enough for a Ctrl-C.
IMAGE_PATTERN = re.compile(r"%\d*d(?![a-z])|##")  # as FFmpeg and Nuke number their images


class Batch:
    """A context in which to plan a job for each input. With several, `output` is the folder for their results.

    If `recursive`, a folder that holds videos stands for them all, and their results keep its tree.

    Attributes:
        inputs: Those that were named, with each folder of videos replaced by its videos.
        passed_over: All else in those folders.
        is_single: Whether one input was named, and it is no folder of videos.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        output: str | None,
        settings: Settings,
        overwrite: bool,
        recursive: bool = False,
        dry_run: bool = False,
    ) -> None:
        self._settings, self._overwrite, self._is_dry_run = settings, overwrite, dry_run
        folders = {name: found for name in inputs if recursive and (found := _videos_in(name, output, settings))}
        self.is_single = len(inputs) == 1 and not folders
        if settings.retouched and not self.is_single:
            raise FramefillError("--retouched holds the frames of one video, so it takes one input")
        self._output = output if self.is_single else None
        self._folder = None if self.is_single else _results_folder(inputs, output)
        self.passed_over = {path: why for found in folders.values() for path, why in found.passed_over.items()}
        self._places: dict[str, Path] = {}  # the folder for the result of each video that was found
        for name, tail in _distinct_tails(folders).items():
            top = Path(name) if self._folder is None else self._folder / (tail if len(inputs) > 1 else "")
            for video in folders[name].videos:
                self._places.setdefault(str(video), top / video.parent.relative_to(name))
        expanded = ([*map(str, folders[name].videos)] if name in folders else [name] for name in inputs)
        self.inputs = list(dict.fromkeys(chain(*expanded)))
        self._results: dict[Path, FolderResults] = {}
        self._new_folders: list[Path] = []
        self._following = dict(pairwise(self.inputs))
        self._planner, self._planned = ThreadPoolExecutor(1, "framefill-planner"), dict[str, Future[Task]]()
        self._guard = PathGuard(*map(Path, filter(None, self.inputs)))
        self._guard.read([settings.cuts] if settings.cuts else [], "the list of cuts")
        self._guard.read([settings.remap] if isinstance(settings.remap, Path) else [], "the time map")
        self._guard.read([settings.model] if isinstance(settings.model, Path) else [], "the model")

    def __enter__(self) -> Self:
        if self._folder:
            self._make(self._folder)
        return self

    def __exit__(self, *error: object) -> None:
        self._planner.shutdown(cancel_futures=True)
        for folder in reversed(self._new_folders):
            with suppress(OSError):  # It stays unless it is empty.
                folder.rmdir()

    def plan(self, input: str) -> Job:
        """The job for an input that was named."""
        named = Path(self._output or "")
        if named.suffix.lower() in IMAGE_KINDS and IMAGE_PATTERN.search(named.name):
            raise FramefillError(f"{named}: -o takes no pattern; for numbered images, name a folder, as in -o frames/")
        job = self._with_next_planned(input).job
        if self._output is None and job.output.path.is_symlink() and not job.output.destination.naming:
            raise FramefillError(f"{job.output.path}: is a link; remove it, or name it with -o to write through it")
        self._admit(job, input)
        return job

    def check(self, input: str) -> Task | Reason | None:
        """Like `task`, before any work. None if that must wait for the input's turn, since there may be thousands."""
        if (place := self._places.get(input)) is None:
            return self.task(input) if len(self.inputs) - len(self._places) <= MOST_CHECKED_FIRST else None
        if place not in self._results:
            self._results[place] = FolderResults(place, self._settings, self._overwrite, self._is_dry_run)
        return Reason.DONE if self._results[place].is_done(Path(input)) else None

    def task(self, input: str) -> Task | Reason:
        """What to do for an input that `check` has left open, or why there is nothing to do."""
        if (place := self._places.get(input)) is None:
            return Task(input, self.plan(input))
        self._make(place)
        if isinstance(task := self._results[place].place(self._with_next_planned(input)), Task):
            self._admit(task.job, input)
        return task

    def claim(self, destination: Destination, role: str) -> None:
        """Check something that the command will write against all else that it reads and writes."""
        destination.claim(self._guard, role)

    def _with_next_planned(self, input: str) -> Task:
        """Among small files, the next is planned while this one is worked on."""
        if (following := self._following.get(input)) and _is_small(input) and _is_small(following):
            self._planned[following] = self._planner.submit(self._planned_alone, following)
        return self._planned.pop(input).result() if input in self._planned else self._planned_alone(input)

    def _planned_alone(self, input: str) -> Task:
        """It is not yet checked against the other inputs and results."""
        if input in self._places:
            return plan_video(Path(input), self._settings)
        return Task(input, plan_job(input, self._output, self._settings, self._overwrite, self._folder))

    def _admit(self, job: Job, input: str) -> None:
        self._guard.read(job.source.reader.files)
        self._guard.read(
            [job.retouched.path, *job.retouched.reader.files] if job.retouched else [], "the retouched images"
        )
        self.claim(destination := job.output.destination, f"the result of {input}")
        folder, naming = destination.path, destination.naming
        if naming and folder.is_dir() and not naming.taken_in(folder) and (video := first_video(folder)):
            raise FramefillError(
                f"{folder}: one input with -o FOLDER/ gives numbered images, but this folder holds videos"
                f" ({video.name}); name a video file with -o, or give the input's folder as the input"
            )

    def _make(self, folder: Path) -> None:
        for missing in reversed([one for one in (folder, *folder.parents) if not one.is_dir()]):
            missing.mkdir(exist_ok=True)
            self._new_folders.append(missing)


def _is_small(input: str) -> bool:
    return os.path.isfile(input) and os.path.getsize(input) < SMALL_BYTES  # noqa: PTH113, PTH202


def _videos_in(input: str, output: str | None, settings: Settings) -> VideoFolder | None:
    """None if the input is no folder of videos."""
    if input in ("", "-") or not os.path.isdir(input):  # noqa: PTH112
        return None
    folder = Path(input)
    if not (found := search(folder, Path(output) if output else None)).holds_videos:
        return None
    # Images with a video in some subfolder are still a sequence, if the command treats them as one.
    files = [file for file in folder.iterdir() if not file.name.startswith(".")]
    has_images = any(file.suffix.lower() in IMAGE_KINDS for file in files) and not any(map(is_video, files))
    return None if has_images and (settings.input_fps or _names_file(output)) else found


def _distinct_tails(folders: Iterable[str]) -> dict[str, Path]:
    """The end of each folder's path, as much as tells it from the others: card 1/DCIM and card 2/DCIM."""
    paths = {name: Path(name).resolve() for name in folders}

    def tail(path: Path, length: int) -> Path:
        return Path(*(path.drive.strip(":\\"), *path.parts[1:])[-length:])

    def distinct_tail(path: Path) -> Path:
        others = set(paths.values()) - {path}
        for length in range(1, len(path.parts)):
            if all(loose_name(tail(other, length)) != loose_name(tail(path, length)) for other in others):
                return tail(path, length)
        return tail(path, len(path.parts))

    return {name: distinct_tail(path) for name, path in paths.items()}


def _names_file(output: str | None) -> bool:
    if output is None or names_folder(output) or Path(output).is_dir():
        return False
    return output == "-" or Path(output).suffix.lower() in BY_SUFFIX


def _results_folder(inputs: Sequence[str], output: str | None) -> Path | None:
    if output is None and not os.path.lexists(last := inputs[-1]):
        raise FramefillError(f"{last}: no such input; to name the output, put -o before it")
    several = "several inputs" if len(inputs) > 1 else "a folder of videos"
    if "-" in (*inputs, output):
        raise FramefillError(f"a pipe carries one video, so - cannot be used with {several}")
    if output == "":
        raise FramefillError("the name of the output is empty")
    if output is not None and not (names_folder(output) or Path(output).is_dir() or not Path(output).suffix):
        raise FramefillError(f"{output}: with {several}, -o must name a folder, such as results/")
    return None if output is None else Path(output)
