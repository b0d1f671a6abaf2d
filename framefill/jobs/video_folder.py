"""Finding the videos in a folder and its subfolders, among all else that lies there."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from pathlib import Path

from framefill.jobs.manifest import Manifest
from framefill.media.reading.sequence import is_video, natural_order
from framefill.media.writing.path_guard import loose_name

# Our own unfinished chunks, libraries that belong to another program, and the bins and thumbnails of disks.
PRIVATE_FOLDER = re.compile(
    r".*\.(framefill|photoslibrary|imovielibrary|fcpbundle)|\$recycle\.bin|#recycle|@eadir", re.I
)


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
    videos: list[Path] = field(default_factory=list)
    passed_over: dict[Path, Reason] = field(default_factory=dict)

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
