"""Giving new frames the side data that holds for a whole track.

Neither the pipe to the encoder nor any option of FFmpeg can state it. So FFmpeg reads the source's first frame too,
and a filter puts the pixels of each new frame into a copy of that one.
"""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from framefill.media.ffmpeg import CONFINED, file_url, flags
from framefill.media.picture import Picture
from framefill.media.reading.reader import Reader
from framefill.media.side_data import ICC, kinds_in

OF_COLOUR = (ICC, "AMBIENT_VIEWING_ENVIRONMENT")
OF_SHAPE = ("STEREO3D", "SPHERICAL")
HDR10 = ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL")
TYPES = range(48)  # All of AVFrameSideDataType, with room to grow. The filter has no names for the newest.


@dataclass(frozen=True)
class SideDataSource:
    path: Path
    track: int | None  # None for an image
    kinds: tuple[str, ...]
    stated: frozenset[str]  # all of the source's side data, with checksums

    @classmethod
    def of(cls, reader: Reader, *, same_shape: bool) -> "SideDataSource | None":
        if not (kinds := sorted(reader.side_data & {*OF_COLOUR, *(OF_SHAPE if same_shape else ())})):
            return None
        track = reader.contents.main.index if reader.contents.main else None
        return cls(reader.files[0], track, tuple(kinds), frozenset(reader.side_data))

    @property
    def input(self) -> list[object]:
        confined = {"f": "image2", "pattern_type": "none"} if self.track is None else CONFINED
        return ["-noautorotate", "-threads", 1, *flags(confined), "-i", file_url(self.path)]

    def graph(self, tags: str, picture: Picture, rate: Fraction, tick: Fraction) -> str:
        """Filters from inputs 0 (the frames, shaped like `picture`) and 1. `tags` is the filter that sets colour."""
        from av.sidedata.sidedata import Type

        bearer = [
            f"trim=end_frame=1,settb={tick},setpts=N",  # it must end after 0, or the fps filter drops it
            *(f"sidedata=delete:type={number}" for number in TYPES if Type(number).name not in HDR10 + self.kinds),
            # Scaling would drop the projection.
            f"format=gbrp,crop=1:1,pad={picture.width}:{picture.height},scale,format={picture.pixel_format},{tags}",
            f"fps={rate}:eof_action=pass,settb={tick}",
        ]
        # Clamped between a frame and itself, anything becomes that frame.
        return f"[1:{self.track or 0}]{','.join(bearer)}[bearer];[0:0]{tags},split[a][b];[bearer][a][b]maskedclamp"

    def kept_in(self, written: Path) -> set[str]:
        """The kinds that came through with their values."""
        found = _kinds_at_start(written)
        return found.intersection(self.kinds) - {kind.partition(":")[0] for kind in found - self.stated}


def _kinds_at_start(written: Path) -> set[str]:
    """The side data that a reader finds at the start of a video or of a folder of images."""
    from PIL import Image

    from framefill.media.reading.demuxing import open_container

    if written.is_dir():
        try:
            with Image.open(min(written.iterdir())) as image:
                return {ICC} if image.info.get("icc_profile") else set()
        except Image.UnidentifiedImageError:  # DPX
            return set()
    with open_container(written) as container:
        return kinds_in(next(container.decode(video=0)))
