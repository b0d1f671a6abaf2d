"""The images of a folder in their order, and what their numbers tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.messages import listed

NUMBERED = re.compile(r"(.*?)([0-9]{1,12})([^0-9]*)", re.DOTALL)
VIDEO_SUFFIXES = frozenset(
    {".3g2", ".3gp", ".asf", ".avi", ".dv", ".flv", ".m2t", ".m2ts", ".m4v", ".mkv", ".mod", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".tod", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
    | {".divx", ".f4v", ".m2v", ".qt", ".rm", ".rmvb", ".vro", ".wtv"}
)
MOST_MISSING = 0.5  # for each image that is there. Beyond that, the numbers are those of a selection.


@dataclass(frozen=True)
class ImageSequence:
    """
    Attributes:
        names: The file to show for each frame. In a hole, that is the one before it.
        missing: The name that each frame in a hole would have, by the frame's index.
    """

    names: list[str]
    missing: dict[int, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES and file.is_file()


def image_names(folder: Path) -> list[str]:
    """The images in natural order. A folder that is not plainly one sequence is refused."""
    files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    if videos := [file.name for file in files if is_video(file)]:
        raise FramefillError(
            f"{folder}: a folder is read as a sequence of images, but this one holds video ({listed(videos)}); "
            "give the videos by name, or keep the images in a folder of their own"
        )
    images = [file for file in files if file.suffix.lower() in IMAGE_KINDS]
    if not images:
        raise FramefillError(f"{folder}: the folder holds no images ({', '.join(IMAGE_KINDS)})")
    if len(kinds := {IMAGE_KINDS[file.suffix.lower()] for file in images}) > 1:
        raise FramefillError(f"{folder}: the folder mixes kinds of images ({', '.join(sorted(kinds))}); keep one kind")
    return sorted((file.name for file in images), key=natural_order)


def numbered_parts(names: Sequence[str]) -> list[re.Match[str]]:
    """Each name's last number and the text on either side of it, if the names differ in nothing else."""
    parts = [part for name in names if (part := NUMBERED.fullmatch(Path(name).stem))]
    return parts if len(parts) == len(names) and len({part.group(1, 3) for part in parts}) == 1 else []


def placed_by_number(names: list[str]) -> ImageSequence:
    """Where the numbers rise in equal steps but for a few holes, they are the times."""
    parts = numbered_parts(names)
    numbers = [int(part[2]) for part in parts]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(steps) < 2 or not (step := min(steps)):
        return ImageSequence(names)
    grid, present = range(numbers[0], numbers[-1] + 1, step), dict(zip(numbers, names, strict=True))
    is_on_grid = all(number in grid for number in numbers) and len(grid) <= (1 + MOST_MISSING) * len(names)
    if not is_on_grid or all((number % 100 < 60) == (number in present) for number in grid):  # as a clock counts
        return ImageSequence(names, remarks=["the images' numbers rise unevenly, so they give only the order"])
    stem, ending, digits = parts[0][1], parts[0][3] + Path(names[0]).suffix, len(parts[0][2])
    sequence = ImageSequence([])
    for index, number in enumerate(grid):
        sequence.names.append(present.get(number) or sequence.names[-1])
        if number not in present:
            sequence.missing[index] = f"{stem}{number:0{digits}d}{ending}"
    return sequence


def natural_order(name: str) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", Path(name).stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name
