"""Boxes from a file for each image: Pascal VOC and YOLO."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from analysis.datasets.text import read_text
from analysis.errors import InputError

type Size = tuple[int, int]

# Exporters round, so YOLO shares a little past 0 or 1 are clipped and not refused.
_YOLO_SLACK = 0.1


@dataclass(frozen=True)
class Box:
    """A box in pixels, the names that its class goes by, and ``where`` it was read."""

    corners: tuple[float, ...]
    labels: tuple[str, ...]
    where: str


def check_drawn_on(source: object, drawn_on: tuple[int, ...], size: Size) -> None:
    """Refuse boxes that were drawn on an image of another size. A size of 0 is unknown."""
    if all(drawn_on) and drawn_on != size:
        raise InputError(
            f"{source} was drawn on {show_size(drawn_on)} pixels, but its image is "
            f"{show_size(size)}. Use the image that was labelled, or scale the labels to this one."
        )


def show_size(size: tuple[int, ...]) -> str:
    """Write a ``(height, width)`` as people do, the width first."""
    return f"{size[1]}×{size[0]}"


def read_voc(path: Path, size: Size) -> list[Box]:
    """Read Pascal VOC XML, whose corners count from 1 and lie inside the box."""
    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
    except (ElementTree.ParseError, DefusedXmlException) as error:
        raise InputError(f"{path} is not valid XML ({error}). Export it again.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise InputError(f"{path} is no Pascal VOC file: it starts with <{root.tag}>.")
    stated = [root.findtext(f"size/{side}", "").strip() or "0" for side in ("height", "width")]
    check_drawn_on(path, tuple(round(read_number(n, f"{path}, <size>")) for n in stated), size)
    boxes = []
    for number, element in enumerate(root.findall("object"), 1):
        where = f"{path}, object {number}"
        x0, y0, x1, y1 = (
            read_number(element.findtext(f"bndbox/{corner}", ""), f"{where}, <{corner}>")
            for corner in ("xmin", "ymin", "xmax", "ymax")
        )
        boxes.append(Box((x0 - 1, y0 - 1, x1, y1), (element.findtext("name", "").strip(),), where))
    return boxes


def read_yolo(path: Path, size: Size) -> list[Box]:
    """Read rows of ``class x y width height``, or of ``class`` and a polygon, as shares."""
    boxes = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        where = f"{path}, line {number}"
        line = line.partition("#")[0].strip()
        fields = [
            field for field in re.split(r"[\s;]+" if " " in line else r"[\s;,]+", line) if field
        ]
        if not fields:
            continue
        shares = np.array([read_number(field.rstrip(","), where) for field in fields[1:]])
        if len(shares) != 4 and (len(shares) < 6 or len(shares) % 2):
            raise InputError(
                f"{where} has {len(fields)} values. A YOLO row has five: class x y width height."
            )
        if np.abs(shares - 0.5).max() > 0.5 + _YOLO_SLACK:
            raise InputError(
                f"{where} has values outside 0 to 1. "
                "YOLO gives shares of the image's size, so divide pixels by it."
            )
        points = shares.reshape(-1, 2)
        if len(points) == 2:
            low, high = points[0] - points[1] / 2, points[0] + points[1] / 2
        else:
            low, high = points.min(axis=0), points.max(axis=0)
        boxes.append(
            Box(
                (*low * size[::-1], *high * size[::-1]),
                (fields[0].rstrip(",").removesuffix(".0"),),
                where,
            )
        )
    return boxes


def read_number(text: str, where: str) -> float:
    """Read a finite number."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{where}: {text.strip()!r} is no number. Write it as 12 or 0.5.")
    return value
