"""The computer's folders, as the page browses them."""

import os
import string
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from framefill.media.codecs import IMAGE_KINDS
from framefill.media.reading.sequence import is_video, natural_order

ANIMATIONS = (".gif", ".apng")  # A PNG or a WebP is more likely a still.


def listing(path: Path) -> dict[str, Any]:
    """What a folder holds, but for its hidden files."""
    folders, videos, images = [], [], 0
    for entry in sorted(path.iterdir(), key=lambda entry: natural_order(entry.name)):
        if entry.name.startswith("."):
            continue
        with suppress(OSError):  # such as a link to nowhere
            if entry.is_dir():
                folders.append(_named(entry))
            elif is_video(entry) or entry.suffix.lower() in ANIMATIONS:
                videos.append(_named(entry) | {"bytes": entry.stat().st_size})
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


def _named(path: Path) -> dict[str, Any]:
    return {"name": path.name or str(path), "path": str(path)}
