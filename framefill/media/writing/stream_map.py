"""Deciding how each of the other tracks reaches the output: copied, converted or not at all."""

from dataclasses import dataclass
from fractions import Fraction

from framefill.errors import FramefillError
from framefill.media.codecs import installed
from framefill.media.timecode import FASTEST_QUICKTIME
from framefill.media.tracks import Contents, Track
from framefill.media.writing.containers import PCM, TEXT_SUBTITLES, Container

LOSSLESS_AUDIO = ("pcm_", "flac", "alac", "truehd", "mlp", "wavpack", "tta", "s302m")
AVI_SYNC_SECONDS = Fraction(3, 100)


class CannotHold(FramefillError):
    """This container will not do, but another may. The message names what it cannot hold."""


@dataclass(frozen=True)
class StreamMapping:
    track: Track
    encoder: str = "copy"


def carry(
    contents: Contents, tracks: list[Track], container: Container, *, stretched: bool, cut: bool, trusting: bool
) -> tuple[list[StreamMapping], list[str], list[str]]:
    """Return the tracks to write, notes on those that are converted, and warnings of what is lost.

    When `trusting`, a container is taken to hold any further video, and whatever came out of the same format.
    Video that is `cut` is encoded again, since a copy could begin only at a key frame.
    """
    tracks = [track for track in tracks if not _is_rebuilt(track, contents, container)]
    if container.audio_encoder is None:
        kinds = [*dict.fromkeys(track.kind for track in tracks), *["chapters"] * bool(contents.chapters)]
        return [], [], [f"the output holds pictures only; not carried: {', '.join(kinds)}"] * bool(kinds)
    carried, notes, losses = [], [], []
    if contents.chapters and "chapters" not in container.extras:
        if not container.is_stream:
            raise CannotHold("the chapters")
        losses.append("the chapters cannot be carried")
    is_same_format = trusting and contents.demuxer == container.demuxer and not container.is_for_watching
    for track in tracks:
        if container.is_for_watching and not _is_watchable(track, contents, container):
            encoder = None
        elif track.kind == "data":
            encoder = "copy" if is_same_format and _is_known_data(track) else None
        elif track.kind == "audio":
            encoder = _audio_encoder(track, contents, container, stretched, is_same_format)
        elif track.kind == "subtitle":
            is_held = is_same_format or track.codec in container.subtitles
            encoder = "copy" if is_held else _subtitle_encoder(track, contents, container)
        elif track.kind == "video" and "video" in container.extras and (cut or not trusting):
            encoder = installed(container.codecs)[0].encoder
        elif track.kind in container.extras:
            encoder = "copy"
        else:
            raise CannotHold(str(track))
        if encoder is None:
            losses.append(f"{track} cannot be carried")
            continue
        if encoder != "copy":
            notes.append(f"{track} was {'stretched and ' * (stretched and track.kind == 'audio')}encoded as {encoder}")
        if loss := _conversion_loss(track, encoder, container):
            losses.append(f"{track} {loss} as {encoder}")
        carried.append(StreamMapping(track, encoder))
    return carried, notes, losses


def _is_watchable(track: Track, contents: Contents, container: Container) -> bool:
    if track.kind != "subtitle":
        return track.kind in ("audio", *container.extras)
    is_text = track.codec in TEXT_SUBTITLES and track.index not in contents.garbled
    return track.codec in container.subtitles or (is_text and container.subtitle_encoder is not None)


def follows_keyframes(track: Track) -> bool:
    """Sound and lines of text can be put in any order. Other packets may depend on those before them."""
    is_text = track.codec in ("subrip", "ass", "ssa", "webvtt", "mov_text")
    return is_text or track.kind in ("audio", "cover", "attachment")


def outruns_timecode(contents: Contents, container: Container, rate: Fraction) -> bool:
    """Whether there is a timecode, and the container's track for it cannot count that fast."""
    has_timecode = contents.tag("timecode") is not None
    return has_timecode and container.demuxer == "mov" and round(rate) > FASTEST_QUICKTIME


def _conversion_loss(track: Track, encoder: str, container: Container) -> str | None:
    turns_lossy = track.codec.startswith(LOSSLESS_AUDIO) and not encoder.startswith(("copy", *LOSSLESS_AUDIO))
    if turns_lossy and not container.is_for_phones:
        return "is no longer lossless"
    if track.codec in ("ass", "ssa") and encoder != "copy":
        return "loses its placement and some of its styles"
    return None


def _is_rebuilt(track: Track, contents: Contents, container: Container) -> bool:
    """QuickTime keeps timecode and chapters in tracks. FFmpeg reads them as tags and chapters, and writes them anew."""
    if track.kind != "data" or contents.demuxer != "mov":
        return False
    is_chapters = track.codec == "bin_data" and bool(contents.chapters) and not _is_known_data(track)
    return is_chapters or ("timecode" in track.tags and container.demuxer in ("mov", "matroska"))


def _is_known_data(track: Track) -> bool:
    return track.codec in ("klv", "timed_id3") or "GoPro MET" in track.tags.get("handler_name", "")


def _audio_encoder(track: Track, contents: Contents, container: Container, stretched: bool, trusted: bool) -> str:
    if container.muxer == "avi" and (track.start or 0) - contents.video_start > AVI_SYNC_SECONDS and not trusted:
        raise CannotHold(f"the late start of {track}")
    if not stretched and ((trusted and container.audio != PCM) or track.codec in container.audio):
        return "copy"
    if track.codec.startswith(LOSSLESS_AUDIO):
        same = [track.codec] if track.codec in (*PCM, "alac") else []
        if lossless := [codec for codec in (*same, "flac", "pcm_s24le") if codec in container.audio]:
            return lossless[0]
    return str(container.audio_encoder)


def _subtitle_encoder(track: Track, contents: Contents, container: Container) -> str | None:
    if track.index in contents.garbled:  # FFmpeg would drop those lines
        raise CannotHold(f"{track}, whose text is not UTF-8")
    if track.codec in TEXT_SUBTITLES and container.subtitle_encoder:
        return container.subtitle_encoder
    if container.muxer == "matroska":  # no other container would do better
        return "dvdsub" if track.codec == "xsub" else None
    raise CannotHold(str(track))
