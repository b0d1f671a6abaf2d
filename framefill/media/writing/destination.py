"""The place an output goes to. It gets its name only when it is complete, and never at the cost of another file."""

import os
import signal
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from framefill.errors import FramefillError, ReaderLeft
from framefill.media.ffmpeg import FFmpegFailed, writing_to_pipe
from framefill.media.messages import listed
from framefill.media.reading.reader import PIPE
from framefill.media.scratch import PREFIX, scratch, sweep
from framefill.media.writing.naming import Naming
from framefill.media.writing.path_guard import PathGuard

LONGEST_NAME_BYTES = 255
WORK_FILES = "framefill-*-*"  # Ours, in a work folder.


@dataclass(frozen=True)
class Destination:
    path: Path
    overwrite: bool
    naming: Naming | None = None  # set for a folder of numbered images
    warnings: list[str] = field(default_factory=list, compare=False)  # known once the output is published

    @property
    def work_folder(self) -> Path:
        """Where the chunks of a long job wait."""
        if self.path.is_dir():  # It may be a disk of its own, with no room or no permission beside it.
            return self.path / "unfinished.framefill"
        name = f"{self.path.name}.framefill"
        if len(encoded := os.fsencode(name)) > LONGEST_NAME_BYTES:
            name = f"{name[:50]}-{zlib.crc32(encoded):08x}.framefill"
        return self.path.with_name(name)

    def check(self, *inputs: Path) -> None:
        """Refuse now an output that could not be written, or only at the cost of one of the `inputs`."""
        self.claim(PathGuard(*inputs))

    def claim(self, guard: PathGuard, role: str = "the output") -> None:
        """Like `check`, against all else that the command reads and writes. The output then joins the `guard`."""
        if self.path == PIPE:
            return
        with self.reporting():
            if not Path(os.path.realpath(self.path)).parent.is_dir():
                raise FramefillError(f"{self.path}: the folder {self.path.parent} does not exist")
            with suppress(FileNotFoundError):
                self.path.stat()  # The name may be too long, or a link to itself.
            work = self.work_folder
            leftovers = [*work.glob(WORK_FILES), *work.glob(f"{PREFIX}*"), *self._workplace.glob(f"{PREFIX}*")]
            guard.write(self.path, role, [*self._earlier_images(), *leftovers])
            self._check_free()
            with scratch(self._workplace):
                pass

    @property
    def _workplace(self) -> Path:
        path = self.path.resolve()
        return path if path.is_dir() else path.parent

    def _check_free(self) -> None:
        if self.path.exists() and not (self.path.is_dir() if self.naming else self.path.is_file()):
            raise FramefillError(f"{self.path}: exists and is not a {'folder' if self.naming else 'plain file'}")
        if not self.overwrite and (self._earlier_images() if self.naming else self.path.exists()):
            what = "numbered images already exist there" if self.naming else "already exists"
            raise FramefillError(f"{self.path}: {what}; use -y to replace")

    def _earlier_images(self) -> list[Path]:
        return self.naming.taken_in(self.path) if self.naming and self.path.is_dir() else []

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            with writing_to_pipe() if self.path == PIPE else nullcontext():
                yield
        except (OSError, FFmpegFailed) as error:
            if self.path == PIPE and (isinstance(error, BrokenPipeError) or "Broken pipe" in str(error)):
                raise ReaderLeft("the reader of standard output has left") from error
            name = "standard output" if self.path == PIPE else self.path
            raise FramefillError(f"{name}: cannot be written: {getattr(error, 'strerror', 0) or error}") from error

    @contextmanager
    def scratch(self, near: Path | None = None) -> Iterator[Path]:
        """A folder of our own, from which a rename reaches the destination. It is inside `near` if that does too."""
        sweep(parent := self._workplace)
        if near and near.stat().st_dev == parent.stat().st_dev:
            parent = near
        with scratch(parent) as folder:
            yield folder

    @contextmanager
    def saving(self) -> Iterator[Path]:
        """A file with the right suffix, which is published when the block has written it."""
        with self.reporting(), self.scratch() as folder:
            yield (file := folder / f"unfinished{self.path.suffix.lower()}")
            self.publish(file)

    def publish(self, finished: Path) -> None:
        """Give a finished file or folder its name. In an existing folder, images replace only their namesakes."""
        self._check_free()
        if self.naming:
            self.naming.restore_numbers(finished)
        if not self.path.is_dir():
            finished.replace(self.path.resolve())
            return
        assert self.naming
        names, earlier = {image.name for image in finished.iterdir()}, self.naming.alike_in(self.path)
        with scratch(self.path) as discarded:
            out = [(self.path / name, discarded / name) for name in earlier if name in names]
            _move_all([*out, *((finished / name, self.path / name) for name in sorted(names))])
        if left := [name for name in earlier if name not in names]:
            self.warnings.append(f"older images remain among the new ones in {self.path.name}: {listed(left, 3)}")


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Make every move, from the first path to the second, or none. Ctrl-C waits until that is so."""
    with _uninterrupted():
        try:
            for source, target in moves:
                source.replace(target)
        except BaseException:
            for source, target in reversed(moves):
                if not os.path.lexists(source):
                    target.replace(source)
            raise


@contextmanager
def _uninterrupted() -> Iterator[None]:
    heard: list[int] = []
    try:
        with ExitStack() as restoring:
            if threading.current_thread() is threading.main_thread():  # No other is ever interrupted.
                for number in (signal.SIGINT, signal.SIGTERM):
                    if (handler := signal.getsignal(number)) is not None:  # Python cannot restore one from C.
                        restoring.callback(signal.signal, number, handler)
                        signal.signal(number, lambda number, _: heard.append(number))
            yield
    finally:
        if heard:
            signal.raise_signal(heard[0])
