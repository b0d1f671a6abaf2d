"""A hidden file beside the results of a folder, which tells a later run what each was made from."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

from framefill.media.writing.destination import Destination
from framefill.settings import Settings

NAME = ".framefill.json"
SAMPLED_BYTES = 1 << 20


@dataclass(frozen=True)
class Origin:
    """An input's name, a digest of its size and start, and digests of the settings.

    Times and paths are left out, so that folders can be moved and copied.
    """

    name: str
    content: str
    rate: str
    options: str

    @classmethod
    def of(cls, video: Path, settings: Settings) -> Self:
        with video.open("rb") as file:
            content = _digest((video.stat().st_size, file.read(SAMPLED_BYTES)))
        # Only what was chosen counts, so a release that adds an option finds the same.
        chosen = {one.name: value for one in fields(settings) if (value := getattr(settings, one.name)) != one.default}
        rate = _digest((chosen.pop("factor", None), chosen.pop("fps", None)))
        return cls(video.name, content, rate, _digest(sorted(chosen.items())))


class Manifest:
    """That of one folder. If it is missing or damaged, it lists nothing."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / NAME
        self._results = self._load()

    def origin_of(self, result: Path) -> Origin | None:
        """None unless the file is still the one that was written."""
        with suppress(KeyError, OSError):
            size, origin = self._results[result.name]
            return origin if result.stat().st_size == size else None
        return None

    def result_of(self, origin: Origin) -> Path | None:
        listed = (self._path.with_name(name) for name, (_, other) in self._results.items() if other == origin)
        return next(filter(self.origin_of, listed), None)

    def add(self, result: Path, origin: Origin) -> None:
        self._results = self._load() | {
            result.name: (result.stat().st_size, origin)
        }  # Another run may have added some.
        with Destination(self._path, overwrite=True).saving() as file:
            file.write_text(json.dumps(self._results, default=asdict), encoding="utf-8")

    def _load(self) -> dict[str, tuple[int, Origin]]:
        try:
            saved = json.loads(self._path.read_bytes())
            return {Path(name).name: (size, Origin(**origin)) for name, (size, origin) in saved.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
