"""From what the page asks for to a job that the library has checked."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, Self

from platformdirs import user_downloads_path

from framefill.jobs.job import Job, names_folder, plan_job
from framefill.media.scratch import private_scratch
from framefill.settings import Settings
from framefill.ui import command_line
from framefill.ui.options import Chosen, chosen_in, settings_of
from framefill.ui.videos import Video


@dataclass(frozen=True)
class Order:
    """One run of the command. A `dropped` input is our copy of a file whose own place the browser does not tell."""

    input: str
    options: Chosen
    output: str
    dropped: bool = False
    overwrite: bool = False

    @property
    def command(self) -> str:
        input = os.path.join(os.curdir, Path(self.input).name) if self.dropped else self.input  # noqa: PTH118
        arguments = command_line.arguments_for(self.options)
        return command_line.as_text([input, *arguments, "-o", self.output, *["-y"] * self.overwrite])

    def renamed(self, taken: set[Path]) -> Self:
        """With the first numbered name that is neither on the disk nor `taken`."""
        path, slash = Path(self.output), os.sep * names_folder(self.output)
        stem, suffix = (path.name, "") if slash else (path.stem, path.suffix)
        names = (path.with_name(f"{stem} ({number}){suffix}") for number in count(2))
        free = next(name for name in names if name not in taken and not os.path.lexists(name))
        return replace(self, output=f"{free}{slash}")


def plan(video: Video, form: dict[str, Any]) -> tuple[Order, Job]:
    """The `form` has `options`, and may have the result's `folder` and `name`."""
    chosen, path = chosen_in(form["options"]), video.path
    folder = Path(form.get("folder") or (_folder_for_dropped() if video.is_dropped else path.parent))
    output = os.path.join(folder, name) if (name := form.get("name")) else None  # noqa: PTH118
    job = _planned(path, path.stat().st_mtime_ns, settings_of(chosen), output, folder)
    output = f"{job.output.path}{os.sep * bool(job.output.destination.naming)}"
    return Order(str(path), chosen, output, video.is_dropped), job


def plan_preview(video: Video, form: dict[str, Any]) -> Job:
    """The `form` has `options` other than those for encoding, and may have the `ending` of the result's name."""
    quickest = {"size": "small", "audio": False}  # Nothing is encoded, and these spare the trials.
    settings = settings_of(chosen_in(form["options"] | quickest))
    return _planned_for_preview(video.path, video.path.stat().st_mtime_ns, settings, form.get("ending"))


@lru_cache(maxsize=8)
def _planned(input: Path, modified: int, settings: Settings, output: str | None, folder: Path) -> Job:
    """Probing a film takes seconds, which pressing Convert should not cost again."""
    return plan_job(input, output, settings, overwrite=True, into=folder)


@lru_cache(maxsize=8)
def _planned_for_preview(input: Path, modified: int, settings: Settings, ending: str | None) -> Job:
    """Nor should moving the playhead. The result's own folder is left out, since it may not be writable."""
    with private_scratch() as folder:
        output = f"{folder / 'result'}{ending}" if ending else None
        return plan_job(input, output, settings, overwrite=True, into=folder)


def _folder_for_dropped() -> Path:
    return downloads if (downloads := user_downloads_path()).is_dir() else Path.home()
