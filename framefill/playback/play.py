"""From a file to a player."""

import subprocess
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from framefill.errors import FramefillError, ReaderLeft
from framefill.jobs.compare import compared
from framefill.jobs.job import Job, plan_job
from framefill.jobs.source import feeding
from framefill.media.ffmpeg import pipe_to
from framefill.pipeline.render import Rendered
from framefill.playback.adaptive_quality import stepped
from framefill.playback.buffer import Governor, PlaybackBuffer
from framefill.playback.players import player_command
from framefill.pool import Pool, count_workers
from framefill.settings import QUALITIES, Settings

RESERVE_SECONDS, RESERVE_PIXELS = 1.5, 200_000_000  # whichever is less
FEWEST_RESERVED = 12


@dataclass(frozen=True)
class PlaybackReport:
    """`frames` counts those sent by their quality, or "source" where none were drawn for want of time.

    `lag` is the longest wait for a frame, in seconds. The player's own buffer covers a short one.
    """

    frames: dict[str, int]
    lag: float
    warnings: list[str]


def play(input: str, settings: Settings, workers: int | None = None) -> PlaybackReport:
    """Show a video until it ends or the player is closed. The settings must name a container."""
    command, job = player_command(Path(input).name), plan_job(input, "-", settings, overwrite=False)
    pixels = job.output.encoder.picture.width * job.output.encoder.picture.height
    capacity = max(min(round(RESERVE_SECONDS * job.timeline.rate), RESERVE_PIXELS // pixels), FEWEST_RESERVED)
    counts = Counter[str]()
    with subprocess.Popen(command, stdin=subprocess.PIPE) as player:
        assert player.stdin is not None
        reserve = PlaybackBuffer(pipe_to(player.stdin), capacity)
        try:
            with suppress(ReaderLeft):
                _feed(job, reserve, count_workers(workers), counts)
                reserve.finish()
        except BaseException:
            player.kill()
            raise
        finally:
            with suppress(OSError):
                player.stdin.close()
    if player.returncode:
        raise FramefillError(f"{Path(command[0]).name} stopped with status {player.returncode}")
    return PlaybackReport(dict(counts), reserve.longest_wait, [*job.source.warnings, *job.output.warnings])


def _feed(job: Job, reserve: PlaybackBuffer, workers: int, counts: Counter[str]) -> None:
    qualities = QUALITIES[QUALITIES.index(job.settings.quality) :: -1]
    governor = Governor(len(qualities), reserve.capacity)

    def counted(made: tuple[Rendered, int]) -> Rendered:
        counts[(*qualities, "source")[made[1]]] += 1
        return made[0]

    with job.output.streamer(reserve.put) as writer, feeding(job) as feed, Pool(workers, 1, 1) as pool:
        made = stepped(feed.frames, feed.plan, qualities, lambda: governor.level, pool)
        rendered = map(counted, takewhile(lambda one: feed.is_wanted(one[0]), made))
        for shown in compared(rendered, job) if job.settings.compare else rendered:
            writer.write(shown.frame)
            governor.observe(reserve.share)
