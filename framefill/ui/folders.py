"""The computer's folders, as the page browses them."""

import os
import string
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

import click
import platformdirs

from framefill.errors import FramefillError
from framefill.jobs.manifest import Manifest
from framefill.jobs.video_folder import PRIVATE_FOLDER
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.reading.sequence import is_video, natural_order
from framefill.ui.videos import stamp_of

HEAD_BYTES = 4096
LAUNCH_SECONDS = 3


def listing(path: Path) -> dict[str, Any]:
    """What a folder holds, but for hidden files and the folders that programs keep, such as our own work folders."""
    folders, videos, images, manifest = [], [], 0, Manifest(path)
    for entry in sorted(path.iterdir(), key=lambda entry: natural_order(entry.name)):
        if entry.name.startswith("."):
            continue
        with suppress(OSError):  # such as a link to nowhere
            if entry.is_dir():
                folders += [] if PRIVATE_FOLDER.fullmatch(entry.name) else [_named(entry)]
            elif is_video(entry) or _is_animation(entry):
                facts = {
                    "bytes": entry.stat().st_size,
                    "version": stamp_of(entry),
                    "isResult": manifest.seems_ours(entry),
                }
                videos.append(_named(entry) | facts)
            else:
                images += entry.suffix.lower() in IMAGE_KINDS
    parent = None if path.parent == path else str(path.parent)
    return {"path": str(path), "parent": parent, "folders": folders, "videos": videos, "images": images}


def places() -> list[dict[str, Any]]:
    """Where people keep videos, and where other disks appear."""
    own = (platformdirs.user_videos_path(), platformdirs.user_desktop_path(), platformdirs.user_downloads_path())
    if os.name == "nt":
        disks = [Path(f"{letter}:\\") for letter in string.ascii_uppercase]
    else:
        disks = [disk for parent in ("/Volumes", "/media", "/run/media") for disk in Path(parent).glob("*")]
    others = [path for path in dict.fromkeys([*own, *disks]) if path != Path.home() and os.path.isdir(path)]  # noqa: PTH112
    return [{"name": "Home", "path": str(Path.home())}, *map(_named, others)]


def reveal(path: Path) -> None:
    """Show a file in the file manager, whose launcher may not return until the window is closed."""
    if not path.exists():
        raise FramefillError("the result is no longer there")
    statuses: list[int] = []
    launcher = Thread(target=lambda: statuses.append(click.launch(str(path), wait=True, locate=True)), daemon=True)
    launcher.start()
    launcher.join(LAUNCH_SECONDS)
    if any(statuses) and os.name != "nt":  # Explorer always gives 1.
        raise FramefillError("no file manager could be opened")


def _is_animation(file: Path) -> bool:
    """A PNG or a WebP says so in its header. Pillow would read all of each WebP in a folder of thousands."""
    if (suffix := file.suffix.lower()) not in (".png", ".webp") or not file.is_file():
        return suffix in (".gif", ".apng")
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if suffix == ".png":
        return b"acTL" in head.partition(b"IDAT")[0]
    return head[12:16] == b"VP8X" and int.from_bytes(head[20:21]) & 2 != 0


def _named(path: Path) -> dict[str, Any]:
    return {"name": path.name or str(path), "path": str(path)}
