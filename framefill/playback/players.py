"""The players, and their command lines."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

from framefill.errors import FramefillError
from framefill.media.picture import Colour
from framefill.playback.track import VirtualTrack

ADVICE = (
    "no player was found; install mpv (https://mpv.io/installation/), for example with"
    " `sudo apt install mpv`, `brew install mpv` or `winget install mpv`"
)
# The buffer is ours, so mpv needs little of its own.
MPV_OPTIONS = (
    *("--quiet", "--msg-level=all=error"),
    *("--cache=no", "--demuxer-readahead-secs=0.3", "--demuxer-max-back-bytes=0"),
)
TRACK_OPTIONS = (
    f"--scripts-append={Path(__file__).with_name('framefill.lua')}",
    "--hr-seek=yes",  # Else the sound would go on from the file's next key frame, seconds after our picture.
    "--network-timeout=0",  # The first frame may wait for the kernels to compile.
    "--stream-lavf-o-append=reconnect=0",  # A film may be shorter than its header says.
)

# mpv's names for the code points of ITU-T H.273.
MATRICES = {1: "bt.709", 5: "bt.601", 6: "bt.601", 7: "smpte-240m", 8: "ycgco", 9: "bt.2020-ncl", 10: "bt.2020-cl"}
PRIMARIES = {1: "bt.709", 4: "bt.470m", 5: "bt.601-625", 6: "bt.601-525", 7: "bt.601-525", 9: "bt.2020"}
PRIMARIES |= {11: "dci-p3", 12: "display-p3"}
TRANSFERS = dict.fromkeys((1, 6, 7, 12, 14, 15), "bt.1886")
TRANSFERS |= {4: "gamma2.2", 5: "gamma2.8", 8: "linear", 13: "srgb", 16: "pq", 18: "hlg"}
REFERENCE_WHITE = 203  # cd/m², the unit of mpv's signal peak


@dataclass(frozen=True)
class Player:
    """`options` are the user's. They come after ours, and so override them."""

    program: str
    is_mpv: bool
    options: Sequence[str] = ()

    @classmethod
    def find(cls, options: Sequence[str] = ()) -> Self:
        """mpv, or else ffplay."""
        for name in ("mpv", "ffplay"):
            if program := shutil.which(name):
                return cls(program, name == "mpv", options)
        raise FramefillError(ADVICE)

    def pipe_command(self, title: str) -> list[str]:
        """To show a stream from standard input."""
        if self.is_mpv:
            return [self.program, *MPV_OPTIONS, f"--force-media-title={title}", *self.options, "-"]
        return [self.program, "-v", "error", "-autoexit", "-window_title", title, *self.options, "-i", "pipe:0"]

    def track_command(self, tracks: Sequence[VirtualTrack]) -> list[str]:
        """For mpv to open the user's own files, to which its script adds the tracks."""
        files = (word for number, track in enumerate(tracks) for word in _with_own_options(track, number))
        return [self.program, *MPV_OPTIONS, *TRACK_OPTIONS, *self.options, *files]


def track_environment(url: str) -> dict[str, str]:
    """FFmpeg's `no_proxy` overrides both `http_proxy` and mpv's own setting."""
    return os.environ | {"FRAMEFILL_SERVER": url, "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', '')}"}


def _with_own_options(track: VirtualTrack, number: int) -> list[str]:
    source = track.job.source
    contents = source.reader.contents
    for_script = {
        "track": number,
        "original": contents.main.index if contents.main else 0,
        "colours": colour_filter(track.picture.colour),
    }
    options = [f"--script-opts-append=framefill-{name}={value}" for name, value in for_script.items()]
    for name, time in {"start": source.start, "end": source.end}.items():
        if time:
            options.append(f"--{name}={float(time + max(contents.video_start - contents.start, Fraction(0))):.6f}")
    return ["--{", *options, str(source.path), "--}"]


def colour_filter(colour: Colour) -> str:
    """mpv's filter for the tags that Y4M cannot hold, or nothing if there are none."""
    brightest = int((colour.content_light or "0").partition(",")[0])
    mastered = re.search(r"L\((\d+)", colour.mastering_display or "")
    peak = brightest or (int(mastered[1]) / 10000 if mastered else 0)
    tags = {
        "colormatrix": MATRICES.get(colour.matrix),
        "primaries": PRIMARIES.get(colour.primaries),
        "gamma": TRANSFERS.get(colour.transfer),
        "sig-peak": round(peak / REFERENCE_WHITE, 4),
    }
    stated = ":".join(f"{name}={value}" for name, value in tags.items() if value)
    return stated and f"format={stated}"
