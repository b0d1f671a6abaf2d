"""Carrying a video's tags. What arrived is read from the written file, so a tag that no code knows of is named too."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from framefill.media.metadata import Item
from framefill.media.reading.demuxing import open_container, tags_of
from framefill.media.reading.reader import Reader
from framefill.media.writing import quicktime

# Tags that describe how the input was encoded, and would be false of the output.
STALE_FILE_TAGS = ("encoder", "major_brand", "minor_version", "compatible_brands")
STALE_TRACK_TAGS = ("encoder", "bps", "duration", "number_of_", "_statistics_", "alpha_mode", "vendor_id")
# Those of a track that only some formats have any use for.
PLUMBING = ("handler_name", "creation_time", "filename", "mimetype", "variant_bitrate", "timecode")

Tags = Mapping[str, str]


def complete_tags(result: Path, origin: Reader, tags: Tags, track_tags: Iterable[Tags], is_quicktime: bool) -> set[str]:
    """Add to the `result` what FFmpeg left out of the file's `tags`. Return the kinds of all that it still lacks."""
    main, source = origin.contents.main, quicktime.Box(b"moov")
    has_xmp = False
    if main and origin.contents.demuxer == "mov":
        source = quicktime.read_movie(origin.path)
        has_xmp = quicktime.has_xmp(origin.path, source)
        if is_quicktime:
            quicktime.edit_movie(result, partial(quicktime.copy_user_data, source, main.index))
    with open_container(result) as written:
        in_file = tags_of(written)
        in_tracks = [tag for stream in written.streams for tag in stream.metadata.items()]
    in_file |= {name: value for name, value in in_tracks if name.lower() in ("timecode", "reel_name")}
    missing = _missing(tags.items(), in_file.items(), STALE_FILE_TAGS)
    if is_quicktime:
        own = quicktime.keys_in(source)
        keys = {name: key for name, key in own.items() if name not in (*in_file, *STALE_FILE_TAGS, "timecode")}
        keys = {name: quicktime.as_key(value) for name, value in missing.items()} | keys
        if keys:
            quicktime.edit_movie(result, partial(quicktime.add_keys, keys))
        quicktime.put_movie_first(result)
        missing = {}
    given = [tag for some in track_tags for tag in some.items() if tag != ("language", "und")]
    lost = [Item("tags", name) for name in [*missing, *["XMP"] * has_xmp]]
    lost += [Item("tags of tracks", name) for name in _missing(given, in_tracks, (*STALE_TRACK_TAGS, *PLUMBING))]
    return {item.kind for item in lost}


def _missing(
    given: Iterable[tuple[str, str]], found: Iterable[tuple[str, str]], ignored: tuple[str, ...]
) -> dict[str, str]:
    """Formats spell names in their own case, and some rename a tag."""
    wanted, arrived = dict(given), list(found)
    known = {name.lower() for name in wanted}
    names = {name.lower() for name, _ in arrived}
    renamed = {value for name, value in arrived if name.lower() not in known}

    def is_missing(name: str, value: str) -> bool:
        is_repeat = "-" in name and wanted.get(name.rpartition("-")[0]) == value  # as title-eng is of title
        return not (name.lower() in names or value in renamed or is_repeat or name.lower().startswith(ignored))

    return {name: value for name, value in wanted.items() if value and is_missing(name, value)}
