"""Level sets of masks, and the Chan–Vese force on them."""

import cv2
import numpy as np

from flimcore import Array

_MOST_ROUNDS = 30
# What a wholly unlike neighbourhood costs a pixel, where the contrast of the two sides is 1.
_SMOOTHNESS = 0.5


def level_set(mask: Array) -> Array:
    """Return the signed distance to a mask's outline, which runs between its pixels."""
    inside, outside = (
        cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
        for own in (mask, ~mask)
    )
    reach = float(sum(mask.shape))  # An empty or full mask has no outline.
    return np.clip(np.where(mask, 0.5 - inside, outside - 0.5), -reach, reach)


def restored(level: Array) -> Array:
    """Make a level set a distance again, keeping where its contour lies between the pixels."""
    distances = level_set(level < 0)
    return np.where(np.abs(distances) < 0.6, level.clip(-1, 1), distances)


def inside_of(level: Array) -> Array:
    """Return how much of each pixel lies inside the contour."""
    return np.clip(0.5 - level, 0, 1)


def curvature(level: Array) -> Array:
    """Return the curvature of the level lines, which for a distance is its Laplacian."""
    return cv2.Laplacian(level, -1, borderType=cv2.BORDER_REPLICATE).clip(-1, 1)


def region_force(image: Array, mask: Array) -> Array:
    """Return (I − c_in)² − (I − c_out)², summed over the channels, in units of the contrast.

    It is −1 at the inside's mean colour and 1 at the outside's, and at most twice that.
    """
    if mask.all() or not mask.any():
        return np.zeros(mask.shape, np.float32)
    inside, outside = (image[own].mean(axis=0) for own in (mask, ~mask))
    contrast = float(np.square(outside - inside).sum()) or 1
    return ((2 * image - inside - outside) @ (outside - inside) / contrast).clip(-2, 2)


def chan_vese(image: Array, start: Array, push: Array | float = 0) -> list[Array]:
    """Return the masks from a start until the region force, curvature and a ``push`` settle.

    Blurring and thresholding moves a contour by its curvature (Merriman, Bence and Osher), in a
    few rounds where small steps would take hundreds.
    """
    masks = [start]
    while len(masks) <= _MOST_ROUNDS:
        around = cv2.GaussianBlur(np.where(masks[-1], -1, 1).astype(np.float32), (0, 0), 1)
        mask = region_force(image, masks[-1]) + _SMOOTHNESS * around + push < 0
        if np.array_equal(mask, masks[-1]):
            break
        masks.append(mask)
    return masks
