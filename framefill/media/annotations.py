"""What a PNG, WebP, JPEG or GIF holds beside its pictures: EXIF, XMP, text, and whatever else a program put there."""

import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from shutil import copyfileobj
from typing import BinaryIO, NamedTuple, cast

from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngImageFile, PngInfo

from framefill.media.metadata import Item, agreed

PNG_SIGNATURE, PNG_HEAD, RIFF_HEAD, VP8X_SIZE = b"\x89PNG\r\n\x1a\n", 33, 12, 18
# The chunks that decoders read, and those that are true only of the file itself.
OF_PNG_PICTURES = {"IHDR", "PLTE", "IDAT", "IEND", "tRNS", "acTL", "fcTL", "fdAT", "sBIT", "bKGD", "tIME"}
OF_PNG_PICTURES |= {"iCCP", "sRGB", "gAMA", "cHRM", "cICP", "mDCV", "cLLI"}
OF_WEBP_PICTURES = {"VP8X", "VP8 ", "VP8L", "ALPH", "ANIM", "ANMF"}
OF_JPEG_PICTURES = (b"JFIF", b"Adobe", b"ICC_PROFILE", b"AVI1", b"CS=ITU601", b"Lavc")
WEBP_FLAGS = {"ICCP": 0x20, "EXIF": 0x08, "XMP ": 0x04}
WEBP_ALPHA = 0x10
NAMES = {"eXIf": "EXIF", "XMP ": "XMP", "ICCP": "ICC profile", "pHYs": "resolution", "COM": "comment"}
JPEG_NAMES = {b"Exif": "EXIF", b"http://ns.adobe.com/x": "XMP", b"Photoshop": "IPTC"}
PNG_TEXT = ("tEXt", "zTXt", "iTXt")
GROUP = "image metadata"


class Annotation(NamedTuple):
    """`chunk` is all that a file of the same format needs to hold it too, or empty if it cannot be copied."""

    code: str
    name: str
    chunk: bytes = b""

    @property
    def kind(self) -> str:
        return Item(GROUP, self.name).kind


def annotations_in(path: Path) -> list[Annotation]:
    """Damage ends the list. Reporting that is left to the decoder."""
    found: list[Annotation] = []
    with (
        suppress(OSError, ValueError, SyntaxError, struct.error, Image.DecompressionBombError),
        path.open("rb") as file,
    ):
        start = file.read(RIFF_HEAD)
        walk = _in_png if start.startswith(PNG_SIGNATURE) else _in_webp if start.endswith(b"WEBP") else _in_others
        found.extend(walk(file))
    return found


def shared_annotations(files: Iterable[Path]) -> tuple[set[str], tuple[Annotation, ...]]:
    """The kinds of all that the images hold, and the chunks that are the same wherever they are found."""

    def by_item(file: Path) -> dict[Item, tuple[Annotation, ...]]:
        found = [annotation for annotation in annotations_in(file) if annotation.code != "ICCP"]  # FFmpeg reads that
        return {Item(GROUP, one.name): tuple(other for other in found if other.name == one.name) for one in found}

    found, shared = agreed(map(by_item, files))
    # FFmpeg writes a resolution of its own, and EXIF may turn an image that has been set upright.
    chunks = (one for alike in shared.values() for one in alike if one.name not in ("EXIF", "resolution"))
    return {item.kind for item in found}, tuple(chunks)


def texts_of(annotations: Iterable[Annotation]) -> dict[Annotation, tuple[str, str]]:
    """The keyword and text of each PNG chunk that is plain text. ComfyUI gives an animation's another code."""
    texts = {}
    for annotation in annotations:
        if annotation.code in (*PNG_TEXT, "comf") and not annotation.name.startswith(("XML:", "Raw profile")):
            info, file = PngInfo(), BytesIO()
            info.add(annotation.code.replace("comf", "tEXt").encode(), annotation.chunk[8:-4])
            Image.new("L", (1, 1)).save(file, "PNG", pnginfo=info)  # Pillow decodes text only in an image.
            with suppress(OSError, ValueError), Image.open(file) as image:
                for name, text in cast(PngImageFile, image).text.items():
                    texts[annotation] = name, str(text)
    return texts


def chunks_in(file: BinaryIO, start: int, *, is_png: bool) -> Iterator[tuple[str, int]]:
    """The code and whole size of each chunk, with the file at its start."""
    end = file.seek(0, os.SEEK_END)
    while file.seek(start) + 8 <= end:
        head = file.read(8)
        code, size = (head[4:], int.from_bytes(head[:4])) if is_png else (head[:4], int.from_bytes(head[4:], "little"))
        size += 12 if is_png else 8 + size % 2
        if code == b"IEND" or start + size > end + 1 or not code.strip().isalnum():
            return
        file.seek(start)
        yield code.decode(), size
        start += size


def _in_png(file: BinaryIO) -> Iterator[Annotation]:
    for code, size in chunks_in(file, len(PNG_SIGNATURE), is_png=True):
        if code not in OF_PNG_PICTURES:
            chunk = file.read(size)
            data, is_text = chunk[8:-4], code in PNG_TEXT
            name = data.partition(b"\0")[0][:79].decode("latin-1") if is_text else NAMES.get(code, code)
            is_empty = (code == "pHYs" and not data[-1]) or (code == "eXIf" and _only_turns(data))
            if not is_empty and name != "Software":
                # A small last letter says that the chunk stays true when the pictures change.
                yield Annotation(code, name, chunk if code[3].islower() else b"")


def _in_webp(file: BinaryIO) -> Iterator[Annotation]:
    for code, size in chunks_in(file, RIFF_HEAD, is_png=False):
        if code not in OF_WEBP_PICTURES:
            yield Annotation(code, NAMES.get(code, code), file.read(size).ljust(size, b"\0"))


def _in_others(file: BinaryIO) -> Iterator[Annotation]:
    with Image.open(file, formats=["JPEG", "GIF"]) as image:
        comment = [("COM", image.info["comment"])] if "comment" in image.info else []
        for code, data in getattr(image, "applist", comment):
            name = next((name for start, name in JPEG_NAMES.items() if data.startswith(start)), NAMES.get(code, code))
            if not data.startswith(OF_JPEG_PICTURES) and not (name == "EXIF" and _only_turns(data)):
                yield Annotation(code, name)


def _only_turns(data: bytes) -> bool:
    """The orientation is applied to the pictures, or carried as that of a video."""
    exif = Image.Exif()
    exif.load(data)
    return exif.keys() <= {ExifTags.Base.Orientation}


def annotate(plain: Path, annotations: Sequence[Annotation], result: Path) -> None:
    """Copy a PNG or a WebP, with these chunks added."""
    with plain.open("rb") as file:
        is_png = file.read(len(PNG_SIGNATURE)) == PNG_SIGNATURE
    (_annotate_png if is_png else _annotate_webp)(plain, annotations, result)


def _annotate_png(plain: Path, annotations: Sequence[Annotation], result: Path) -> None:
    with plain.open("rb") as source, result.open("wb") as file:
        file.write(source.read(PNG_HEAD) + b"".join(annotation.chunk for annotation in annotations))
        copyfileobj(source, file)


def _annotate_webp(plain: Path, annotations: Sequence[Annotation], result: Path) -> None:
    """The header must announce the standard chunks. The profile precedes the pictures, and all else follows them."""
    with Image.open(plain, formats=["WEBP"]) as image:
        flags, size = (
            WEBP_ALPHA * image.has_transparency_data,
            b"".join((n - 1).to_bytes(3, "little") for n in image.size),
        )
    with plain.open("rb") as source, result.open("wb") as file:
        head = source.read(RIFF_HEAD + VP8X_SIZE)
        if head[RIFF_HEAD:].startswith(b"VP8X"):
            flags = head[RIFF_HEAD + 8]
        else:  # A single frame is stored as a simple image.
            source.seek(RIFF_HEAD)
        flags |= sum({WEBP_FLAGS.get(annotation.code, 0) for annotation in annotations})
        file.write(head[:RIFF_HEAD] + b"VP8X" + struct.pack("<2I", VP8X_SIZE - 8, flags) + size)
        file.writelines(annotation.chunk for annotation in annotations if annotation.code == "ICCP")
        copyfileobj(source, file)
        file.writelines(annotation.chunk for annotation in annotations if annotation.code != "ICCP")
        length = file.tell() - 8
        file.seek(4)
        file.write(length.to_bytes(4, "little"))
