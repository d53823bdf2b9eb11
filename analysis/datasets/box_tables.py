"""Boxes from one file for many images: COCO JSON and CSV."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from analysis.datasets.box_files import Box, read_number
from analysis.datasets.text import read_text
from analysis.errors import InputError
from analysis.files import Stamp, stamp

_IMAGE_COLUMNS = ("image", "filename", "file", "imagename", "imagepath", "path", "imageid", "name")
_CLASS_COLUMNS = ("class", "label", "category", "classname", "categoryid", "classid")
_SCORE_COLUMNS = {"score", "scores", "confidence", "conf", "probability", "prob"}
# Four columns, and whether the last two are a width and a height.
_BOX_COLUMNS = {
    ("xmin", "ymin", "xmax", "ymax"): False,
    ("x0", "y0", "x1", "y1"): False,
    ("x1", "y1", "x2", "y2"): False,
    ("left", "top", "right", "bottom"): False,
    ("bboxx", "bboxy", "bboxwidth", "bboxheight"): True,
    ("x", "y", "w", "h"): True,
    ("x", "y", "width", "height"): True,
    ("left", "top", "width", "height"): True,
}
_LINES_BEFORE_A_HEADER = 10


@dataclass(frozen=True)
class Labelled:
    """What a table says of one image. A size of 0 is unknown."""

    size: tuple[int, int] = (0, 0)
    boxes: list[Box] = field(default_factory=list)


def read_box_table(path: Path) -> dict[str, Labelled]:
    """Return a table's images by the names that it gives them.

    A file of another kind has none, and neither has one of detections, whose boxes have scores.
    """
    return _read(stamp(path))


@lru_cache(8)
def _read(file: Stamp) -> dict[str, Labelled]:
    read = _read_coco if file.path.suffix.lower() == ".json" else _read_csv
    return read(file.path, read_text(file.path))


def _read_coco(path: Path, text: str) -> dict[str, Labelled]:
    if not all(f'"{key}"' in text.lower() for key in ("images", "file_name")):
        return {}
    try:
        record = json.loads(text, object_hook=lambda keys: {k.lower(): v for k, v in keys.items()})
        if "annotations" not in record or any("score" in each for each in record["annotations"]):
            return {}
        return _coco_images(path, record)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON ({error}). Export it again.") from None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is no COCO file of boxes: {cause}. Export it again.") from None


def _coco_images(path: Path, record: dict[str, Any]) -> dict[str, Labelled]:
    names = {_text(each["id"]): _text(each["name"]) for each in record.get("categories", [])}
    by_id = {
        _text(each["id"]): Labelled((int(each.get("height") or 0), int(each.get("width") or 0)))
        for each in record["images"]
    }
    images = {_text(each["file_name"]): by_id[_text(each["id"])] for each in record["images"]}
    if not len(images) == len(by_id) == len(record["images"]):
        raise InputError(f"{path} lists an image's id or file_name twice. Keep one of them.")
    for number, each in enumerate(record["annotations"], 1):
        where, kind = f"{path}, annotation {number}", _text(each.get("category_id", ""))
        if _text(each["image_id"]) not in by_id:
            raise InputError(
                f"{where} is of image {each['image_id']!r}, which the file does not list."
            )
        x, y, width, height = (read_number(str(value), where) for value in each["bbox"])
        if not each.get("iscrowd"):
            box = Box((x, y, x + width, y + height), (names.get(kind, kind), kind), where)
            by_id[_text(each["image_id"])].boxes.append(box)
    return images


def _text(value: object) -> str:
    """Write an id or a name plainly: tools give the id 3 as 3, 3.0 or "3"."""
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value).strip()


def _read_csv(path: Path, text: str) -> dict[str, Labelled]:
    images: dict[str, Labelled] = {}
    for where, row, (columns, is_size) in _csv_rows(path, text.split("\n")):
        name = next(row[column] for column in _IMAGE_COLUMNS if column in row)
        if not name:
            raise InputError(f"{where} names no image. Give each row its image.")
        boxes = images.setdefault(re.sub(r"^'(?=[=+\-@])", "", name), Labelled()).boxes
        if any(row[column] for column in columns):  # A row with no box marks an empty image.
            x0, y0, x1, y1 = (read_number(row[column], f"{where}, {column}") for column in columns)
            label = next((row[column] for column in _CLASS_COLUMNS if column in row), "")
            boxes.append(Box((x0, y0, x1 + x0 * is_size, y1 + y0 * is_size), (label,), where))
    corners = [side for each in images.values() for box in each.boxes for side in box.corners]
    if corners and max(corners) <= 2:
        raise InputError(f"{path} gives boxes as shares of the image. Give them in pixels.")
    return images


def _csv_rows(
    path: Path, lines: list[str]
) -> Iterator[tuple[str, dict[str, str], tuple[tuple[str, ...], bool]]]:
    """Yield the rows below a header that names an image and a box, if there is such a header."""
    for start, line in enumerate(lines[:_LINES_BEFORE_A_HEADER]):
        delimiter = max(",;\t", key=line.count)
        header = [re.sub(r"[\W_]", "", cell.lower()) for cell in line.split(delimiter)]
        layout = next((pair for pair in _BOX_COLUMNS.items() if set(pair[0]) <= set(header)), None)
        if not layout or not set(header) & set(_IMAGE_COLUMNS) or _SCORE_COLUMNS & set(header):
            continue
        reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            where = f"{path}, line {start + 1 + reader.line_num}"
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{where} has more cells than the header. Put quotes around any {delimiter!r}."
                )
            if any(map(str.strip, cells)) and cells != line.split(delimiter):
                row = dict.fromkeys(header, "") | dict(
                    zip(header, map(str.strip, cells), strict=False)
                )
                if (
                    delimiter == ";"
                ):  # Where semicolons part the cells, a comma is the decimal mark.
                    row |= {column: row[column].replace(",", ".") for column in layout[0]}
                yield where, row, layout
        return
