import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn.metrics import f1_score, fbeta_score

from analysis.metrics import (
    MATCH_COLUMNS,
    confidence_curve,
    detection_metrics,
    iou_curve,
    match_boxes,
    pixel_metrics,
)


def table(images):
    """Return the detections of (boxes, scores, truth) triples."""
    parts = []
    for boxes, scores, truth in images:
        order = np.argsort(-scores, kind="stable")
        matches = pd.DataFrame(match_boxes(boxes[order], truth), columns=MATCH_COLUMNS)
        parts.append(matches.assign(score=scores[order]))
    return pd.concat(parts)


def coco_precisions(images):
    """Return pycocotools' precision at each IoU threshold and recall level."""

    def record(image, box, **more):
        size = box[2:] - box[:2]
        bbox = [*box[:2], *size]
        return {"image_id": image, "category_id": 1, "bbox": bbox, "area": size.prod(), **more}

    true = [record(i, box, iscrowd=0) for i, (_, _, truth) in enumerate(images) for box in truth]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": i} for i in range(len(images))],
        "categories": [{"id": 1}],
        "annotations": [each | {"id": i} for i, each in enumerate(true, 1)],
    }
    coco.createIndex()
    found = [
        record(i, box, score=score)
        for i, (boxes, scores, _) in enumerate(images)
        for box, score in zip(boxes, scores, strict=True)
    ]
    evaluation = COCOeval(coco, coco.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation.eval["precision"][:, :, 0, 0, -1]


@given(st.integers(0, 9999))
def test_ap_equals_pycocotools_on_random_boxes(seed):
    rng = np.random.default_rng(seed)

    def random_boxes(count):
        corners = rng.integers(0, 25, (count, 2))
        return np.hstack([corners, corners + rng.integers(8, 30, (count, 2))]).astype(float)

    images = []
    for count in [2, *rng.integers(0, 6, 5)]:
        truth = random_boxes(count)
        near = np.repeat(truth, 2, axis=0) + rng.integers(-3, 4, (2 * count, 4))
        boxes = np.vstack([near[rng.random(len(near)) < 0.7], random_boxes(rng.integers(1, 4))])
        images.append((boxes, rng.random(len(boxes)).round(1), truth))  # Rounded, to make ties.
    ours = detection_metrics(table(images), sum(len(truth) for *_, truth in images))
    theirs = coco_precisions(images)
    expected = [theirs[0].mean(), theirs[5].mean(), theirs.mean()]
    assert [ours["ap_50"], ours["ap_75"], ours["mean_ap"]] == pytest.approx(expected)


BY_HAND = [
    # One exact hit, a repeat of it, and a hit at IoU 0.6; then a miss; then an empty image.
    (
        np.array([[0, 0, 10, 10], [0, 0, 10, 10], [20, 0, 26, 10]]),
        np.array([0.9, 0.8, 0.5]),
        np.array([[0, 0, 10, 10], [20, 0, 30, 10]]),
    ),
    (np.empty((0, 4)), np.empty(0), np.array([[0, 0, 5, 5]])),
    (np.array([[0, 0, 5, 5]]), np.array([0.1]), np.empty((0, 4))),
]


def test_counts_are_pooled_over_images_with_empty_ones():
    metrics = detection_metrics(table(BY_HAND), 3)
    assert metrics["precision_50"] == 2 / 4
    assert metrics["recall_50"] == 2 / 3
    assert metrics["f2_50"] == 10 / (10 + 4 * 1 + 2)
    assert metrics["f2_75"] == 5 / (5 + 4 * 2 + 3)


def test_the_confidence_curve_takes_boxes_from_most_to_least_sure():
    curve = confidence_curve(table(BY_HAND), 3)
    assert curve["confidence"].tolist() == [0.9, 0.8, 0.5, 0.1]
    assert curve["precision"].tolist() == [1, 1 / 2, 2 / 3, 2 / 4]


def test_the_iou_curve_drops_just_past_each_boxs_overlap():
    recall = iou_curve(table(BY_HAND), 3).set_index("iou")["recall"]
    assert recall[[0.05, 0.6, 0.65, 0.95]].tolist() == [2 / 3, 2 / 3, 1 / 3, 1 / 3]


def test_no_detections_score_zero():
    assert set(detection_metrics(table(BY_HAND[1:2]), 1).values()) == {0}


@given(st.integers(0, 999))
def test_pixel_metrics_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    saliency = rng.integers(0, 256, (12, 9), np.uint8)
    found, truth = saliency > 150, rng.random((12, 9)) < 0.3
    pair = (truth.ravel(), found.ravel())
    expected = (
        f1_score(*pair),
        fbeta_score(*pair, beta=0.3**0.5),
        abs(saliency / 255 - truth).mean(),
    )
    assert pixel_metrics(found, saliency, truth) == pytest.approx(expected)
