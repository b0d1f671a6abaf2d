"""Finding the videos in a folder and its subfolders, among all else that lies there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from framefill.jobs.manifest import Manifest
from framefill.media.reading.sequence import is_video

# Our own unfinished chunks, libraries that belong to another program, and the bins and thumbnails of disks.
PRIVATE_FOLDER = re.compile(
    r".*\.(framefill|photoslibrary|imovielibrary|fcpbundle)|\$recycle\.bin|#recycle|@eadir", re.I
)
RESULT_STEM = re.compile(r"(.+)_[0-9.]+fps(_slow[0-9.]+|_ramp)?(_compare)?", re.DOTALL)


class Reason(StrEnum):
    """Why something in a folder is not converted."""

    DONE = "done already"
    HAS_RATE = "at that rate already"
    RESULT = "made by framefill"
    NOT_VIDEO = "not video"
    PRIVATE = "kept by a program"
    LINK = "linked from elsewhere"
    UNREADABLE = "not readable"


@dataclass
class VideoFolder:
    videos: list[Path] = field(default_factory=list)
    passed_over: dict[Path, Reason] = field(default_factory=dict)

    @property
    def holds_videos(self) -> bool:
        return bool(self.videos) or Reason.RESULT in self.passed_over.values()


def search(folder: Path, output: Path | None = None) -> VideoFolder:
    """The videos to convert, in order. Nothing in the folder `output` is among them."""
    entries = dict(_walk(folder, output))
    videos = [path for path, reason in entries.items() if reason is None]
    # A result that was made alone is in no manifest, but is named after its input.
    originals = {name for video in videos for name in (video.stem, video.name)}
    files = {video.resolve() for video in videos if not video.is_symlink()}
    for video in videos:
        if (named := RESULT_STEM.fullmatch(video.stem)) and named[1] in originals:
            entries[video] = Reason.RESULT
        elif video.is_symlink() and video.resolve() in files:
            entries[video] = Reason.LINK
    return VideoFolder(
        [path for path, reason in entries.items() if reason is None],
        {path: reason for path, reason in entries.items() if reason},
    )


def first_video(folder: Path) -> Path | None:
    """Any video in the folder or below it, results included."""
    return next((path for path, reason in _walk(folder, None) if reason in (None, Reason.RESULT)), None)


def _walk(folder: Path, output: Path | None) -> Iterator[tuple[Path, Reason | None]]:
    """All that is not hidden, with the reason to pass it over. Links to folders are not followed, so none can loop."""
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        subfolders = dict.fromkeys(path for path in entries if path.is_dir())
    except OSError:
        yield folder, Reason.UNREADABLE
        return
    manifest = Manifest(folder)
    for path in (path for path in entries if path not in subfolders):
        if not is_video(path):
            yield path, Reason.NOT_VIDEO if path.exists() else Reason.UNREADABLE
        else:
            yield path, Reason.RESULT if manifest.origin_of(path) else None
    for path in subfolders:
        if output and output.is_dir() and path.samefile(output):
            continue
        if path.is_symlink() or PRIVATE_FOLDER.fullmatch(path.name):
            yield path, Reason.LINK if path.is_symlink() else Reason.PRIVATE
        else:
            yield from _walk(path, output)
