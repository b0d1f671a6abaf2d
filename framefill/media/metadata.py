"""What images hold beside their pixels. Readers list all that they find, and writers what they carry.

The warnings are the difference, so a thing that no code knows of is named too.
"""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from framefill.media.messages import listed

MOST_NAMED = 16
SEPARATOR = "\t"


class Item(NamedTuple):
    """One thing that a file holds. The `group` is a plural, such as "EXR attributes"."""

    group: str
    name: str

    @property
    def kind(self) -> str:
        """As a kind of side data."""
        return SEPARATOR.join(self)


Metadata = dict[Item, Any]


def agreed(images: Iterable[Mapping[Item, Any]]) -> tuple[set[Item], Metadata]:
    """All that the images hold, and what has one value throughout. Nothing else is sure to be true of a new frame."""
    found: set[Item] = set()
    shared: Metadata = {}
    for image in images:
        for item, value in image.items():
            if item not in found:
                found.add(item)
                shared[item] = value
            elif item in shared and shared[item] != value:
                del shared[item]
    return found, shared


def in_group(metadata: Metadata, group: str) -> dict[str, Any]:
    return {item.name: value for item, value in metadata.items() if item.group == group}


def not_carried(kinds: Iterable[str]) -> list[str]:
    """A warning for each group of the items among these kinds of side data."""
    items = sorted(Item(*kind.split(SEPARATOR, 1)) for kind in kinds if SEPARATOR in kind)
    return [
        f"these {group} are not carried: {listed([_printable(item.name) for item in some], MOST_NAMED)}"
        for group, some in groupby(items, lambda item: item.group)
    ]


def _printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)
