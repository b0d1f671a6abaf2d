"""From what the page asks for to a job that the library has checked."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, Self

from platformdirs import user_downloads_path

from framefill.errors import FramefillError
from framefill.jobs.job import Job, names_folder, plan_job
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.reading.sequence import VIDEO_SUFFIXES
from framefill.media.scratch import private_scratch, scratch
from framefill.media.writing.containers import BY_SUFFIX
from framefill.media.writing.destination import Destination
from framefill.settings import Settings
from framefill.ui import command_line
from framefill.ui.failures import FieldError, blaming
from framefill.ui.options import Chosen, chosen_in, settings_of
from framefill.ui.typed import unquoted
from framefill.ui.videos import Video, stamp_of

ENDINGS = {*BY_SUFFIX, *VIDEO_SUFFIXES, *IMAGE_KINDS}  # Any other is just a part of the name, as in "take 1.5".


@dataclass(frozen=True)
class Order:
    """One run of the command.

    Attributes:
        identity: The same for two orders of one video. A `dropped` one is a copy, whose path is new each time.
        name: As the user gave it, if at all. `output` is the result's path, and is empty until that is settled.
        replaces: The stamp of the file that the user agreed to `overwrite`.
    """

    input: str
    identity: str
    options: Chosen
    folder: str
    name: str = ""
    dropped: bool = False
    output: str = ""
    overwrite: bool = False
    replaces: str | None = None

    @classmethod
    def of(cls, video: Video, form: dict[str, Any]) -> Self:
        """The `form` has `options`, and may have the result's `folder` and `name`."""
        path, name = video.path, unquoted(form.get("name") or "")
        identity = f"{path.name} {stamp_of(path)}" if video.is_dropped else str(path)
        folder = form.get("folder") or (_folder_for_dropped() if video.is_dropped else path.parent)
        return cls(str(path), identity, chosen_in(form["options"], path.parent), str(folder), name, video.is_dropped)

    @property
    def command(self) -> str:
        input = os.path.join(os.curdir, Path(self.input).name) if self.dropped else self.input  # noqa: PTH118
        arguments = command_line.arguments_for(self.options)
        return command_line.as_text([input, *arguments, "-o", self.output, *["-y"] * self.overwrite])

    @property
    def work_folder(self) -> Path:
        return Destination(Path(self.output), overwrite=False).work_folder

    @property
    def would_replace_unasked(self) -> bool:
        return os.path.lexists(self.output) and not (self.overwrite and stamp_of(Path(self.output)) == self.replaces)

    def planned(self) -> tuple[Self, Job]:
        """With the `output` that it would like, whether or not that is taken."""
        output = os.path.join(self.folder, self.name) if self.name else None  # noqa: PTH118
        if output and not names_folder(output) and Path(output).suffix.lower() not in ENDINGS:
            usual = self._job(None).output
            output = output.rstrip(".") + (os.sep if usual.destination.naming else usual.path.suffix)
        job = self._job(output)
        return replace(self, output=f"{job.output.path}{os.sep * bool(job.output.destination.naming)}"), job

    def replacing(self) -> Self:
        return replace(self, overwrite=True, replaces=stamp_of(Path(self.output)))

    def moved_to(self, path: Path) -> Self:
        return replace(self, output=f"{path}{os.sep * names_folder(self.output)}", overwrite=False)

    def numbered_name(self, taken: Collection[Path]) -> Path:
        """The first that is neither on the disk nor `taken`."""
        path = Path(self.output)
        stem, suffix = (path.name, "") if names_folder(self.output) else (path.stem, path.suffix)
        names = (path.with_name(f"{stem} ({number}){suffix}") for number in count(2))
        return next(name for name in names if name not in taken and not os.path.lexists(name))

    def _job(self, output: str | None) -> Job:
        input, folder = Path(self.input), Path(self.folder)
        if output is None or Path(output).parent == folder:
            _check_writable(folder)
        with blaming(self.options, input, output):
            settings = settings_of(self.options)
            return _planned(input, _stamps(input, settings), settings, output, folder)


def plan_preview(video: Video, form: dict[str, Any]) -> Job:
    """The `form` has `options` other than those for encoding, and may have the `ending` of the result's name."""
    with blaming(chosen := chosen_in(form["options"] | {"audio": False}, video.path.parent), video.path):
        settings = settings_of(chosen)
        return _planned_for_preview(video.path, _stamps(video.path, settings), settings, form.get("ending"))


@lru_cache(maxsize=8)
def _planned(input: Path, stamps: str, settings: Settings, output: str | None, folder: Path) -> Job:
    """Probing a film takes seconds, which pressing Convert should not cost again."""
    return plan_job(input, output, settings, overwrite=True, into=folder)


@lru_cache(maxsize=8)
def _planned_for_preview(input: Path, stamps: str, settings: Settings, ending: str | None) -> Job:
    """Nor should moving the playhead. The result's own folder is left out, since it may not be writable."""
    with private_scratch() as folder:
        output = f"{folder / 'result'}{ending}" if ending else None
        with suppress(FramefillError):  # Nothing is encoded. Where a format allows this, it spares a trial.
            return plan_job(input, output, replace(settings, lossless=True), overwrite=True, into=folder)
        return plan_job(input, output, settings, overwrite=True, into=folder)


def _stamps(input: Path, settings: Settings) -> str:
    """A plan holds only while the files that it has read stay the same."""
    paths = input, settings.cuts, settings.remap, settings.retouched
    return " ".join(str(stamp_of(path)) for path in paths if isinstance(path, Path))


def _check_writable(folder: Path) -> None:
    try:
        with scratch(folder):
            pass
    except OSError as error:
        raise FieldError(f"nothing can be saved in {folder} ({error.strerror}); choose another", "folder") from error


def _folder_for_dropped() -> Path:
    return downloads if (downloads := user_downloads_path()).is_dir() else Path.home()
