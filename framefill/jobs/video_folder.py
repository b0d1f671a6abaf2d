"""A folder of videos: which of its files are to be converted, and where the result of each goes."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from itertools import count
from pathlib import Path

from framefill.errors import FramefillError
from framefill.jobs.job import Job, plan_job
from framefill.jobs.manifest import (
    Content,
    ListedDestination,
    Manifest,
    chosen_settings,
    digest,
    renew,
    settings_digest,
)
from framefill.media.reading.sequence import is_video, natural_order
from framefill.media.scratch import private_scratch
from framefill.media.writing.destination import Destination
from framefill.media.writing.path_guard import loose_name
from framefill.settings import Settings

# Our own unfinished chunks, libraries that belong to another program, and the bins and thumbnails of disks.
PRIVATE_FOLDER = re.compile(
    r".*\.(framefill|photoslibrary|imovielibrary|fcpbundle)|\$recycle\.bin|#recycle|@eadir", re.I
)
SAME_RATE = Fraction(1, 500)  # 59.94 passes for 60.
NEAR_MEAN_RATE = Fraction(1, 10)  # A variable rate that is no further above the one asked for is evened out.
# With no more than these, a video that needs no new frames is its own result.
RATE_AND_DRAWING = {
    "fps",
    "method",
    "quality",
    "scenes",
    "lqr",
    "cuts",
    "fallback",
    "model",
    "model_everywhere",
    "keep_holds",
    "grain",
    "skip_stages",
}


class Reason(StrEnum):
    """Why something in a folder is not converted."""

    DONE = "done already"
    HAS_RATE = "at that rate already"
    FASTER = "faster than that already"
    RESULT = "made by framefill"
    NOT_VIDEO = "not video"
    PRIVATE = "kept by a program"
    LINK = "linked from elsewhere"
    UNREADABLE = "not readable"


@dataclass
class VideoFolder:
    videos: list[Path]
    passed_over: dict[Path, Reason]

    @property
    def holds_videos(self) -> bool:
        return bool(self.videos) or Reason.RESULT in self.passed_over.values()


def search(folder: Path, output: Path | None = None) -> VideoFolder:
    """The videos to convert, in order. Nothing in the folder `output` is among them."""
    entries = dict(_walk(folder, output))
    videos = [path for path, reason in entries.items() if reason is None]
    files = {path.resolve() for path in entries if not path.is_symlink() and is_video(path)}
    entries |= {video: Reason.LINK for video in videos if video.is_symlink() and video.resolve() in files}
    return VideoFolder(
        [path for path, reason in entries.items() if reason is None],
        {path: reason for path, reason in entries.items() if reason},
    )


def first_video(folder: Path) -> Path | None:
    """Any video in the folder or below it, results included."""
    return next((path for path, reason in _walk(folder, None) if reason in (None, Reason.RESULT)), None)


def names_for(video: Path, wanted: Path) -> Iterator[Path]:
    """The names that a result may have, best first: a_60fps.mkv, a.wmv_60fps.mkv, a_60fps (2).mkv and so on."""
    yield wanted
    if wanted.name.startswith(video.stem) and video.suffix:
        yield wanted.with_name(video.name + wanted.name.removeprefix(video.stem))
    yield from (wanted.with_stem(f"{wanted.stem} ({number})") for number in count(2))


def distinct_names(wanted: Sequence[tuple[Path, Path]], taken: Iterable[Path] = ()) -> list[Path]:
    """For each video and the path wanted for its result, one that is no other result's, no video's and not `taken`."""
    used, names = {loose_name(path) for path in (*taken, *(video for video, _ in wanted))}, []
    for video, path in wanted:
        names.append(next(name for name in names_for(video, path) if loose_name(name) not in used))
        used.add(loose_name(names[-1]))
    return names


def _walk(folder: Path, output: Path | None) -> Iterator[tuple[Path, Reason | None]]:
    """All that is not hidden, with the reason to pass it over. Links to folders are not followed, so none can loop."""
    try:
        entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
        entries.sort(key=lambda path: natural_order(path.name))
        subfolders = dict.fromkeys(path for path in entries if path.is_dir())
    except OSError:
        yield folder, Reason.UNREADABLE
        return
    manifest = Manifest(folder)
    for path in (path for path in entries if path not in subfolders):
        if not is_video(path):
            yield path, Reason.NOT_VIDEO if path.exists() else Reason.UNREADABLE
        else:
            yield path, Reason.RESULT if manifest.entry_of(path) else None
    for path in subfolders:
        if output and output.is_dir() and path.samefile(output):
            continue
        if path.is_symlink() or PRIVATE_FOLDER.fullmatch(path.name):
            yield path, Reason.LINK if path.is_symlink() else Reason.PRIVATE
        else:
            yield from _walk(path, output)


@dataclass(frozen=True)
class Task:
    """A job of a batch. If there is a reason `to_copy`, the input needs no new frames, and is copied as it is."""

    input: str
    job: Job
    to_copy: Reason | None = None

    def copy(self) -> None:
        with self.job.output.destination.saving() as file:
            shutil.copyfile(self.job.source.path, file)


class FolderResults:
    """Plans the results that go into one folder. Even with `overwrite`, it replaces only results of ours."""

    def __init__(self, folder: Path, settings: Settings, overwrite: bool, dry_run: bool) -> None:
        self._folder, self._settings, self._overwrite, self._is_dry_run = folder, settings, overwrite, dry_run
        self._manifest = Manifest(folder)
        self._taken: set[str] = set()

    def is_done(self, video: Path) -> bool:
        """Whether these settings have made a result of this very video."""
        for result, entry in () if self._overwrite else self._manifest.results_of(video):
            if entry.is_made_with(self._settings, result) and entry.is_from(video, result):
                self._taken.add(loose_name(result.name))
                if not self._is_dry_run:
                    renew(result, entry, video, self._settings)
                return True
        return False

    def place(self, unplaced: Task) -> Task | Reason:
        """Give the result of `plan_video` its place in the folder, which must exist by now."""
        video, job, to_copy = Path(unplaced.input), unplaced.job, unplaced.to_copy
        is_beside = self._folder.samefile(video.parent)
        if to_copy and is_beside:
            return to_copy
        wanted = self._folder / job.output.path.name
        result = self._free_name(video, wanted.with_suffix(video.suffix) if to_copy else wanted, is_beside)
        other_settings = settings_digest(replace(job.settings, factor=None, fps=None))
        planned = "copy" if to_copy else digest((job.timeline.rate, job.timeline.constant, other_settings))
        if (entry := self._manifest.entry_of(result)) and not self._overwrite:
            if not entry.is_from(video, result):
                cause = f"from another video of that name, or before {video.name} changed"
            elif entry.planned != planned:
                cause = "with other settings"
            else:
                return Reason.DONE
            raise FramefillError(f"{result}: was made {cause}; delete it, or use -y to make every result again")
        destination = Destination(path := result.absolute(), replaces := entry is not None)
        if not self._is_dry_run:  # That need not read the whole video.
            source, asked = Content.of(video), settings_digest(self._settings)
            destination = ListedDestination(path, replaces, video=video, source=source, asked=asked, planned=planned)
        return Task(str(video), replace(job, output=replace(job.output, destination=destination)), to_copy)

    def _free_name(self, video: Path, wanted: Path, is_beside: bool) -> Path:
        """The first that no file has, or an earlier result of a video of this name."""

        def is_free(path: Path) -> bool:
            if loose_name(path.name) in self._taken:
                return False
            if entry := self._manifest.entry_of(path):
                return entry.input == video.name
            # Among the originals, such a name is chance. Among results, it is likely one that was edited or unlisted.
            if (exists := os.path.lexists(path)) and not (is_beside or self._overwrite):
                raise FramefillError(
                    f"{path}: already exists, and is no unchanged result of a folder job; move it away"
                )
            return not exists

        result = next(filter(is_free, names_for(video, wanted)))
        self._taken.add(loose_name(result.name))
        return result


def plan_video(video: Path, settings: Settings) -> Task:
    """The task for a video of a folder. Its result has only a name so far."""
    job = _job(video, settings)
    if (reason := _needs_no_frames(job)) == Reason.FASTER:
        job = _job(video, replace(settings, fps=None, factor=Fraction(1)))
        job.output.notes.append(f"{video.name} is faster than that already, so it keeps its rate")
    return Task(str(video), job, reason if chosen_settings(settings).keys() <= RATE_AND_DRAWING else None)


def _job(video: Path, settings: Settings) -> Job:
    """Small files are for sharing, so they are MP4 where that can hold them."""
    with private_scratch() as nowhere:
        if settings.size != "small" or settings.container:
            return plan_job(video, None, settings, overwrite=False, into=nowhere)
        try:
            return plan_job(video, None, replace(settings, container="mp4"), overwrite=False, into=nowhere)
        except FramefillError as refusal:
            job = plan_job(video, None, settings, overwrite=False, into=nowhere)
            job.output.losses.append(f"the result is not an MP4 for phones: {refusal}")
            return job


def _needs_no_frames(job: Job) -> Reason | None:
    """Whether the video has the rate that is asked for, or more, so that the job would only drop frames."""
    settings, source = job.settings, job.source
    if not settings.fps or source.fields or job.timeline.time_map.stretches or settings.shutter or settings.repair:
        return None
    rate = source.rate if source.constant_rate else Fraction(source.frame_count or 0) / (source.duration or 1)
    excess = rate / settings.fps - 1
    if excess > (SAME_RATE if source.constant_rate else NEAR_MEAN_RATE):
        return Reason.FASTER
    return Reason.HAS_RATE if source.constant_rate and abs(excess) <= SAME_RATE else None
