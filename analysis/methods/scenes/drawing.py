"""Pictures of where an image matches a concept."""

import cv2

from analysis import palette
from analysis.methods.scenes.hypotheses import SIDE
from flimcore import Array

VERDICTS = {True: palette.OUTCOME_COLOURS["hit"], False: palette.OUTCOME_COLOURS["miss"]}

_BAR = 8


def matched(picture: Array, boxes: Array, right: bool | None = None) -> Array:
    """Outline boxes of the 8×8 cells, and if the image is known to be ``right`` or not, say so."""
    painted = picture.copy()
    for x0, y0, x1, y1 in (boxes * len(picture) // SIDE).clip(2, len(picture) - 3).tolist():
        cv2.rectangle(painted, (x0, y0), (x1, y1), (20, 20, 20), 3)
        cv2.rectangle(painted, (x0, y0), (x1, y1), palette.rgb(palette.CONTOUR_COLOURS[1]), 2)
    if right is not None:
        painted[-_BAR:], painted[:, -1] = palette.rgb(VERDICTS[right]), 255
    return painted
