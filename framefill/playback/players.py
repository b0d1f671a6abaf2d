"""The players, and how they show a stream from their standard input."""

import shutil
import sysconfig
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from framefill.errors import FramefillError

ADVICE = (
    "no player was found; install mpv (https://mpv.io/installation/), for example with"
    " `sudo apt install mpv`, `brew install mpv` or `winget install mpv`"
)
# The buffer is ours, so mpv needs little of its own.
MPV_OPTIONS = (
    *("--quiet", "--msg-level=all=error"),
    *("--cache=no", "--demuxer-readahead-secs=0.3", "--demuxer-max-back-bytes=0"),
)


@dataclass(frozen=True)
class Player:
    """`options` are the user's. They come after ours, and so override them."""

    program: str
    is_mpv: bool
    options: Sequence[str] = ()

    @classmethod
    def find(cls, options: Sequence[str] = ()) -> Self:
        """mpv, or else ffplay. On Windows, the wrapper mpv.com would come first, and ending that leaves mpv running."""
        for name in ("mpv", "ffplay"):
            if program := shutil.which(name + sysconfig.get_config_var("EXE")):
                return cls(program, name == "mpv", options)
        raise FramefillError(ADVICE)

    def command(self, ours: Iterable[str] = ()) -> list[str]:
        usual = MPV_OPTIONS if self.is_mpv else ("-v", "error", "-autoexit")
        return [self.program, *usual, *ours, *self.options]

    def pipe_command(self, title: str, ours: Iterable[str] = ()) -> list[str]:
        """To show a stream from standard input."""
        if self.is_mpv:
            return [*self.command(ours), "--{", f"--force-media-title={title}", "-", "--}"]
        return [*self.command(["-window_title", title]), "-i", "pipe:0"]
