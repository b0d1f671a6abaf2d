"""Reading TIFF files as one sequence of pictures in one form."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from framefill.errors import FramefillError
from framefill.frame import Layout, Plane, Planes
from framefill.media.display import fitted_size, turned_like
from framefill.media.metadata import Item, Metadata, agreed
from framefill.media.picture import check_size
from framefill.media.raster import MOST_PLANES, NO_DATA, reading
from framefill.media.tiff import ome, tags
from framefill.media.tiff.form import Tiff
from framefill.media.tiff.pages import GREYS, Pages

UPRIGHT = 0, False
TURNS = {1: UPRIGHT, 2: (0, True), 3: (180, False), 4: (180, True)}
TURNS |= {5: (270, True), 6: (270, False), 7: (90, True), 8: (90, False)}
IMAGEJ_RATE = Item(tags.IMAGEJ, "fps")


def survey_tiffs(paths: Sequence[Path]) -> Tiff:
    """A stack is a sequence of one file. Among others, a file is one picture, unless it has a time axis."""
    forms: dict[Path, Tiff] = {}
    spanned: set[Path] = set()

    def all_metadata() -> Iterator[Metadata]:
        for path in dict.fromkeys(paths):
            if path.resolve() not in spanned:
                with reading(path), tifffile.TiffFile(path) as file:
                    pages = Pages(file, alone=len(paths) == 1)
                    spanned.update(pages.other_files())
                    forms[path] = replace(_form_of(pages), xml="" if forms else file.ome_metadata or "")
                    yield from tags.metadata_in(pages)

    found, shared = agreed(all_metadata())
    if len(forms) == 1 < len(paths):  # One series spans all the files.
        return survey_tiffs(paths[:1])
    whole = _holding_all(forms)
    if tags.ORIENTATION in found:  # All are stored as the first one is.
        code = next(code for code, turn in TURNS.items() if turn == (whole.rotation, whole.mirrored))
        shared[tags.ORIENTATION] = tags.Tag(274, tifffile.DATATYPE.SHORT, code.to_bytes(2, "little"))
    is_tinted = whole.colours == 1 and whole.types[0] == np.uint8 and tags.PALETTE in shared
    rate = shared.get(IMAGEJ_RATE)
    return replace(
        whole,
        files=tuple((path, forms[path].files[0][1]) for path in paths if path in forms),
        rate=Fraction(rate).limit_denominator(1001) if isinstance(rate, int | float) and 0.01 < rate < 1e6 else None,
        found=frozenset(found.union(*(form.found for form in forms.values()))),
        metadata=shared,
        applied=frozenset([tags.ORIENTATION, IMAGEJ_RATE, *[tags.PALETTE] * is_tinted]),
    )


def read_tiff(whole: Tiff, path: Path, first: int) -> Iterator[Planes]:
    with reading(path), tifffile.TiffFile(path) as file:
        pages = Pages(file, alone=len(whole.files) == 1)
        own = _form_of(pages)
        for number in range(first, pages.count):
            planar = np.moveaxis(pages.frame(number), own.pixel_axes, (-2, -1))
            planes = _conformed(tuple(np.ascontiguousarray(planar).reshape(-1, own.height, own.width)), own, whole)
            yield planes if own.no_data is None else tuple(_marked(plane, own.no_data) for plane in planes)


def _marked(plane: Plane, no_data: float) -> Plane:
    is_void = plane == plane.dtype.type(no_data)
    return np.where(is_void, NO_DATA, np.where(is_void, 0, plane).astype(np.float32))


def _form_of(pages: Pages) -> Tiff:
    file, page, kind = pages.file, pages.key, pages.dtype
    path, (height, width) = Path(file.filehandle.path), (pages.shape[pages.axes.index(axis)] for axis in "YX")
    check_size(path, width, height)
    planes = math.prod(pages.shape) // (width * height)
    if kind.kind not in "uif" or planes > MOST_PLANES:
        raise FramefillError(f"{path}: a TIFF must hold real numbers, in at most {MOST_PLANES} planes for each frame")
    is_grey = page.photometric in GREYS or pages.is_indexed or pages.splits_pages
    is_inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    samples: dict[str, object] = {"photometric": "miniswhite" if is_inverted else "minisblack" if is_grey else "rgb"}
    extras: tuple[int, ...] = ()
    if pages.is_rendered:
        samples["planarconfig"] = "contig"
    elif page.samplesperpixel > 1 and not pages.splits_pages:
        # OpenCV does not say that its fourth sample is alpha.
        extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (page.samplesperpixel == 4 and not is_grey)
        samples |= {"planarconfig": page.planarconfig, "extrasamples": extras or None}
    rotation, mirrored = TURNS.get(page.tags.valueof("Orientation"), UPRIGHT)
    return Tiff(
        width=width,
        height=height,
        colours=1 if is_grey else 3,
        alpha=bool(extras) and extras[0] != EXTRASAMPLE.UNSPECIFIED,
        types=(kind,) * planes,
        files=((path, pages.count),),
        is_premultiplied=extras[:1] == (EXTRASAMPLE.ASSOCALPHA,),
        rotation=rotation,
        mirrored=mirrored,
        found=frozenset(_unread(pages)),
        axes=pages.axes,
        shape=pages.shape,
        axis=pages.axis if pages.axis in ("Z", "C") else "T",
        bits=8 if kind.itemsize == 1 else page.bitspersample,
        is_inverted=is_inverted,
        no_data=None if pages.is_rendered else _no_data(page.tags.valueof(tags.NO_DATA_TAG.name), kind),
        samples=samples,
        dialect=ome.GROUP if file.is_ome else tags.IMAGEJ if file.is_imagej else tags.SHAPED,
    )


def _unread(pages: Pages) -> Iterator[Item]:
    page = pages.key
    yield from (Item("TIFF series", name) for name in pages.unread_series())
    if not np.can_cast(pages.dtype, np.float32):
        yield Item("TIFF samples", f"{pages.dtype} beyond 24 bits")
    is_plain = page.photometric in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.PALETTE) and page.bitspersample <= 8
    if pages.is_rendered and (page.extrasamples or not is_plain):
        model = PHOTOMETRIC(page.photometric).name.replace("SEPARATED", "CMYK")
        yield Item("TIFF samples", f"{model}{' with alpha' * bool(page.extrasamples)} (read as 8-bit RGB)")


def _no_data(declared: str | None, kind: np.dtype) -> float | None:
    """None too if no sample can have the value. NaN needs no declaring."""
    try:
        value = float((declared or "").replace(",", "."))
    except ValueError:
        return None
    if kind.kind == "f":
        with np.errstate(over="ignore"):
            return value if np.isfinite(kind.type(value)) or math.isinf(value) else None
    return value if value.is_integer() and np.iinfo(kind).min <= value <= np.iinfo(kind).max else None


def _holding_all(forms: dict[Path, Tiff]) -> Tiff:
    """The first form, or else the richest. Optimisers store each ordinary picture in its own smallest form."""
    first = next(iter(forms.values()))
    unlike = {path: form for path, form in forms.items() if _contents(form) != _contents(first)}
    resized = {path for path, form in forms.items() if _upright_size(form) != _upright_size(first)}
    if (odd := [*unlike, *resized]) and not all(map(_is_ordinary, forms.values())):
        raise FramefillError(f"{odd[0]}: differs from the first image in its size, channels, type or no-data value")
    remarks = (f"the images differ in size; all are scaled to {first.width}x{first.height}",) * bool(resized)
    if not unlike:
        return replace(first, remarks=remarks)
    colours, alpha = max(form.colours for form in forms.values()), any(form.alpha for form in forms.values())
    kind = np.result_type(*{form.types[0] for form in forms.values()})
    layout = Layout("rgb" if colours == 3 else "grey", alpha=alpha)
    whole = Tiff.holding(layout, first.height, first.width, (kind,) * (colours + alpha))
    return replace(whole, rotation=first.rotation, mirrored=first.mirrored, remarks=remarks)


def _contents(form: Tiff) -> tuple[object, ...]:
    return form.colours, form.alpha, form.types, form.bits, form.is_inverted, form.is_premultiplied, form.no_data


def _upright_size(form: Tiff) -> tuple[int, int]:
    return (form.height, form.width) if form.rotation % 180 else (form.width, form.height)


def _is_ordinary(form: Tiff) -> bool:
    is_whole = form.types[0] in (np.uint8, np.uint16) and form.no_data is None and not form.is_premultiplied
    return is_whole and len(form.types) == form.colours + form.alpha


def _conformed(planes: Planes, own: Tiff, whole: Tiff) -> Planes:
    if _contents(own) != _contents(whole):
        normalised = own.normalised(planes)
        colours, alpha = normalised[: own.colours] * (whole.colours // own.colours), normalised[own.colours :]
        alpha = alpha or [np.ones_like(colours[0])] * whole.alpha
        planes = whole.stored(tuple(plane * (2**whole.bits - 1) for plane in (*colours, *alpha)))
    planes = turned_like(planes, own.picture(own.layout), whole.picture(whole.layout))
    return planes if planes[0].shape == (whole.height, whole.width) else tuple(_fitted(planes, whole))


def _fitted(planes: Planes, whole: Tiff) -> Iterator[Plane]:
    """Scaled to the size of the `whole`, between opaque black bars if their shape is another."""
    picture, (rows, columns) = whole.picture(whole.layout), planes[0].shape
    width, height = fitted_size(replace(picture, width=columns, height=rows), picture)
    bars = [(spare // 2, spare - spare // 2) for spare in (whole.height - height, whole.width - width)]
    for number, plane in enumerate(planes):
        level = 2**whole.bits - 1 if whole.is_inverted or number == whole.colours else 0
        yield np.pad(cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA), bars, constant_values=level)
