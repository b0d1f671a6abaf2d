"""From files to a player."""

import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from framefill.errors import FramefillError, ReaderLeft
from framefill.jobs.job import plan_job
from framefill.jobs.source import feeding
from framefill.media.ffmpeg import pipe_to
from framefill.media.scratch import private_scratch
from framefill.playback.adaptive_quality import Drawing
from framefill.playback.mpv import track_command, track_environment
from framefill.playback.players import Player
from framefill.playback.server import POLL_SECONDS, TrackServer
from framefill.playback.track import VirtualTrack
from framefill.pool import count_workers
from framefill.settings import Settings

SECONDS_TO_QUIT = 2


@dataclass(frozen=True)
class PlaybackReport:
    """`frames` counts those sent by their quality, or "source" where none were drawn for want of time.

    `lag` is the longest wait for a frame, in seconds, other than after a seek. The player's buffer covers a short one.
    """

    frames: dict[str, int]
    lag: float
    warnings: list[str]


def play(
    inputs: Sequence[str], settings: Settings, workers: int | None = None, player_options: Sequence[str] = ()
) -> PlaybackReport:
    """Show videos until they end or the player is closed. The settings must name a container, for use in a pipe."""
    player = Player.find(player_options)
    films = [Drawing(plan_job(input, "-", settings, overwrite=False), count_workers(workers)) for input in inputs]
    losses: list[str] = []
    with suppress(ReaderLeft):
        for as_tracks, group in groupby(films, lambda film: player.is_mpv and VirtualTrack.suits(film.job)):
            if as_tracks:
                _play_as_tracks(player, list(group))
                continue
            for film in group:
                try:
                    _play_piped(player, film)
                finally:
                    losses += film.job.output.warnings
    faults = [warning for film in films for warning in film.job.source.warnings]
    counts = sum((film.counts for film in films), Counter[str]())
    return PlaybackReport(dict(counts), max(film.lag for film in films), [*faults, *losses])


def _play_as_tracks(player: Player, films: Sequence[Drawing]) -> None:
    tracks = [VirtualTrack.of(film.job) for film in films]
    server = TrackServer(list(zip(tracks, films, strict=True)))
    with (
        server.running(),
        private_scratch() as folder,
        _running(track_command(player, tracks, server.url, folder), env=track_environment(server.url)) as process,
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(10 * POLL_SECONDS)
            if server.failure:
                raise server.failure


def _play_piped(player: Player, film: Drawing) -> None:
    """Raises ReaderLeft if the player is closed before the end."""
    job, is_complete = film.job, False
    with _running(player.pipe_command(job.source.path.name), stdin=subprocess.PIPE) as process:
        assert process.stdin is not None
        buffer = film.buffer(pipe_to(process.stdin))
        with suppress(ReaderLeft):
            with job.output.streamer(buffer.put) as writer, feeding(job) as feed, closing(film.frames(feed)) as made:
                for frame, quality in made:
                    writer.write(frame)
                    film.counts[quality] += 1
                    film.observe(buffer)
            buffer.finish()
            is_complete = True
    if not is_complete:
        raise ReaderLeft("the player was closed")


@contextmanager
def _running(command: list[str], **how: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Waits for the player at the end of the block, and stops it on an error."""
    with subprocess.Popen(command, **how) as process:
        try:
            yield process
        except BaseException:
            process.terminate()  # A killed mpv would leave the terminal without its echo.
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_QUIT)
            process.kill()
            raise
        finally:
            if process.stdin:
                with suppress(OSError):
                    process.stdin.close()
    if process.returncode:
        raise FramefillError(f"{Path(command[0]).name} stopped with status {process.returncode}")
