"""The videos that the user has chosen. They are looked at in the background, one at a time."""

import secrets
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from threading import RLock
from typing import Any

import framefill
from framefill.jobs.describe import Description, Finding
from framefill.jobs.manifest import digest
from framefill.jobs.report import total_bytes
from framefill.media import Source
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.scratch import private_scratch
from framefill.media.tracks import Track
from framefill.ui.failures import explain, reworded


def stamp_of(path: Path) -> str | None:
    """Something that changes when a file is written or replaced, and is None if there is none.

    A folder goes by the names of its images, since our own temporary files there change its time.
    """
    try:
        if path.is_dir():
            return digest(sorted(file.name for file in path.iterdir() if file.suffix.lower() in IMAGE_KINDS))
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns}"


def length_with(tracks: Iterable[Track], source: Source) -> Fraction:
    """How long the source's range plays, since the sound of these tracks may outlast the picture."""
    first = source.reader.contents.video_start
    ends = [track.end - first for track in tracks if track.kind == "audio" and track.end]
    return max([source.duration or Fraction(0), *(min(end, source.end or end) - source.start for end in ends)])


@dataclass
class Video:
    """`version` counts its descriptions, so that the page knows when its thumbnails and cuts are out of date."""

    path: Path
    is_dropped: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    stamp: str | None = None
    version: int = 0
    is_probing: bool = False
    input_fps: Fraction | None = None
    description: Description | None = None
    bytes: int | None = None
    findings: list[Finding] | None = None
    error: str | None = None

    def as_json(self) -> dict[str, Any]:
        known = {"id": self.id, "name": self.path.name, "path": str(self.path), "isDropped": self.is_dropped}
        if not (seen := self.description):
            return known | {"error": self.error}
        return known | {
            "version": self.version,
            "width": seen.width,
            "height": seen.height,
            "rate": float(seen.rate),
            "baseRate": float(seen.source.rate / seen.source.fields_per_frame),  # what a factor multiplies
            "duration": float(seen.duration),
            "length": float(length_with(seen.source.reader.contents.others, seen.source)),
            "isHdr": seen.is_hdr,
            "bytes": self.bytes,
            "warnings": [*map(reworded, seen.warnings)],
            "findings": None if self.findings is None else [finding._asdict() for finding in self.findings],
        }


class Videos:
    def __init__(self) -> None:
        self._videos: dict[str, Video] = {}
        self._copies: dict[Path, ExitStack] = {}
        self._lock = RLock()
        self._probing, self._sampling = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def __iter__(self) -> Iterator[Video]:
        return iter(list(self._videos.values()))

    def __getitem__(self, id: str) -> Video:
        if video := self._videos.get(id):
            return video
        raise framefill.FramefillError("that video is no longer in the list")

    def add(self, path: Path, is_dropped: bool = False) -> Video:
        """A file that is listed already is looked at again, since it may have changed."""
        with self._lock:
            video = next((listed for listed in self if listed.path == path), None) or Video(path, is_dropped)
            self._videos[video.id] = video
            self._look_at(video)
        return video

    def notice_changes(self) -> None:
        for video in self:
            if not video.is_probing and stamp_of(video.path) != video.stamp:
                self._look_at(video)

    @contextmanager
    def receiving(self, name: str) -> Iterator[Path]:
        """Where to copy a dropped file. The block must add it to the list, or else fail, which removes it."""
        if Path(name).name != name or name in ("", ".."):
            raise framefill.FramefillError(f"{name!r} is not the name of a file")
        with ExitStack() as stack:
            yield (path := stack.enter_context(private_scratch()) / name)
            with self._lock:
                self._copies[path] = stack.pop_all()

    def retime(self, id: str, input_fps: Fraction | None) -> None:
        """That option changes the video's rate and length."""
        if (video := self[id]).input_fps != input_fps:
            self._probing.submit(self._describe, video, input_fps).result()

    def remove(self, id: str) -> None:
        self._videos.pop(id, None)

    def tidy(self, in_use: Collection[Path]) -> None:
        """Delete the copies that are neither listed nor `in_use`."""
        with self._lock:
            for path in self._copies.keys() - {*in_use, *(video.path for video in self)}:
                self._copies.pop(path).close()

    def close(self) -> None:
        self._videos.clear()
        self.tidy([])
        for executor in (self._probing, self._sampling):
            executor.shutdown(wait=False, cancel_futures=True)

    def _look_at(self, video: Video) -> None:
        video.is_probing = True
        self._probing.submit(self._probe, video)

    def _probe(self, video: Video) -> None:
        video.stamp = stamp_of(video.path)
        try:
            self._describe(video, None)
        except Exception as error:
            video.error, video.description = explain(error, video.path), None
        video.is_probing = False

    def _describe(self, video: Video, input_fps: Fraction | None) -> None:
        description = framefill.describe(video.path, input_fps=input_fps)
        video.bytes, video.description = total_bytes(description.source.reader.files), description
        video.input_fps, video.error, video.findings = input_fps, None, None
        video.version += 1
        self._sampling.submit(self._sample, video, description)

    def _sample(self, video: Video, description: Description) -> None:
        """If this fails, so does the preview, which says why."""
        findings = []
        try:
            if video.id in self._videos:
                findings = description.findings()
        finally:
            video.findings = findings
