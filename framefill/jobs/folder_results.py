"""Where the result of each video of a folder goes, and whether it still has to be made."""

import shutil
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from framefill.errors import FramefillError
from framefill.jobs.input import open_input
from framefill.jobs.job import Job, plan_job
from framefill.jobs.manifest import Manifest, Origin
from framefill.jobs.video_folder import Reason
from framefill.media.writing.destination import Destination
from framefill.settings import Settings

SAME_RATE = Fraction(1, 500)  # 59.94 passes for 60, and so does a phone's unsteady clock.
SAME_LENGTH_FRAMES = 2


@dataclass(frozen=True)
class Task:
    """A job of a batch. If `is_copy`, the input needs no new frames, and is copied as it is."""

    input: str
    job: Job
    is_copy: bool = False
    listing: tuple[Manifest, Origin] | None = None

    @property
    def pixels(self) -> int:
        """A measure of the work."""
        return 0 if self.is_copy else (self.job.expected_frames or 0) * self.job.source.width * self.job.source.height

    def copy(self) -> None:
        with self.job.output.destination.saving() as file:
            shutil.copyfile(self.job.source.path, file)

    def mark_done(self) -> None:
        if self.listing:
            manifest, origin = self.listing
            manifest.add(self.job.output.path, origin)


class FolderResults:
    """Plans the results that go into one folder, which must exist."""

    def __init__(self, folder: Path, settings: Settings, overwrite: bool) -> None:
        self._folder, self._settings, self._overwrite = folder, settings, overwrite
        self._manifest = Manifest(folder)
        self._planned: set[str] = set()

    def plan(self, video: Path) -> Task | Reason:
        origin = Origin.of(video, self._settings)
        if not self._overwrite and self._manifest.result_of(origin):
            return Reason.DONE
        job = plan_job(video, None, self._settings, overwrite=True, into=self._folder)
        if (is_copy := _has_rate(job)) and self._folder.samefile(video.parent):
            return Reason.HAS_RATE
        result = self._free_name(video, job.output.path.with_suffix(video.suffix) if is_copy else job.output.path)
        if result.exists() and not self._overwrite:
            self._check_done(result, job, origin)
            return Reason.DONE
        job = replace(job, output=replace(job.output, destination=Destination(result, self._overwrite)))
        return Task(str(video), job, is_copy, (self._manifest, origin))

    def _free_name(self, video: Path, result: Path) -> Path:
        """a.mpg and a.wmv would both give a_60fps.mkv, so the second gives a.wmv_60fps.mkv."""
        earlier = self._manifest.origin_of(result)
        if result.name.casefold() in self._planned or (earlier and earlier.name != video.name):
            result = result.with_name(video.name + result.name.removeprefix(video.stem))
        self._planned.add(result.name.casefold())
        return result

    def _check_done(self, result: Path, job: Job, origin: Origin) -> None:
        """Refuse a file of the result's name that is not the result. The name tells its rate."""
        if earlier := self._manifest.origin_of(result):
            if earlier.content != origin.content:
                raise FramefillError(f"{result}: was made from another video of that name; use -y to replace")
            if earlier.options != origin.options:
                raise FramefillError(f"{result}: was made with other settings; use -y to replace")
        elif not _is_as_long(result, job):
            raise FramefillError(f"{result}: already exists, but is not the whole video; use -y to replace")


def _has_rate(job: Job) -> bool:
    """Whether a frame rate is all that is asked for, and the input has it."""
    settings, source = job.settings, job.source
    drawing = {name: getattr(settings, name) for name in ("method", "quality", "scenes", "grain", "skip_stages")}
    if not settings.fps or settings != Settings(fps=settings.fps, **drawing) or source.fields:
        return False
    mean_rate = Fraction(source.frame_count or 0) / (source.duration or 1)
    return abs(mean_rate / settings.fps - 1) <= SAME_RATE


def _is_as_long(result: Path, job: Job) -> bool:
    try:
        frames = open_input(result, Settings()).frame_count
    except FramefillError:
        return False
    return abs((frames or 0) - (job.expected_frames or 0)) <= SAME_LENGTH_FRAMES
