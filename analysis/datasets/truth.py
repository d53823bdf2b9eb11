"""Reading an image's true objects from a mask, a Pascal VOC file or a YOLO file."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from analysis.datasets.images import IMAGE_SUFFIXES, read_mask
from analysis.datasets.text import read_text
from analysis.errors import InputError
from analysis.settings import DataSettings
from flimcore import OBJECT, UNKNOWN, Array
from flimcore.boxes import components

Size: TypeAlias = tuple[int, int]

# Exporters round, so YOLO shares a little past 0 or 1 are clipped and not refused.
_YOLO_SLACK = 0.1


@dataclass(frozen=True, eq=False)
class Truth:
    """An image's true boxes and, from a mask, its class map. Specks are of unknown class."""

    boxes: Array
    classes: Array | None = None
    specks: int = 0


def _from_mask(path: Path, size: Size, settings: DataSettings) -> Truth:
    mask = read_mask(path)
    if mask.shape != size:
        raise InputError(
            f"{path} is {_show(mask.shape)} pixels, but its image is {_show(size)}. "
            "Save the mask at its image's size."
        )
    labels, boxes, pixels = components(mask)
    speck = pixels < min(settings.speck_pixels, settings.speck_share * pixels.max(initial=0))
    classes = np.append(0, np.where(speck, UNKNOWN, OBJECT)).astype(np.int8)[labels]
    return Truth(boxes[~speck].astype(float), classes, int(speck.sum()))


def _from_voc(path: Path, size: Size, _: DataSettings) -> Truth:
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
    drawn_on = tuple(round(_number(side, f"{path}, <size>")) for side in stated)
    if all(drawn_on) and drawn_on != size:
        raise InputError(
            f"{path} was drawn on {_show(drawn_on)} pixels, but its image is {_show(size)}. "
            "Use the image that was labelled, or scale the boxes and <size> to this one."
        )
    boxes = []
    for number, element in enumerate(root.findall("object"), 1):
        where = f"{path}, object {number}"
        x0, y0, x1, y1 = (
            _number(element.findtext(f"bndbox/{corner}", ""), f"{where}, <{corner}>")
            for corner in ("xmin", "ymin", "xmax", "ymax")
        )
        boxes.append(_clip((x0 - 1, y0 - 1, x1, y1), size, where))
    return Truth(np.array(boxes).reshape(-1, 4))


def _from_yolo(path: Path, size: Size, _: DataSettings) -> Truth:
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
        shares = np.array([_number(field.rstrip(","), where) for field in fields[1:]])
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
        boxes.append(_clip((*low * size[::-1], *high * size[::-1]), size, where))
    return Truth(np.array(boxes).reshape(-1, 4))


def _number(text: str, where: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{where}: {text.strip()!r} is no number. Write it as 12 or 0.5.")
    return value


def _clip(box: tuple[float, ...], size: Size, where: str) -> Array:
    clipped = np.clip(box, 0, size[::-1] * 2).round(3)
    if (clipped[2:] <= clipped[:2]).any():
        raise InputError(f"{where}: the box has no area inside the image. Mend or remove it.")
    return clipped


def _show(size: tuple[int, ...]) -> str:
    return f"{size[1]}×{size[0]}"


@dataclass(frozen=True)
class TruthFormat:
    """A kind of truth file: its endings, and its reader."""

    suffixes: frozenset[str]
    read: Callable[[Path, Size, DataSettings], Truth]


# Where an image has truth in several formats, the first of these counts.
TRUTH_FORMATS = {
    "masks": TruthFormat(IMAGE_SUFFIXES, _from_mask),
    "Pascal VOC boxes": TruthFormat(frozenset({".xml"}), _from_voc),
    "YOLO boxes": TruthFormat(frozenset({".txt"}), _from_yolo),
}
