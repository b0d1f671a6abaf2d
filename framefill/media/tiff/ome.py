"""The XML description of an OME-TIFF. It is edited and not made anew, so that all which stays true is kept."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

GROUP = "OME properties"
STORAGE = {"ID", "UUID", "Creator", "schemaLocation", "DimensionOrder", "Type", "BigEndian", "Interleaved"}
STORAGE |= {"SamplesPerPixel", "SizeX", "SizeY", "SizeZ", "SizeC", "SizeT"}
STEPS = {"T": "TimeIncrement", "Z": "PhysicalSizeZ"}


def properties(xml: str) -> dict[str, list[str]]:
    """The values of each attribute and text, by names such as "Pixels.PhysicalSizeX"."""
    found: dict[str, list[str]] = {}
    for name, element, attribute in _entries(ElementTree.fromstring(xml)):
        found.setdefault(name, []).append(element.get(attribute, "") if attribute else element.text or "")
    return found


def restated(xml: str, shared: dict[str, Any], axis: str, step: Fraction | None) -> str:
    """The description of the first image, with `step` times the spacing along `axis`, and only what is `shared`."""
    root = ElementTree.fromstring(xml)
    root.attrib.pop("UUID", None)  # It identifies the source's file.
    image, *others = root.findall("{*}Image")
    tied = [roi for roi in root.findall("{*}ROI") if roi.find(f".//*[@The{axis}]") is not None]
    stale = {*others, *tied, *image.findall(".//{*}TiffData"), *image.findall(".//{*}Plane")}
    for name, element, attribute in list(_entries(root)):
        if name not in shared and attribute:
            del element.attrib[attribute]
        elif name not in shared:
            stale.add(element)
    gone = {element.get("ID") for element in stale} - {None}
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child not in stale and child.get("ID") not in gone]
    pixels = _pixels(root)
    if (spacing := pixels.attrib.pop(STEPS[axis], None)) and step:
        pixels.set(STEPS[axis], repr(float(spacing) * float(step)))
    return ElementTree.tostring(root, "unicode")


def description(xml: str, axes: str, shape: tuple[int, ...], kind: np.dtype) -> str:
    """`xml` for a file that holds such an array, page after page."""
    root, sizes = ElementTree.fromstring(xml), dict(zip(axes, shape, strict=True))
    pixels, order = _pixels(root), dict.fromkeys(axis for axis in axes[::-1] + "CZT" if axis in "CZT")
    planes = {axis: sizes.get(axis, 1) for axis in order}
    pixels.attrib |= {f"Size{axis}": str(planes[axis]) for axis in "TZ"}
    pixels.attrib |= {"DimensionOrder": "XY" + "".join(order), "BigEndian": "false"}
    pixels.set("Type", {"float32": "float", "float64": "double"}.get(kind.name, kind.name))
    namespace = root.tag[: root.tag.find("}") + 1]
    pixels.append(Element(f"{namespace}TiffData", IFD="0", PlaneCount=str(np.prod([*planes.values()]))))
    for element in root.iter():  # Some readers know no prefixes.
        element.tag = element.tag.removeprefix(namespace)
    root.attrib |= {"xmlns": namespace.strip("{}")} if namespace else {}
    return '<?xml version="1.0" encoding="UTF-8"?>' + ElementTree.tostring(root, "unicode")


def _pixels(root: Element) -> Element:
    return root.findall("{*}Image/{*}Pixels")[0]


def _entries(root: Element) -> Iterator[tuple[str, Element, str]]:
    for element in root.iter():
        if (tag := _local(element.tag)) not in ("TiffData", "UUID"):
            for name in element.attrib:
                if _local(name) not in STORAGE:
                    yield f"{tag}.{_local(name)}", element, name
            if (element.text or "").strip():
                yield tag, element, ""


def _local(name: str) -> str:
    return name.rpartition("}")[2]
