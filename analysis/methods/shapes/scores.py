"""Dice and Hausdorff distance, and their means and paired differences over a run's cases."""

import math
from typing import TYPE_CHECKING

import cv2
import numpy as np
import pandas as pd
from scipy.special import stdtrit

from analysis.methods.shapes.segmenter import JOINT
from analysis.scoring import where
from analysis.words import count
from flimcore import Array

if TYPE_CHECKING:
    from analysis.methods.shapes.run import ShapesRun

# Each score's heading, and the decimals that it is written with.
SCORES = {"dice": ("Dice", 3), "hausdorff": ("Hausdorff", 1)}
HEADINGS = ["Method", *(text for name, _ in SCORES.values() for text in (name, "Joint's gain"))]
LEGEND = (
    "Hausdorff distances are in pixels of the 70×70 picture. A gain is by how much the joint prior "
    "does better on the same cases, with its 95% t interval."
)

_LEAST_UNITS = 5


def dice(found: Array, truth: Array) -> float:
    """Return the overlap of two masks, of which the true one is not empty."""
    return float(2 * (found & truth).sum() / (found.sum() + truth.sum()))


def hausdorff(found: Array, truth: Array) -> float:
    """Return how far a pixel of one mask can be from the other; with none found, the diagonal."""
    if not found.any():
        return math.hypot(*truth.shape)
    there, back = (
        cv2.distanceTransform((~to).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for to in (truth, found)
    )
    return float(max(there[found].max(), back[truth].max()))


def summary(run: ShapesRun) -> pd.DataFrame:
    """Return the means by setting and method, and the joint prior's gains with intervals."""
    rows = []
    for (setting, method), own in run.segmentation.groupby(["setting", "method"], sort=False):
        row = {"setting": setting, "method": method, "cases": len(own)}
        joint = where(run.segmentation, setting=setting, method=JOINT)
        for score, sign in zip(SCORES, (1, -1), strict=True):
            gain = [np.nan] * 3
            if method != JOINT and len(joint):
                gaps = sign * (joint[score].to_numpy() - own[score].to_numpy())
                gain = mean_with_interval(gaps, run.test(int(str(setting))).units)
            names = (score, f"{score}_gain", f"{score}_gain_low", f"{score}_gain_high")
            row |= dict(zip(names, [own[score].mean(), *gain], strict=True))
        rows.append(row)
    return pd.DataFrame(rows)


def mean_with_interval(values: Array, units: Array) -> list[float]:
    """Return a mean and the ends of its 95% t interval, where only ``units`` are independent."""
    mean = float(values.mean())
    sums = np.bincount(np.unique(units, return_inverse=True)[1], values - mean)
    if len(sums) < _LEAST_UNITS:
        return [mean, np.nan, np.nan]
    error = math.sqrt(len(sums) / (len(sums) - 1) * (sums**2).sum()) / len(values)
    reach = float(stdtrit(len(sums) - 1, 0.975)) * error
    return [mean, mean - reach, mean + reach]


def as_text(rows: pd.DataFrame) -> list[list[str]]:
    """Write rows of the `summary` as the cells under the `HEADINGS`."""
    lines = []
    for row in rows.to_dict("records"):
        lines.append([row["method"]])
        for score, (_, digits) in SCORES.items():
            gain, low, high = (row[f"{score}_gain{end}"] for end in ("", "_low", "_high"))
            text = f"{gain:+z.{digits}f}" * (not np.isnan(gain))
            text += f" [{low:z.{digits}f}, {high:z.{digits}f}]" * (not np.isnan(low))
            lines[-1] += [f"{row[score]:.{digits}f}", text.replace("-", "−")]
    return lines


def on_cases(run: ShapesRun) -> str:
    """Say what was segmented."""
    test, hidden = run.test(run.settings.settings[0]), run.settings.hidden
    training = run.segmenter(run.settings.settings[0]).training
    band = f", with {hidden:.0%} of each hidden by a band" * bool(hidden)
    cases = f"{len(test.names):,} {run.manifest.kind} of {run.label}{band}"
    return f"{cases}, from {count(len(training.names), 'training shape')}"
