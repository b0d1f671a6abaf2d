"""What all the frames of a video share: size, planes, colour and shape."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from framefill.errors import FramefillError
from framefill.frame import Layout, Planes

MAX_SIDE = 16384
MAX_PIXELS = 8192 * 8192

# How many luma samples one chroma sample covers, across and down.
SUBSAMPLING = {"410": (4, 4), "411": (4, 1), "420": (2, 2), "422": (2, 1), "440": (1, 2), "444": (1, 1)}

# Code points of ITU-T H.273, which FFmpeg shares.
RGB, BT709, UNSPECIFIED, BT601_PAL, BT601 = 0, 1, 2, 5, 6
HDR_TRANSFERS = (16, 18)  # PQ and HLG
UNKNOWN_RANGE, LIMITED_RANGE, FULL_RANGE = 0, 1, 2
NARROWEST_HD, TALLEST_SD = 1280, 576


@dataclass(frozen=True)
class Colour:
    """The colour tags, and the HDR10 data as FFmpeg's options spell it."""

    range: int = UNKNOWN_RANGE
    matrix: int = UNSPECIFIED
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED
    chroma_location: str = "unspecified"
    mastering_display: str | None = None
    content_light: str | None = None


@dataclass(frozen=True)
class Picture:
    """A player turns the stored picture by `rotation` degrees anticlockwise, then mirrors it if `mirrored`."""

    width: int
    height: int
    layout: Layout
    chroma: str = "444"
    colour: Colour = Colour()
    pixel_aspect: Fraction | None = None
    rotation: int = 0
    mirrored: bool = False

    @property
    def pixel_format(self) -> str:
        """FFmpeg's name for these planes."""
        alpha = "a" * self.layout.alpha
        family = {"yuv": f"yuv{alpha}{self.chroma}p", "rgb": f"gbr{alpha}p", "grey": "gray"}[self.layout.family]
        return family if self.layout.bits == 8 else f"{family}{self.layout.bits}le"

    @property
    def dtype(self) -> str:
        return "u1" if self.layout.bits == 8 else "<u2"

    @property
    def plane_shapes(self) -> list[tuple[int, int]]:
        across, down = SUBSAMPLING[self.chroma]
        full, small = (self.height, self.width), (-(-self.height // down), -(-self.width // across))
        return [full] + [small] * 2 * (self.layout.family != "grey") + [full] * self.layout.alpha

    @property
    def display_aspect(self) -> Fraction:
        """Width over height as it is shown, before any turn."""
        return Fraction(self.width, self.height) * (self.pixel_aspect or 1)

    @property
    def turned(self) -> bool:
        return bool(self.rotation or self.mirrored)

    @property
    def usual_matrix(self) -> int:
        """What players take untagged YUV of this size to be."""
        return BT709 if self.width >= NARROWEST_HD or self.height > TALLEST_SD else BT601

    @property
    def assumed_colour(self) -> Colour:
        """The colour tags, with what players assume where there are none."""
        usual_range = LIMITED_RANGE if self.layout.family == "yuv" else FULL_RANGE
        matrix = self.usual_matrix if self.colour.matrix == UNSPECIFIED else self.colour.matrix
        return replace(self.colour, range=self.colour.range or usual_range, matrix=matrix)

    def upright(self) -> "Picture":
        """As it is once the turn has been applied to the pixels."""
        width, height = (self.height, self.width) if self.rotation % 180 == 90 else (self.width, self.height)
        return replace(self, width=width, height=height, rotation=0, mirrored=False)

    def with_matrix(self, matrix: int) -> "Picture":
        return replace(self, colour=replace(self.colour, matrix=matrix))

    def has_matrix_of(self, other: "Picture") -> bool:
        """Whether YUV means the same in both. BT.601 has two code points."""
        matrices = {self.assumed_colour.matrix, other.assumed_colour.matrix}
        return len(matrices) == 1 or matrices == {BT601, BT601_PAL}

    def with_alpha(self, alpha: bool) -> "Picture":
        return replace(self, layout=replace(self.layout, alpha=alpha))

    def in_ffmpeg_order(self, planes: Planes) -> Planes:
        """FFmpeg stores RGB as green, blue, red."""
        return (planes[1], planes[2], planes[0], *planes[3:]) if self.layout.family == "rgb" else planes


class Margins(NamedTuple):
    """Pixels that are stored but that the container tells players to hide."""

    left: int = 0
    right: int = 0
    top: int = 0
    bottom: int = 0

    def shown(self, stored: Picture) -> Picture:
        """Like FFmpeg, keep to whole chroma samples."""
        across, down = SUBSAMPLING[stored.chroma]
        width, height = stored.width - self.left - self.right, stored.height - self.top - self.bottom
        if not any(self) or width < across or height < down:
            return stored
        return replace(stored, width=width - width % across, height=height - height % down)

    def crop(self, planes: Planes, shown: Picture) -> Planes:
        across, down = SUBSAMPLING[shown.chroma]
        small = self.top // down, self.left // across
        full = small[0] * down, small[1] * across
        places = zip(planes, (full, small, small, full), shown.plane_shapes, strict=False)
        return tuple(plane[y : y + rows, x : x + columns] for plane, (y, x), (rows, columns) in places)


def check_size(name: object, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise FramefillError(
            f"{name}: the picture size {width}x{height} is too large; "
            f"the limit is {MAX_SIDE} pixels a side and {MAX_PIXELS // 10**6} megapixels"
        )
