"""The players that can show a stream from their standard input."""

import shutil

from framefill.errors import FramefillError

ADVICE = (
    "no player was found; install mpv (https://mpv.io/installation/), for example with"
    " `sudo apt install mpv`, `brew install mpv` or `winget install mpv`"
)


def player_command(title: str) -> list[str]:
    """mpv, or else ffplay. The reserve is ours, so the player needs little of its own."""
    if mpv := shutil.which("mpv"):
        small = ["--cache=no", "--demuxer-readahead-secs=0.3", "--demuxer-max-back-bytes=0"]
        return [mpv, "--quiet", "--msg-level=all=error", f"--force-media-title={title}", *small, "-"]
    if ffplay := shutil.which("ffplay"):
        return [ffplay, "-v", "error", "-autoexit", "-window_title", title, "-i", "pipe:0"]
    raise FramefillError(ADVICE)
