"""The place an output goes to. It gets its name only when it is complete, and never at the cost of another file."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media.ffmpeg import FFmpegFailed
from framefill.media.reader import PIPE

DIGITS = 8


@dataclass(frozen=True)
class Destination:
    path: Path
    overwrite: bool
    image_suffix: str | None = None  # set for a folder of numbered images

    def check(self, input_path: Path) -> None:
        path = self.path
        with self.reporting():
            if path.exists() and input_path.exists():
                if path.samefile(input_path):
                    raise FramefillError(f"{path}: the output is the same as the input, which is never replaced")
                if path.is_file() and path.resolve().parent == input_path.resolve() and self.overwrite:
                    raise FramefillError(f"{path}: the output would replace a file in the input folder")
            if not path.resolve().parent.is_dir():
                raise FramefillError(f"{path}: the folder {path.parent} does not exist")
            self._check_free()
            with self.scratch():
                pass

    def _check_free(self) -> None:
        if self.path.exists() and not (self.path.is_dir() if self.image_suffix else self.path.is_file()):
            raise FramefillError(f"{self.path}: exists and is not a {'folder' if self.image_suffix else 'plain file'}")
        if not self.overwrite and (self._earlier_images() if self.image_suffix else self.path.exists()):
            what = "numbered images already exist there" if self.image_suffix else "already exists"
            raise FramefillError(f"{self.path}: {what}; use -y to replace")

    def _earlier_images(self) -> list[Path]:
        ours = re.compile(rf"\d{{{DIGITS}}}{re.escape(self.image_suffix or '')}")
        return [file for file in self.path.iterdir() if ours.fullmatch(file.name)] if self.path.is_dir() else []

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, FFmpegFailed) as error:
            name = "standard output" if self.path == PIPE else self.path
            raise FramefillError(f"{name}: cannot be written: {getattr(error, 'strerror', 0) or error}") from error

    @contextmanager
    def scratch(self, near: Path | None = None) -> Iterator[Path]:
        """A folder of our own, from which a rename reaches the destination. It is inside `near` if that does too."""
        path = self.path.resolve()
        parent = path if path.is_dir() else path.parent
        if near and near.stat().st_dev == parent.stat().st_dev:
            parent = near
        with tempfile.TemporaryDirectory(prefix=".framefill-", dir=parent, ignore_cleanup_errors=True) as folder:
            yield Path(folder).absolute()

    def publish(self, finished: Path) -> None:
        """Give a finished file or folder its name. In an existing folder, only our own earlier images are replaced."""
        self._check_free()
        if not self.path.is_dir():
            finished.replace(self.path.resolve())
            return
        for image in self._earlier_images():
            image.unlink()
        for image in sorted(finished.iterdir()):
            image.replace(self.path / image.name)
