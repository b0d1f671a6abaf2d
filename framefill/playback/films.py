"""The films of one sitting: those that were named, those in folders and playlists, and any that mpv loads later."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from framefill.errors import FramefillError
from framefill.jobs.job import plan_job
from framefill.jobs.video_folder import Reason, search
from framefill.playback.adaptive_quality import Drawing
from framefill.settings import Settings

M3U_ENTRY = re.compile(r"\s*([^#\s].*?)\s*")
PLAYLIST_ENTRIES = {".m3u": M3U_ENTRY, ".m3u8": M3U_ENTRY, ".pls": re.compile(r"\s*File\d+\s*=\s*(.+?)\s*", re.I)}


class Films:
    """Only the `named` ones are planned at once, so that a season starts as soon as one episode does.

    Attributes:
        names: What to play, in order.
        opened: All that have been planned so far.
        warnings: What was passed over, or played as it is.
    """

    def __init__(self, inputs: Sequence[str], settings: Settings, workers: int) -> None:
        self._settings, self._workers = settings, workers
        self.names: list[str] = []
        self.named: dict[str, Drawing] = {}
        self.opened: list[Drawing] = []
        self.warnings: list[str] = []
        for input in inputs:
            path = Path(input).absolute()
            if path.suffix.lower() in PLAYLIST_ENTRIES and not path.is_dir():
                self.names += self._listed_in(path)
            elif input not in ("", "-") and (videos := _videos_in(path)):
                self.names += videos
            else:
                film = self._plan(input, settings)
                self.names.append(name := str(film.job.source.path))
                self.named[name] = film

    def open(self, name: str) -> Drawing | None:
        """None, and a warning, if it is no film that we can read. Times and cuts are meant only for the `names`."""
        if name in self.named:
            return self.named[name]
        settings = self._settings if name in self.names else replace(self._settings, start=None, end=None, cuts=None)
        try:
            if not os.path.isfile(path := _local_path(name)):  # noqa: PTH113
                raise FramefillError(f"{name}: not a file on this computer")
            return self._plan(str(path.absolute()), settings)
        except FramefillError as error:
            self.warnings.append(f"not smoothed: {error}")
            return None

    def _plan(self, input: str, settings: Settings) -> Drawing:
        self.opened.append(film := Drawing(plan_job(input, "-", settings, overwrite=False), self._workers))
        return film

    def _listed_in(self, playlist: Path) -> list[str]:
        data, pattern = playlist.read_bytes(), PLAYLIST_ENTRIES[playlist.suffix.lower()]
        names: list[str] = []
        faults: list[str] = []
        for number, line in enumerate(data.decode(json.detect_encoding(data), "replace").splitlines(), 1):
            if entry := pattern.fullmatch(line):
                # A list that was made on Windows has backslashes.
                paths = (playlist.parent / _local_path(text) for text in (entry[1], entry[1].replace("\\", "/")))
                path = next(filter(os.path.exists, paths), None)
                if found := path and ([str(path)] if path.is_file() else _videos_in(path)):
                    names += found
                else:
                    faults.append(f"{playlist}, line {number}: {entry[1]!r:.200} is no file on this computer")
        if not names:
            raise FramefillError(faults[0] if faults else f"{playlist}: the playlist names no files")
        self.warnings += faults
        return names


def _videos_in(path: Path) -> list[str]:
    """Our own results count only where they lie alone. Beside their sources, each film would play twice."""
    if not os.path.isdir(path):  # noqa: PTH112
        return []
    found = search(path)
    return [*map(str, found.videos or (file for file, why in found.passed_over.items() if why == Reason.RESULT))]


def _local_path(name: str) -> Path:
    """Players also name a file by its URL."""
    is_url = name.lower().startswith(("file:///", "file://localhost/"))
    return Path(url2pathname(urlsplit(name, allow_fragments=False).path) if is_url else name)
