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
from framefill.jobs.source import feeding
from framefill.media.ffmpeg import pipe_to
from framefill.media.scratch import private_scratch
from framefill.media.writing.streaming import StreamOutput
from framefill.playback.adaptive_quality import Drawing
from framefill.playback.films import Films
from framefill.playback.mpv import Tracks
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
    """Show videos, folders and playlists until they end or the player is closed.

    The settings must name a container, for use in a pipe.
    """
    player, films = Player.find(player_options), Films(inputs, settings, count_workers(workers))
    losses: list[str] = []

    def is_track(name: str) -> bool:
        return player.is_mpv and (name not in films.named or VirtualTrack.suits(films.named[name].job))

    with suppress(ReaderLeft):
        for as_tracks, names in groupby(films.names, is_track):
            if as_tracks:
                with _player_showing(list(names), player, films):
                    continue
            for film in filter(None, map(films.open, names)):
                try:
                    _play_piped(film, player, films)
                finally:
                    losses += film.job.output.warnings
    faults = [warning for film in films.opened for warning in film.job.source.warnings]
    counts = sum((film.counts for film in films.opened), Counter[str]())
    lag = max((film.lag for film in films.opened), default=0)
    return PlaybackReport(dict(counts), lag, [*films.warnings, *faults, *losses])


def _play_piped(film: Drawing, player: Player, films: Films) -> None:
    """Raises ReaderLeft if the player is closed before the end."""
    job, is_complete = film.job, False
    with _player_showing([], player, films, job.source.path.name) as process:
        assert process.stdin and isinstance(job.output, StreamOutput)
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
def _player_showing(
    names: Sequence[str], player: Player, films: Films, title: str = ""
) -> Iterator[subprocess.Popen[bytes]]:
    """Without `names`, it shows its standard input under the `title`. mpv gets a track for each file that it opens."""
    stdin = None if names else subprocess.PIPE
    if not player.is_mpv:
        with _running(player.pipe_command(title), stdin=stdin) as process:
            yield process
        return
    with private_scratch() as folder:
        tracks = Tracks(player, films, folder)
        server, ours = TrackServer(tracks.track_of), tracks.options()
        with server.running():
            playlist = list(tracks.playlist(names, server.url))
            command = [*player.command(ours), *playlist] if names else player.pipe_command(title, ours)
            with _running(command, stdin=stdin, env=tracks.environment(server.url)) as process:
                yield process
                _close_input(process)
                while process.returncode is None:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(10 * POLL_SECONDS)
                    if server.failure:
                        raise server.failure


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
            _close_input(process)
    if process.returncode:
        raise FramefillError(f"{Path(command[0]).name} stopped with status {process.returncode}")


def _close_input(process: subprocess.Popen[bytes]) -> None:
    if process.stdin:
        with suppress(OSError):
            process.stdin.close()
