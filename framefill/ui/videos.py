"""The videos that the user has chosen. They are looked at in the background, one at a time."""

import secrets
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from threading import RLock
from typing import Any

import framefill
from framefill.jobs.describe import Description, Finding
from framefill.jobs.report import total_bytes
from framefill.media.scratch import private_scratch
from framefill.ui.failures import explain


@dataclass
class Video:
    path: Path
    is_dropped: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(6))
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
            "width": seen.width,
            "height": seen.height,
            "rate": float(seen.rate),
            "duration": float(seen.duration),
            "isHdr": seen.is_hdr,
            "bytes": self.bytes,
            "warnings": seen.warnings,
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
            video = Video(path, is_dropped)
            video.id = next((listed.id for listed in self if listed.path == path), video.id)
            self._videos[video.id] = video
        self._probing.submit(self._probe, video)
        return video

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
            video.input_fps = input_fps
            self._probing.submit(self._probe, video).result()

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

    def _probe(self, video: Video) -> None:
        try:
            description = framefill.describe(video.path, input_fps=video.input_fps)
            video.bytes, video.description = total_bytes(description.source.reader.files), description
        except Exception as error:
            video.error = explain(error, video.path)
        else:
            self._sampling.submit(self._sample, video, description)

    def _sample(self, video: Video, description: Description) -> None:
        """If this fails, so does the preview, which says why."""
        findings = []
        try:
            if video.id in self._videos:
                findings = description.findings()
        finally:
            video.findings = findings
