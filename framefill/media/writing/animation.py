"""Turning losslessly gathered video into an animated GIF, PNG or WebP."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from framefill.media.annotations import RIFF_HEAD, Annotation, annotate, chunks_in
from framefill.media.ffmpeg import EXACT_SCALING, file_url
from framefill.media.reading.reader import Reader
from framefill.media.writing.chunk_files import CHUNKS_INPUT, last_frame_time, run_on_chunks
from framefill.media.writing.containers import APNG, GIF, WEBP
from framefill.media.writing.output import Output

# A palette for each frame: one for all would have to hold every frame in memory.
GIF_PALETTES = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"
DELAY_OFFSET = 20  # bytes before the delay in the chunk of a WebP frame


class AnimationOutput(Output):
    joins_chunks = False

    def _assemble(self, chunks: Sequence[Path], end_time: Fraction, result: Path) -> None:
        """The animation plays as often as its origin did, or for ever if that is a video."""
        (video,), origin, container = chunks, self.source.reader, self.container
        plays = _times_played(origin) if origin.codec in ("gif", "apng", "webp") else 0
        last = last_frame_time(video)
        delay = max(end_time - last, container.shortest_frame)
        options: list[object]
        if container == GIF:
            hundredths = max(round(end_time * 100) - int(last * 100 + Fraction(1, 2)), container.shortest_frame * 100)
            repeats = {0: 0, 1: -1}.get(plays, plays - 1)
            options = ["-vf", GIF_PALETTES, "-enc_time_base", "1/100", "-final_delay", hundredths, "-loop", repeats]
        elif container == APNG:
            options = ["-enc_time_base", "1/1000", "-final_delay", delay.limit_denominator(1000), "-plays", plays]
        else:
            options = ["-enc_time_base", "1/1000", "-c:v", "libwebp_anim", "-pix_fmt", "bgra", "-loop", plays]
            options += ["-lossless", 1, "-compression_level", 1]
        options += ["-sws_flags", EXACT_SCALING, "-fps_mode", "passthrough", "-f", container.muxer]
        annotations = self._annotations
        plain = result.with_name("plain") if annotations else result
        run_on_chunks([video], [*CHUNKS_INPUT, *options, file_url(plain)])
        if container == WEBP:
            _set_webp_length(plain, round((last + delay) * 1000))
        if annotations:
            annotate(plain, annotations, result)

    @property
    def _annotations(self) -> list[Annotation]:
        return self.source.reader.annotations_for(self.container.suffix)

    @property
    def _kept_metadata(self) -> set[str]:
        return {annotation.kind for annotation in self._annotations}


def _set_webp_length(path: Path, milliseconds: int) -> None:
    """FFmpeg gives the last frame the mean delay. Give it all the time that the others leave."""
    with path.open("rb+") as file:
        places = [file.tell() + DELAY_OFFSET for code, _ in chunks_in(file, RIFF_HEAD, is_png=False) if code == "ANMF"]
        delays = {file.seek(place): int.from_bytes(file.read(3), "little") for place in places}
        if delays:  # a single frame is stored as a still image
            file.seek(delays.popitem()[0])
            file.write(min(max(milliseconds - sum(delays.values()), 1), 2**24 - 1).to_bytes(3, "little"))


def _times_played(animation: Reader) -> int:
    """0 is for ever."""
    import imageio.v3 as iio

    with animation.path.open("rb") as file:
        loop = iio.immeta(file, plugin="pillow", index=0).get("loop")
    if loop is None:
        return 1
    return int(loop) + (animation.codec == "gif" and loop > 0)  # GIF counts the repeats
