"""Pixel classes estimated from boxes, for data sets that have no masks."""

import cv2
import numpy as np

from flimcore import BACKGROUND, OBJECT, UNKNOWN, Array

# GrabCut's time grows with the pixels, and an outline for markers needs few.
_WORKING_SIDE = 160
_LEAST_SHARE = 0.1


def classes_from_boxes(picture: Array, boxes: Array) -> Array:
    """Return a class map for an 8-bit RGB ``picture``.

    All that lies outside the boxes is background. Inside a box, the part that GrabCut
    (Rother et al., 2004) tells from the surroundings is object, and the rest is unknown.
    """
    classes = np.full(picture.shape[:2], BACKGROUND, np.int8)
    whole = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).astype(int)
    for x0, y0, x1, y1 in whole:
        classes[y0:y1, x0:x1] = UNKNOWN
    outside = classes == BACKGROUND
    for x0, y0, x1, y1 in whole:
        classes[y0:y1, x0:x1][_object_in_box(picture, outside, x0, y0, x1, y1)] = OBJECT
    return classes


def _object_in_box(picture: Array, outside: Array, x0: int, y0: int, x1: int, y1: int) -> Array:
    """Return the object's mask within a box; where nothing stands out, the box's middle."""
    margin = max(x1 - x0, y1 - y0) // 2 + 2
    top, left = max(y0 - margin, 0), max(x0 - margin, 0)
    window = np.s_[top : y1 + margin, left : x1 + margin]
    height, width = outside[window].shape
    scale = min(1, _WORKING_SIDE / max(height, width))
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    guess: Array = np.where(outside[window], cv2.GC_BGD, cv2.GC_PR_FGD).astype(np.uint8)
    guess = cv2.resize(guess, size, interpolation=cv2.INTER_NEAREST_EXACT)
    # GrabCut fits five colours to each side, so it needs at least that many pixels.
    if min((guess == cv2.GC_BGD).sum(), (guess == cv2.GC_PR_FGD).sum()) >= 5:
        cv2.setRNGSeed(1)
        small = cv2.resize(picture[window], size, interpolation=cv2.INTER_AREA)
        cv2.grabCut(small, guess, (0, 0, 0, 0), np.empty(0), np.empty(0), 3, cv2.GC_INIT_WITH_MASK)
        guess = cv2.resize(guess, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        found = guess[y0 - top : y1 - top, x0 - left : x1 - left] == cv2.GC_PR_FGD
        if found.mean() >= _LEAST_SHARE:
            return found
    rows = (np.arange(y1 - y0) + 0.5) / (y1 - y0) - 0.5
    columns = (np.arange(x1 - x0) + 0.5) / (x1 - x0) - 0.5
    return np.hypot(rows[:, None], columns) <= 0.36
