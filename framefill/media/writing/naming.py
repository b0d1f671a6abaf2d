"""The names of the images in an output folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

from framefill.media.ffmpeg import file_url
from framefill.media.reading.sequence import numbered_parts

DIGITS = 8


@dataclass(frozen=True)
class Naming:
    """Images are written with numbers that count up from `first`, and then given the `kept` ones, if there are any."""

    ending: str
    stem: str = ""
    digits: int = DIGITS
    first: int = 1
    kept: tuple[int, ...] = ()

    @classmethod
    def after(cls, names: Sequence[str], suffix: str, frames: int, same_from: int | None = None) -> Self:
        """Like the `names`, if those differ only in their last number. Zeros make all `frames` sort by name.

        If the output's frames are the input's, one for one from the index `same_from`, they keep their numbers.
        """
        if not (parts := numbered_parts(names)):
            return cls(suffix)
        numbers = [int(part[2]) for part in parts]
        keeps = same_from is not None and all(earlier < later for earlier, later in pairwise(numbers))
        kept = tuple(numbers[same_from:][:frames] if keeps else ())
        first, last = (kept[0], kept[-1]) if kept else (numbers[0], numbers[0] + frames - 1)
        return cls(parts[0][3] + suffix, parts[0][1], max(len(parts[0][2]), len(str(last))), first, kept)

    def name(self, number: int) -> str:
        return f"{self.stem}{number:0{self.digits}d}{self.ending}"

    def alike_in(self, folder: Path) -> dict[str, int]:
        """The files there that would pass for images of the same sequence, with their numbers."""
        alike = re.compile(f"{re.escape(self.stem)}([0-9]+){re.escape(self.ending)}")
        names = sorted(file.name for file in folder.iterdir() if not file.is_dir())
        return {found[0]: int(found[1]) for found in map(alike.fullmatch, names) if found}

    def taken_in(self, folder: Path) -> list[Path]:
        """The files there that an output would replace, if it were long enough."""
        alike = self.alike_in(folder).items()
        return [folder / name for name, number in alike if number >= self.first and name == self.name(number)]

    def restore_numbers(self, written: Path) -> None:
        """No image gets a lower number, so from the last one back, each finds its name free."""
        images = sorted(written.iterdir())
        for image, number in reversed(list(zip(images, self.kept, strict=False))):
            image.rename(written / self.name(number))

    def for_ffmpeg(self, folder: Path) -> list[object]:
        stem, ending = (text.replace("%", "%%") for text in (f"{file_url(folder)}/{self.stem}", self.ending))
        return ["-f", "image2", "-start_number", self.first, f"{stem}%0{self.digits}d{ending}"]
