"""Handing encoded chunks of pictures back to FFmpeg as one stream."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

from framefill.media.ffmpeg import packet_filter_list, running, seconds
from framefill.media.reading.demuxing import MICROSECOND, exact, open_container, survey

CHUNKS_INPUT = ("-protocol_whitelist", "file,pipe", "-f", "concat", "-safe", 0, "-auto_convert", 0, "-i", "pipe:0")


def run_on_chunks(chunks: Sequence[Path], arguments: Iterable[object]) -> None:
    """Run FFmpeg with `arguments` that contain CHUNKS_INPUT. The chunks share a folder."""
    # They have the whole job's times already. Said to start at 0 and to last no time, they are not shifted.
    names = (chunk.name.replace("'", r"'\''") for chunk in chunks)
    with running(list(arguments), chunks[0].parent) as pipe:
        pipe.write("".join(f"file 'file:{name}'\ninpoint 0\nduration 0\n" for name in names).encode())


def last_frame_time(chunk: Path) -> Fraction:
    with open_container(chunk) as container:
        video = container.streams.video[0]
        return (survey(container, video).last_pts or 0) * exact(video.time_base)


def lasting_until(end: Fraction, last_frame: Fraction) -> str:
    """A packet filter that gives the last frame its duration, which the pipe to the encoder does not carry."""
    is_last = f"gte((PTS-STARTPTS)*TB,{seconds(last_frame - MICROSECOND)})"
    duration = f"if({is_last},round({seconds(end - last_frame)}/TB),DURATION)"
    return packet_filter_list([f"setts=pts=PTS:dts=DTS:duration={duration}"])
