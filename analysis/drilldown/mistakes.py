"""Ordering a result's outcomes for review, and finding where two results disagree."""

import numpy as np
import pandas as pd

from analysis.drilldown.result import FALSE_ALARM, HIT, MISS
from analysis.scoring import BOX_COLUMNS
from flimcore.boxes import box_iou


def worst_first(outcomes: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Return the outcomes of a kind: the surest false alarms first, or else the least overlap."""
    own = outcomes[outcomes["kind"] == kind]
    if kind == FALSE_ALARM:
        return own.sort_values("score", ascending=False, kind="stable")
    return own.sort_values("iou", kind="stable")


def only_in(outcomes: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Return the hits on objects that the others miss, then the false alarms that they lack.

    A false alarm is shared when one of the others' overlaps it by an IoU of 0.5.
    """
    missed = others.loc[others["kind"] == MISS, ["image", "object"]]
    hits = worst_first(outcomes, HIT).merge(missed).iloc[::-1]
    alarms, theirs = (worst_first(each, FALSE_ALARM) for each in (outcomes, others))
    boxes, their_boxes = (each[BOX_COLUMNS].to_numpy(float) for each in (alarms, theirs))
    their_rows = theirs.groupby("image").indices
    alone = np.ones(len(alarms), bool)
    for image, rows in alarms.groupby("image").indices.items():
        if image in their_rows:
            alone[rows] = box_iou(boxes[rows], their_boxes[their_rows[image]]).max(axis=1) < 0.5
    return pd.concat([hits, alarms[alone]], ignore_index=True)
