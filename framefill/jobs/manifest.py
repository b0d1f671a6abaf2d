"""A hidden file beside the results of a folder. It alone tells which files are ours, and what each was made from.

Each line is a JSON object from a result's name to its entry. Lines are only ever added, so an interruption or a second
run costs none. Paths are left out, so that folders can be moved and copied.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from framefill.media.writing.destination import Destination
from framefill.settings import Settings

NAME = ".framefill.json"
OLD_SAMPLE_BYTES = 1 << 20


class Stamp(NamedTuple):
    """An editor may put the time of modification back, but not that of the last change of status."""

    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, file: Path) -> Self:
        status = file.stat()
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass(frozen=True)
class Content:
    """A digest of a whole file. While the file has the same `stamp`, it need not be read again."""

    digest: str
    stamp: Stamp = field(compare=False)

    @classmethod
    def of(cls, file: Path, known: "Content | None" = None) -> Self:
        stamp = Stamp.of(file)
        return cls(known.digest if known and known.stamp == stamp else _read(file.absolute(), stamp), stamp)


@dataclass(frozen=True)
class Entry:
    """`input` is a name. `asked` is a digest of the settings, and `planned` one of what they came to for that input."""

    input: str
    source: Content
    result: Content
    asked: str
    planned: str = ""

    @property
    def size(self) -> int:
        return self.result.stamp.size

    def lists(self, result: Path) -> bool:
        return result.stat().st_size == self.size and Content.of(result, self.result) == self.result

    def is_from(self, video: Path, result: Path) -> bool:
        return Content.of(video, self.source) == self.source

    def is_made_with(self, settings: Settings, result: Path) -> bool:
        return self.asked == settings_digest(settings)


@dataclass(frozen=True)
class OldEntry:
    """Version 0.2 listed a result's size, a digest of the input's start, and the names of other files that it read.

    Its results have the time at which they were made. What the entry does not cover must be older than that.
    """

    input: str
    size: int
    content: str
    asked: tuple[str, str]
    source = result = planned = None

    def lists(self, result: Path) -> bool:
        return result.stat().st_size == self.size

    def is_from(self, video: Path, result: Path) -> bool:
        with video.open("rb") as file:
            start = digest((size := video.stat().st_size, file.read(OLD_SAMPLE_BYTES)))
        return start == self.content and (size <= OLD_SAMPLE_BYTES or _is_older(video, result))

    def is_made_with(self, settings: Settings, result: Path) -> bool:
        chosen = chosen_settings(settings)
        rate = digest((chosen.pop("factor", None), chosen.pop("fps", None)))
        is_same = self.asked == (rate, digest(sorted(chosen.items())))
        return is_same and (settings.cuts is None or _is_older(settings.cuts, result))


class Manifest:
    """That of one folder, as it is now. What is missing or damaged lists nothing."""

    def __init__(self, folder: Path) -> None:
        self._entries = defaultdict[str, list[Entry | OldEntry]](list)
        self._results = defaultdict[str, dict[Path, None]](dict)
        for line in _lines(folder / NAME):
            for name, saved in line.items():
                with suppress(ValueError, TypeError, KeyError):
                    entry = _parse(saved)
                    self._results[entry.input][folder / Path(name).name] = None
                    self._entries[name].append(entry)

    def entry_of(self, result: Path) -> Entry | OldEntry | None:
        """None unless the file is still one that we wrote."""
        with suppress(OSError):
            if (entries := self._entries.get(result.name)) and result.is_file() and not result.is_symlink():
                return next((entry for entry in reversed(entries) if entry.lists(result)), None)
        return None

    def seems_ours(self, file: Path) -> bool:
        """Whether it has the name and size of a result. This reads no video, and is no ground to replace one."""
        return any(entry.size == file.stat().st_size for entry in self._entries.get(file.name, ()))

    def results_of(self, video: Path) -> Iterator[tuple[Path, Entry | OldEntry]]:
        """The unchanged results of any video of that name."""
        for result in self._results.get(video.name, ()):
            if (entry := self.entry_of(result)) and entry.input == video.name:
                yield result, entry


@dataclass(frozen=True, kw_only=True)
class ListedDestination(Destination):
    """Its file gets the date of the `video`, and is listed before it has its name, so no kill leaves it unlisted."""

    video: Path
    source: Content
    asked: str
    planned: str

    def publish(self, finished: Path) -> None:
        dated = self.video.stat()
        with suppress(OSError):  # Some network drives refuse.
            os.utime(finished, ns=(dated.st_atime_ns, dated.st_mtime_ns))
        entry = Entry(self.video.name, self.source, Content.of(finished), self.asked, self.planned)
        _add(self.path, entry)
        super().publish(finished)
        _add(self.path, replace(entry, result=replace(entry.result, stamp=Stamp.of(self.path))))


def is_result(file: Path) -> bool:
    """Whether we made the file, and it is unchanged. Any other is the user's."""
    return Manifest(file.parent).entry_of(file) is not None


def record_result(result: Path, video: Path, settings: Settings) -> None:
    """List a finished file as the result of `video`."""
    _add(result, Entry(video.name, Content.of(video), Content.of(result), settings_digest(settings)))


def renew(result: Path, entry: Entry | OldEntry, video: Path, settings: Settings) -> None:
    """Spare the next run the reading of files that were moved or copied, and bring an old entry up to date."""
    with suppress(OSError):
        contents = Content.of(video, entry.source), Content.of(result, entry.result)
        renewed = Entry(video.name, *contents, settings_digest(settings), entry.planned or "")
        if asdict(renewed) != asdict(entry):
            _add(result, renewed)


def settings_digest(settings: Settings) -> str:
    """A file among the settings, such as the list of cuts, counts by what it holds."""
    chosen = chosen_settings(settings)
    files = {
        name: Content.of(path).digest for name, path in chosen.items() if isinstance(path, Path) and path.is_file()
    }
    return digest(sorted((chosen | files).items()))


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def chosen_settings(settings: Settings) -> dict[str, Any]:
    """Defaults are left out, so that a release which adds an option finds the same. So is the model's device."""
    shaping = (one for one in fields(settings) if one.repr)
    return {one.name: value for one in shaping if (value := getattr(settings, one.name)) != one.default}


@lru_cache(maxsize=8)
def _read(file: Path, stamp: Stamp) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def _is_older(file: Path, other: Path) -> bool:
    return file.stat().st_mtime_ns <= other.stat().st_mtime_ns


def _lines(manifest: Path) -> Iterator[dict[str, Any]]:
    with suppress(OSError):
        for text in manifest.read_bytes().splitlines() if manifest.is_file() else ():
            with suppress(ValueError, RecursionError):
                if isinstance(line := json.loads(text), dict):
                    yield line


def _parse(saved: Any) -> Entry | OldEntry:
    if isinstance(saved, list):
        size, origin = saved
        return OldEntry(origin["name"], size, origin["content"], (origin["rate"], origin["options"]))
    source, result = (Content(saved[name]["digest"], Stamp(*saved[name]["stamp"])) for name in ("source", "result"))
    return Entry(saved["input"], source, result, saved["asked"], saved["planned"])


def _add(result: Path, entry: Entry) -> None:
    manifest, lines = result.with_name(NAME), [{result.name: asdict(entry)}]
    if manifest.is_symlink() or (manifest.exists() and (manifest.stat().st_nlink > 1 or not manifest.is_file())):
        lines[:0] = _lines(manifest)  # The file that it shares is not ours to change.
        manifest.unlink()
    with manifest.open("a", encoding="ascii") as file:
        file.write("".join(f"\n{json.dumps(line)}" for line in lines))  # The last line may have been cut short.
