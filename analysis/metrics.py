"""Detection and pixel metrics, and the two kinds of curve."""

import cv2
import numpy as np
import pandas as pd

from flimcore import Array
from flimcore.boxes import box_iou

IOU_PERCENTS = tuple(range(5, 100, 5))
AP_PERCENTS = tuple(range(50, 100, 5))
# For each IoU threshold, a detection's column holds the true box that it matched, or -1.
MATCH_COLUMNS = [f"match_{percent:02}" for percent in IOU_PERCENTS]

_THRESHOLDS = np.array(IOU_PERCENTS) / 100
_RECALL_LEVELS = np.linspace(0, 1, 101)
_PIXEL_BETA_SQUARED = 0.3


def match_boxes(boxes: Array, truth: Array) -> Array:
    """Return the true box that each box takes at each IoU threshold, or -1.

    Boxes choose in the order given, which is that of falling score. Each takes the free true
    box that it overlaps most, as COCO's evaluation does.
    """
    matches = np.full((len(boxes), len(_THRESHOLDS)), -1, np.int32)
    overlaps = box_iou(boxes, truth)
    taken = np.zeros((len(_THRESHOLDS), len(truth)), bool)
    for box in np.flatnonzero(overlaps.max(axis=1, initial=0) >= _THRESHOLDS[0]):
        free = np.where(taken, -1, overlaps[box])
        best = len(truth) - 1 - free[:, ::-1].argmax(axis=1)  # COCO gives a tie to the last.
        hit = free.max(axis=1) >= _THRESHOLDS
        matches[box, hit] = best[hit]
        taken[hit, best[hit]] = True
    return matches


def take_nearest(gaps: Array) -> Array:
    """Tell which detections are hits, as each in turn takes the nearest object that is still free.

    ``gaps`` has a row for each detection, and is infinite where an object is out of its reach.
    """
    hits, free = np.zeros(len(gaps), bool), np.array(gaps, float)
    for place, row in enumerate(free):
        if np.isfinite(row).any():
            hits[place], free[:, row.argmin()] = True, np.inf
    return hits


def f2_score(hits: Array | int, detections: Array | int, objects: Array | int) -> Array:
    """Return 5 TP / (5 TP + 4 FN + FP), which is 0 with neither objects nor detections."""
    total = 4 * np.asarray(objects) + detections
    return 5 * np.asarray(hits) / np.where(total > 0, total, 1)


def confidence_curve(detections: pd.DataFrame, objects: int, percent: int = 50) -> pd.DataFrame:
    """Return precision and recall as the confidence threshold falls past each detection."""
    scores = detections["score"].to_numpy()
    order = np.argsort(-scores, kind="stable")
    hits = np.cumsum(detections[f"match_{percent:02}"].to_numpy()[order] >= 0)
    return _rates(hits, np.arange(1, len(hits) + 1), objects).assign(confidence=scores[order])


def ranking_curve(truth: Array) -> pd.DataFrame:
    """Return precision and recall past each of some images, which are true or not, best first."""
    return _rates(truth.cumsum(), np.arange(1, len(truth) + 1), max(truth.sum(), 1))


def iou_curve(detections: pd.DataFrame, objects: int) -> pd.DataFrame:
    """Return precision, recall and F2 against the IoU threshold: the paper's kind of curve."""
    hits = (detections[MATCH_COLUMNS].to_numpy() >= 0).sum(axis=0)
    return _rates(hits, len(detections), objects).assign(iou=_THRESHOLDS)


def _rates(hits: Array, detections: Array | int, objects: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "precision": hits / np.maximum(detections, 1),
            "recall": hits / objects,
            "f2": f2_score(hits, detections, objects),
        }
    )


def average_precision(precision: Array, recall: Array) -> Array:
    """Return COCO's AP of curves along the last axis.

    It is the best precision at or past each of 101 recall levels, averaged.
    """
    best = np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]
    # Weighted recall may stop a rounding error short of 1.
    levels = np.searchsorted(_RECALL_LEVELS, recall + (recall > 1 - 1e-12), side="right")
    return (best * np.diff(levels, prepend=0)).sum(axis=-1) / len(_RECALL_LEVELS)


def interpolated_curve(detections: pd.DataFrame, objects: int) -> pd.DataFrame:
    """Return the best precision at or past each of 101 recall levels. Its mean is AP at 0.5."""
    curve = confidence_curve(detections, objects)
    best = np.maximum.accumulate(np.append(curve["precision"], 0)[::-1])[::-1]
    reached = np.searchsorted(curve["recall"], _RECALL_LEVELS)
    return pd.DataFrame({"recall": _RECALL_LEVELS, "precision": best[reached]})


def detection_metrics(detections: pd.DataFrame, objects: int) -> dict[str, float]:
    """Return precision, recall, F2 and AP at IoU 0.5 and 0.75, and µAP, over pooled images."""
    rates = iou_curve(detections, objects).set_axis(IOU_PERCENTS)
    for percent in AP_PERCENTS:
        curve = confidence_curve(detections, objects, percent)[["precision", "recall"]]
        rates.loc[percent, "ap"] = float(average_precision(*curve.to_numpy().T))
    return {
        f"{name}_{percent}": float(rates[name][percent])
        for name in ("f2", "ap", "precision", "recall")
        for percent in (50, 75)
    } | {"mean_ap": float(rates["ap"].mean())}


def pixel_metrics(found: Array, saliency: Array, truth: Array) -> tuple[float, float, float]:
    """Return Dice and Fβ (β² = 0.3) of a mask, and the mean error of a uint8 saliency map.

    Dice and Fβ are NaN for an image with no object.
    """
    true, predicted = np.count_nonzero(truth), np.count_nonzero(found)
    shared = np.count_nonzero(found & truth)
    total, on_object = (cv2.norm(saliency, cv2.NORM_L1, own) for own in (None, truth.view("u1")))
    error = (total - 2 * on_object + 255 * true) / (255 * truth.size)
    if not true:
        return np.nan, np.nan, error
    beta = _PIXEL_BETA_SQUARED
    return 2 * shared / (true + predicted), (1 + beta) * shared / (beta * true + predicted), error
