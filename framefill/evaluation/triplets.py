"""Sets of triplets, as the benchmarks of frame interpolation lay them out: two images, and the truth between them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from framefill.errors import FramefillError
from framefill.evaluation.holdout import check_size
from framefill.evaluation.scores import Rebuild, Rebuilds
from framefill.frame import Layout, Planes
from framefill.jobs.job import plan_job
from framefill.jobs.source import fill
from framefill.media import open_source
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.display import to_rgb
from framefill.media.messages import listed
from framefill.media.picture import FULL_RANGE, RGB, Colour, Picture
from framefill.media.reading.sequence import natural_order
from framefill.media.scratch import private_scratch
from framefill.settings import Settings

LAYOUTS = (
    ("frame_00", "frame_01_gt", "frame_02"),  # UCF101
    ("im1", "im2", "im3"),  # Vimeo-90K
    ("frame10", "frame10i11", "frame11"),  # Middlebury
)
SEQUENCE_MARKS = {"im4", "frame_01"}  # A longer sequence may happen to hold a layout's names.
VIMEO_LIST, VIMEO_FOLDERS = "tri_testlist.txt", ("sequences", "target")
MIDDLEBURY_FRAMES, MIDDLEBURY_TRUTHS = "other-data", "other-gt-interp"


class Triplet(NamedTuple):
    name: str
    first: Path
    truth: Path
    last: Path


@dataclass(frozen=True)
class Triplets:
    path: Path
    triplets: list[Triplet]
    warnings: list[str]

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """None if it is no folder, or holds none."""
        found: list[Triplet] = []
        lacking: list[str] = []
        for place in _places(folder):
            images = _images_in(place)
            if place.parent.name == MIDDLEBURY_FRAMES:
                images |= _images_in(place.parents[1] / MIDDLEBURY_TRUTHS / place.name)
            parts = place.relative_to(folder).parts or (place.name,)
            name = "/".join(parts[len(parts) > 1 and parts[0] in (*VIMEO_FOLDERS, MIDDLEBURY_FRAMES) :])
            for first, truth, last in LAYOUTS if SEQUENCE_MARKS.isdisjoint(images) else ():
                if images.keys() >= {first, truth, last}:
                    found.append(Triplet(name, images[first], images[truth], images[last]))
                elif first in images or last in images:
                    lacking.append(name)
            if not images and (folder / VIMEO_LIST).is_file():
                lacking.append(name)
        warnings = [f"{folder}: these triplets lack an image, and are not scored: {listed(lacking)}"] * bool(lacking)
        return cls(folder, found, warnings) if found else None

    @property
    def files(self) -> list[Path]:
        return [file for one in self.triplets for file in (one.first, one.truth, one.last)]

    def rebuild(self, maker: Settings | Path) -> Rebuilds:
        """Each is made when it is asked for."""

        def at(place: int) -> Rebuild:
            triplet = self.triplets[place]
            truth, picture = _read(triplet.truth)
            sources = [_read(file, picture)[0] for file in (triplet.first, triplet.last)]
            made = _read(_made_for(triplet, maker), picture)[0] if isinstance(maker, Path) else _middle(triplet, maker)
            return Rebuild(picture, truth, made, sources)

        return Rebuilds(at, len(self.triplets))

    def check(self, outside: Path) -> None:
        """Refuse another method's frames now, if one is missing."""
        for triplet in self.triplets:
            _made_for(triplet, outside)


def _places(folder: Path) -> Iterator[Path]:
    """Where triplets may lie, in order. Vimeo-90K mixes its test set with the one for training, and has a list."""
    if (listing := folder / VIMEO_LIST).is_file():
        top = next(filter(Path.is_dir, (folder / name for name in VIMEO_FOLDERS)), folder)
        yield from (top / line.lstrip("/") for line in listing.read_text("utf-8-sig", "replace").split())
        return
    for place, subfolders, _ in os.walk(folder):
        subfolders[:] = sorted((name for name in subfolders if not name.startswith(".")), key=natural_order)
        yield Path(place)


def _images_in(folder: Path) -> dict[str, Path]:
    files = (file for file in sorted(folder.glob("[!.]*")) if file.suffix.lower() in IMAGE_KINDS)
    return {file.stem: file for file in files}


def _made_for(triplet: Triplet, outside: Path) -> Path:
    """Another method's frame: NAME.png, or in the folder NAME either the only new image or one named as the truth."""
    place, given = outside / triplet.name, {file.stem for file in (triplet.first, triplet.truth, triplet.last)}
    for suffix in IMAGE_KINDS:
        if (file := place.with_name(place.name + suffix)).is_file():
            return file
    images = _images_in(place)
    candidates = [file for stem, file in images.items() if stem not in given]
    if truth := len(candidates) != 1 and images.get(triplet.truth.stem):
        return truth
    if len(candidates) != 1:
        found = f"several images ({listed([file.name for file in candidates])})" if candidates else "no image"
        raise FramefillError(f"{outside}: has {found} for {triplet.name}; name it {triplet.name}/{triplet.truth.name}")
    return candidates[0]


def _read(image: Path, truth: Picture | None = None) -> tuple[Planes, Picture]:
    with _folder_of(image) as folder:
        source = open_source(folder)
        first, *_ = source.frames()
        planes = _rgb_planes(first.planes, source.reader.picture)
    height, width = planes[0].shape
    picture = Picture(width, height, Layout("rgb"), colour=Colour(FULL_RANGE, RGB))
    check_size(image, picture, truth or picture)
    return planes, picture


def _middle(triplet: Triplet, settings: Settings) -> Planes:
    """What a job makes of a folder that holds the two outer images."""
    with _folder_of(triplet.first, triplet.last) as folder:
        job = plan_job(folder, "-", replace(settings, factor=Fraction(2)), overwrite=False)
        with fill(job, 1) as rendered:
            (middle,) = islice(rendered, 1, 2)
    return _rgb_planes(middle.frame.planes, job.source.reader.picture)


@contextmanager
def _folder_of(*images: Path) -> Iterator[Path]:
    """A sequence of these images alone. An error in reading it names them, and not their copies."""
    with private_scratch() as folder:
        for number, image in enumerate(images):
            shutil.copyfile(image, folder / f"{number}{image.suffix}")
        try:
            yield folder
        except FramefillError as error:
            raise FramefillError(f"{listed([*map(str, images)])}: {str(error).partition(': ')[2] or error}") from error


def _rgb_planes(planes: Planes, picture: Picture) -> Planes:
    return tuple(to_rgb(planes, picture).transpose(2, 0, 1).copy())
