"""Running the FFmpeg program that comes with imageio-ffmpeg."""

import errno
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import IO

from framefill.errors import FramefillError
from framefill.media.picture import Margins

# Formats that hold their own data. Playlists and scripts, which name other files or addresses, are left out.
DEMUXERS = (
    "mov,matroska,avi,mpegts,mpeg,flv,live_flv,asf,ogg,mxf,nut,rm,wtv,dv,ivf,gif,apng,swf,gxf,nsv,bink,smk,dhav,"
    "h264,hevc,vvc,obu,av1,m4v,mpegvideo,vc1,mjpeg"
)
CONFINED = {"protocol_whitelist": "file", "format_whitelist": DEMUXERS}
PIPE_BYTES = 1 << 20
EXACT_SCALING = "bicubic+accurate_rnd+full_chroma_int"  # the default darkens what it turns into RGB


class FFmpegFailed(FramefillError):
    """FFmpeg stopped with an error. The message is its own account."""


def file_url(path: Path) -> str:
    """A name that FFmpeg cannot take for an option or an address."""
    return f"file:{path.absolute()}"


def flags(options: Mapping[str, object], suffix: str = "") -> list[object]:
    """Options as arguments. Those that are None are left out."""
    return [part for name, value in options.items() if value is not None for part in (f"-{name}{suffix}", value)]


def seconds(time: Fraction | int) -> str:
    return f"{float(time):.6f}"


def packet_filter_list(filters: Iterable[str]) -> str:
    return ",".join(text.replace(",", r"\,") for text in filters)


def executable() -> str:
    import imageio_ffmpeg

    try:
        return str(imageio_ffmpeg.get_ffmpeg_exe())
    except RuntimeError as error:
        raise FramefillError("FFmpeg is missing; reinstall the package imageio-ffmpeg") from error


@contextmanager
def running(arguments: Sequence[object], folder: Path | None = None) -> Iterator[IO[bytes]]:
    """Run FFmpeg in `folder` and yield its standard input. It has ended by the time the block is left."""
    command = [executable(), "-v", "error", "-nostdin", "-y", *map(str, arguments)]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, cwd=folder)
        assert process.stdin is not None
        try:
            stopped_reading = True
            with suppress(BrokenPipeError):
                yield process.stdin
                with writing_to_pipe():
                    process.stdin.close()
                stopped_reading = False
            status = process.wait()
        finally:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()
        if status or stopped_reading:
            log.seek(0)
            raise FFmpegFailed(_account(log.read().decode(errors="replace"), status))


@contextmanager
def producing(arguments: Sequence[object]) -> Iterator[IO[bytes]]:
    """Run FFmpeg and yield its standard output. It is stopped if the block ends before that does."""
    command = [executable(), "-v", "error", "-nostdin", *map(str, arguments)]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, bufsize=0, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log)
        with process:
            assert process.stdout is not None
            try:
                yield process.stdout
            finally:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
                status = process.poll()
                process.kill()
                if status and status > 0 and not isinstance(sys.exception(), KeyboardInterrupt):
                    log.seek(0)
                    raise FFmpegFailed(_account(log.read().decode(errors="replace"), status))


@contextmanager
def writing_to_pipe() -> Iterator[None]:
    """Windows reports a pipe whose reader has left as an invalid argument."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EINVAL:
            raise BrokenPipeError from error
        raise


def pipe_to(pipe: IO[bytes]) -> Callable[[list[bytes]], None]:
    def send(parts: list[bytes]) -> None:
        pipe.writelines(parts)
        pipe.flush()

    return send


def _ask(*arguments: object) -> str:
    command = [executable(), "-hide_banner", "-nostdin", *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return (done.stdout + done.stderr).decode(errors="replace")


def track_listing(path: Path, index: int) -> str:
    """What FFmpeg prints about one track."""
    listing = _ask("-v", "verbose", *flags(CONFINED), "-i", file_url(path))
    return "".join(re.findall(rf"^ +Stream #0:{index}\b.*(?:\n {{4}}.*)*", listing, re.MULTILINE)[:1])


def siting_and_margins(track: str) -> tuple[str, Margins]:
    """From a `track_listing`: where the chroma samples lie, and what the container crops. PyAV 18 tells neither."""
    siting = re.match(r".*, yuv\w+\([^)]*\b(left|center|topleft|top|bottomleft|bottom)\)", track)
    crop = re.search(r"^ +Frame cropping: (\d+)/(\d+)/(\d+)/(\d+)", track, re.MULTILINE | re.IGNORECASE)
    return siting[1] if siting else "unspecified", Margins(*map(int, crop.groups() if crop else ()))


@cache
def listed_encoders() -> frozenset[str]:
    """Builds differ: the one for Windows, for example, lacks some."""
    return frozenset(re.findall(r"^ [VAS][A-Z.]{5} (\w\S*)", _ask("-encoders"), re.MULTILINE))


@cache
def encoder_formats(name: str) -> list[str] | None:
    """The pixel formats that a video encoder takes, or None if there is no such encoder."""
    manual = _ask("-h", f"encoder={name}")
    if not manual.startswith("Encoder ") or "sample formats" in manual:
        return None
    return " ".join(re.findall(r"Supported pixel formats: (.*)", manual)[:1]).split()


def unused_options(encoder: str, options: Mapping[str, str]) -> list[str]:
    """Those that no encoder has, or only others. FFmpeg merely warns of the latter."""
    log = _ask("-f", "lavfi", "-i", "color", "-frames:v", 0, "-c:v", encoder, *flags(options, ":v"), "-f", "null", "-")
    faults = r"Unrecognized option '{0}:v'|AVOption {0}:v .*has not been used"
    return [name for name in options if re.search(faults.format(re.escape(name)), log)]


def _account(log: str, status: int) -> str:
    """The first lines name the cause; the later ones are its consequences."""
    log = re.sub(r"^Svt\[(info|warn)\].*", "", log, flags=re.MULTILINE)  # the AV1 encoder talks at any log level
    lines = [re.sub(r"\[[^]]* @ \w+\] ", "", line).strip().rstrip(".") for line in log.splitlines() if line.strip()]
    lines = [line for line in lines if "No space left" in line][:1] or list(dict.fromkeys(lines))[:2]
    return "; ".join(lines) if status > 0 and lines else f"FFmpeg was stopped (status {status})"
