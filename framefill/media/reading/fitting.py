"""Giving every decoded frame one size, shape and set of colour tags, where a recording changes them on the way."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import av
import av.filter

from framefill.frame import Planes
from framefill.media.av_frames import describe, planes_of
from framefill.media.display import fitted_size
from framefill.media.ffmpeg import EXACT_SCALING
from framefill.media.picture import BT601, BT601_PAL, BT709, HDR_TRANSFERS, UNSPECIFIED, Picture

MOST_GRAPHS = 4  # One that converts light takes seconds to make, and a broadcast comes back to its formats.
TELEVISION_PRIMARIES = {BT709, BT601_PAL, BT601}  # Few players tell them apart.
FIELD_ROWS = 4  # A bar of so many rows keeps the fields of luma and chroma in their order.


class Fitter:
    """Scales a frame to fit `picture`, between black bars if its shape is another, and converts its colours."""

    def __init__(self, picture: Picture, remark: Callable[[str], None]) -> None:
        self._picture, self._remark = picture, remark
        self._graphs: dict[object, av.filter.Graph | None] = {}

    def planes(self, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> Planes:
        colour = frame.color_range, frame.colorspace, frame.color_primaries, frame.color_trc
        if (form := (frame.width, frame.height, frame.format.name, pixel_aspect, colour)) not in self._graphs:
            self._graphs = dict([*self._graphs.items()][-MOST_GRAPHS:])
            self._graphs[form] = self._graph_for(frame, describe(frame, pixel_aspect))
        if graph := self._graphs[form]:
            graph.vpush(frame)
            frame = graph.vpull()
        return planes_of(frame, self._picture)

    def _graph_for(self, frame: av.VideoFrame, own: Picture) -> av.filter.Graph | None:
        picture, colours = self._picture, list(_colour_options(own, self._picture))
        width, height = fitted_size(own, picture)
        has_bars = (width, height) != (picture.width, picture.height)
        if is_resized := (own.width, own.height) != (picture.width, picture.height):
            self._remark(f"the picture size changes in the input; all is scaled to {picture.width}x{picture.height}")
        if has_bars:
            self._remark("the picture's shape changes in the input; the other shapes were given black bars")
        if colours:
            self._remark("the colour tags change in the input; all colours were converted to one set")
        if not (is_resized or has_bars or colours):
            return None
        graph = av.filter.Graph()
        graph.threads = 1
        given = f"video_size={own.width}x{own.height}:pix_fmt={frame.format.name}:time_base=1/1"
        top = (picture.height - height) // 2 // FIELD_ROWS * FIELD_ROWS
        graph.link_nodes(
            graph.add("buffer", f"{given}:colorspace={frame.colorspace}:range={frame.color_range}"),
            graph.add("scale", ":".join([f"{width}:{height}:flags={EXACT_SCALING}:interl=-1", *colours])),
            graph.add("format", picture.pixel_format),
            *[graph.add("pad", f"{picture.width}:{picture.height}:-1:{top}") for _ in range(has_bars)],
            graph.add("buffersink"),
        ).configure()
        return graph


def _colour_options(own: Picture, picture: Picture) -> Iterator[str]:
    """What the scale filter needs to make the colours of `own` look the same under the tags of `picture`."""
    given, wanted = own.assumed_colour, picture.assumed_colour
    is_hdr = given.transfer in HDR_TRANSFERS, wanted.transfer in HDR_TRANSFERS
    primaries = {given.primaries, wanted.primaries}
    changes_light = any(is_hdr) and given.transfer != wanted.transfer
    changes_gamut = len(primaries) == 2 and UNSPECIFIED not in primaries and not primaries <= TELEVISION_PRIMARIES
    is_tagged = {own.colour.matrix, picture.colour.matrix} != {UNSPECIFIED}
    is_yuv = own.layout.family == picture.layout.family == "yuv"
    changes_yuv = is_yuv and (given.range != wanted.range or (is_tagged and not own.has_matrix_of(picture)))
    for end, colour, hdr in zip(("in", "out"), (given, wanted), is_hdr, strict=True):
        if changes_yuv or (is_yuv and (changes_light or changes_gamut)):
            yield f"{end}_range={colour.range}:{end}_color_matrix={colour.matrix if is_tagged else wanted.matrix}"
        if changes_light or changes_gamut:  # Displays show all the other transfer functions alike.
            yield f"{end}_primaries={BT709 if colour.primaries == UNSPECIFIED else colour.primaries}"
            yield f"{end}_transfer={colour.transfer if hdr else BT709}"
