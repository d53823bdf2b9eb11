"""Scoring saliency methods on images, and pooling the scores into a row for each result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.datasets.dataset import Dataset, Example
from analysis.datasets.split import Split
from analysis.metrics import (
    MATCH_COLUMNS,
    detection_metrics,
    f2_score,
    match_boxes,
    pixel_metrics,
)
from analysis.settings import StudySettings
from flimcore import OBJECT, Array
from flimcore.boxes import Cut, Detections, box_areas, detect
from flimcore.layers import Saliency, SaliencyMethod, in_planes
from flimcore.preprocessing import Intensity

KEY = ["method", "dataset", "seed", "variant", "layer", "decoder"]
BOX_COLUMNS = ["x0", "y0", "x1", "y1"]


def where(table: pd.DataFrame, **key: object) -> pd.DataFrame:
    """Return the rows whose columns have these values."""
    return table[np.all([table[name] == value for name, value in key.items()], axis=0)]


@dataclass(frozen=True, eq=False)
class Contender:
    """A saliency method, with how its input is scaled and its output cut.

    ``stem`` is the first work on an image, which contenders share; ``encode`` takes what it gives.
    ``own_scores`` gives further columns for an image's row.
    """

    method: SaliencyMethod
    intensity: Intensity
    cut: Cut
    stem: Callable[[Array], Any] = in_planes
    own_scores: Callable[[Saliency, Example], dict[str, Any]] = lambda *_: {}


def score_images(
    dataset: Dataset,
    names: Sequence[str],
    contenders: Mapping[str, Contender],
    settings: StudySettings,
) -> pd.DataFrame:
    """Return a row for each image, variant, layer and decoder, its detections held as lists.

    All variants share one reading of an image, and all decoders one encoding.
    """
    rows, stems = [], {(own.stem, own.intensity) for own in contenders.values()}
    for name in names:
        example = dataset.load(name)
        inputs = {(stem, each): stem(example.prepared(each)) for stem, each in stems}
        for variant, own in contenders.items():
            layers = own.method.encode(inputs[own.stem, own.intensity])
            for number, decoder in product(settings.scored_layers, settings.decoders):
                saliency = own.method.decode(layers[:number], decoder)
                found = detect(saliency, example.pixels.shape, own.cut)
                key = {"variant": variant, "layer": number, "decoder": decoder, "image": name}
                rows.append(
                    key | score_detections(found, example) | own.own_scores(saliency, example)
                )
    return pd.DataFrame(rows)


def score_detections(found: Detections, example: Example) -> dict[str, Any]:
    """Return an image's counts and pixel metrics, with its boxes, scores and matches as lists."""
    truth = example.truth
    matches = match_boxes(found.boxes, truth.boxes)
    dice = f_beta = mae = np.nan
    if truth.classes is not None:
        dice, f_beta, mae = pixel_metrics(found.mask, found.saliency, truth.classes == OBJECT)
    return {
        "objects": len(truth.boxes),
        "detections": len(found.boxes),
        "hits_50": int((matches[:, MATCH_COLUMNS.index("match_50")] >= 0).sum()),
        "dice": dice,
        "f_beta": f_beta,
        "mae": mae,
        "boxes": found.boxes.ravel(),
        "scores": found.scores,
        "matches": matches.ravel(),
    }


def unpack(scored: pa.Table, **key: object) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Part the rows of `score_images` into a row for each image and one for each detection.

    ``key`` gives the columns of the `KEY` that the rows lack.
    """

    def joined(column: str, width: int) -> Array:
        return pc.list_flatten(scored[column]).to_numpy().reshape(-1, width)

    images = scored.drop_columns(["boxes", "scores", "matches"]).to_pandas().assign(**key)
    images = images[[*KEY, *images.columns.drop(KEY)]]
    images["f2_50"] = f2_score(*images[["hits_50", "detections", "objects"]].to_numpy().T)
    detections = images.loc[images.index.repeat(images["detections"]), [*KEY, "image"]]
    detections = detections.reset_index(drop=True)
    detections[BOX_COLUMNS] = joined("boxes", 4)
    detections[["score"]] = joined("scores", 1)
    detections[MATCH_COLUMNS] = joined("matches", len(MATCH_COLUMNS))
    return images, detections


def pool(images: pd.DataFrame, detections: pd.DataFrame) -> pd.DataFrame:
    """Return a row of metrics for each result, with counts pooled over its images."""
    found = detections.groupby(KEY, sort=False).indices
    rows = []
    for key, own in images.groupby(KEY, sort=False):
        objects, empty = int(own["objects"].sum()), own[own["objects"] == 0]
        rows.append(
            dict(zip(KEY, key, strict=True))
            | detection_metrics(detections.iloc[found.get(key, [])], objects)
            | {name: own[name].mean() for name in ("dice", "f_beta", "mae")}
            | {
                "images": len(own),
                "objects": objects,
                "detections": own["detections"].sum(),
                "empty_images": len(empty),
                "false_alarms_on_empty": empty["detections"].sum(),
            }
        )
    return pd.DataFrame(rows)


def f2_ceiling(dataset: Dataset, split: Split, floor: float) -> float:
    """Return the best F2 at IoU 0.5 that a box floor allows on the scored images.

    A box at the floor can still match a true box of half its area.
    """
    entries = [dataset.entries[name] for name in split.scored]
    shares = np.concatenate([box_areas(e.box_array) / (e.height * e.width) for e in entries])
    reachable = int((shares >= floor / 2).sum())
    return float(f2_score(reachable, reachable, len(shares)))
