"""Running a model on a folder of images, and writing what it finds."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets.images import read_pixels
from analysis.datasets.intensity import rule_for
from analysis.datasets.layout import find_images
from analysis.datasets.names import read_list, without_suffix
from analysis.datasets.video import Video, is_video
from analysis.drilldown.pictures import png_bytes
from analysis.errors import InputError, explain, first_of
from analysis.files import csv_text, digest
from analysis.models.detector import Detector
from analysis.outputs import OutputFolder, claim
from analysis.scoring import BOX_COLUMNS
from analysis.tasks import Workers
from flimcore import Array
from flimcore.boxes import Detections

DETECTIONS, IMAGES, COCO = "detections.csv", "images.csv", "detections.json"
# By folder: from a model, an image's detections and a way to get its picture, to one to save.
PICTURES: dict[str, Callable[[Detector, Detections, Callable[[], Array]], Array]] = {
    "saliency": lambda _, found, __: found.saliency,
    "masks": lambda _, found, __: found.mask * np.uint8(255),
    "overlays": lambda model, found, picture: model.overlay(picture(), found),
}
EXTRAS = ("coco", *PICTURES)


@dataclass(frozen=True, eq=False)
class Findings:
    """A row for each box and for each image; the masks passed over; and older files still there."""

    out: Path
    detections: pd.DataFrame
    images: pd.DataFrame
    passed_over: list[str]
    earlier_files: list[str]

    def raise_problems(self) -> None:
        """Raise an error if some image could not be used."""
        if problems := self.images["problem"].dropna().tolist():
            error = first_of(problems, f"{self.out / IMAGES} lists them.")
            others = f" The other images' results are in {self.out}."
            raise InputError(f"{error}" + others * (len(problems) < len(self.images)))


def detect_folder(
    model: Detector,
    images: Path,
    out: Path,
    workers: Workers,
    *,
    extras: Collection[str] = (),
    only: Path | None = None,
    force: bool = False,
    fence: Sequence[Path] | None = None,
) -> Findings:
    """Detect in an image, a video or a folder, or in what the file ``only`` lists of it.

    ``extras`` may name any of the `EXTRAS`. An image that cannot be used stops no
    other: see `Findings.raise_problems`.
    """
    if strangers := sorted(set(extras) - set(EXTRAS)):
        raise InputError(f"extras must be among {', '.join(EXTRAS)}, not {strangers[0]!r}.")
    video = Video(images) if is_video(images) else None
    root, names, passed_over = (
        (images.parent, video.names, []) if video else find_images(images, fence)
    )
    names = read_list(only, names, "image") if only else names
    stems = Counter(without_suffix(name).casefold() for name in names)
    # Images that differ only in their endings keep them.
    plain = {n: without_suffix(n) for n in names if stems[without_suffix(n).casefold()] == 1}
    kinds = [kind for kind in PICTURES if kind in extras]
    files = {n: {kind: f"{kind}/{plain.get(n, n)}.png" for kind in kinds} for n in names}
    source = digest(model.to_bytes(), str(images.resolve()), names if only else [])
    other = "the detections of another model, or of other images"
    with claim(out, source, other, force=force) as folder:
        pictures = [file for own in files.values() for file in own.values()]
        folder.check([DETECTIONS, IMAGES, *[COCO] * ("coco" in extras), *pictures])
        read = video.reader(names) if video else lambda name: read_pixels(root / name)
        results = workers.map(
            "Detecting", lambda name: _detect(model, read, root, name, folder, files[name]), names
        )
        columns = ["image", "width", "height", "detections", "problem"]
        columns += ["points"] * any("points" in row for row, _ in results)
        table = pd.DataFrame([row for row, _ in results], columns=columns).convert_dtypes()
        boxes = [box for _, own in results for box in own]
        detections = pd.DataFrame(boxes, columns=["image", *BOX_COLUMNS, "score"])
        folder.write(IMAGES, csv_text(table).encode())
        folder.write(DETECTIONS, csv_text(detections).encode())
        if "coco" in extras:
            folder.write(COCO, _coco(table, detections).encode())
    return Findings(out, detections, table, passed_over, folder.earlier_files)


def _detect(
    model: Detector,
    read: Callable[[str], Array],
    root: Path,
    name: str,
    folder: OutputFolder,
    files: dict[str, str],
) -> tuple[dict[str, Any], list[tuple[Any, ...]]]:
    """Return an image's row and its boxes' rows, and write its pictures."""
    try:
        pixels = read(name)
        rule = rule_for(pixels, model.preprocessing, root / name)
    except (InputError, OSError) as error:
        return {"image": name, "problem": explain(error)}, []
    found = model.find(rule(pixels))
    for kind, file in files.items():
        folder.write(file, png_bytes(PICTURES[kind](model, found, lambda: rule.picture(pixels))))
    height, width, _ = pixels.shape
    row = {"image": name, "width": width, "height": height, "detections": len(found.boxes)}
    if found.points is not None:
        row["points"] = "; ".join(f"{x:.0f} {y:.0f}" for x, y in found.points)
    scores = found.scores.round(6).tolist()
    return row, [
        (name, *box, score) for box, score in zip(found.boxes.tolist(), scores, strict=True)
    ]


def _coco(images: pd.DataFrame, detections: pd.DataFrame) -> str:
    """Return a COCO file. Ids start at 1, since pycocotools takes an id of 0 for no match."""
    listed = images[images["problem"].isna()].to_dict("records")
    ids = {row["image"]: number for number, row in enumerate(listed, 1)}
    annotations = [
        {
            "id": number,
            "image_id": ids[name],
            "category_id": 1,
            "bbox": [x0, y0, x1 - x0, y1 - y0],
            "area": (x1 - x0) * (y1 - y0),
            "iscrowd": 0,
            "score": score,
        }
        for number, (name, x0, y0, x1, y1, score) in enumerate(
            detections.itertuples(index=False), 1
        )
    ]
    record = {
        "info": {"description": "Detections by flimboard"},
        "images": [
            {
                "id": ids[r["image"]],
                "file_name": r["image"],
                "width": r["width"],
                "height": r["height"],
            }
            for r in listed
        ],
        "annotations": annotations,
        "categories": [{"id": 1, "name": "object"}],
    }
    return json.dumps(record)
