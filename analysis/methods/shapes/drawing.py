"""Pictures of contours, and a contour's way among the training shapes."""

from collections.abc import Sequence

import cv2
import numpy as np

from analysis import palette
from analysis.methods.shapes.distances import squared_lengths
from analysis.methods.shapes.evolution import Frame
from analysis.methods.shapes.levels import level_set
from analysis.methods.shapes.prior import Prior
from analysis.methods.shapes.segmenter import METHODS
from flimcore import Array

COLOURS = dict(zip(METHODS, palette.CONTOUR_COLOURS, strict=True))
TRUTH = "#ffffff"

_ZOOM, _NEIGHBOURS = 4, 5


def outlined(picture: Array, contours: Sequence[tuple[Array, str]] = ()) -> Array:
    """Enlarge a picture, and outline masks on it in their colours, rimmed in black."""
    large = picture.repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1)
    for mask, colour in contours:
        smooth = cv2.resize(mask.astype(np.float32), large.shape[1::-1]) >= 0.5
        lines, _ = cv2.findContours(smooth.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        for shade, width in (((0, 0, 0), 3), (palette.rgb(colour), 2)):
            cv2.drawContours(large, lines, -1, shade, width - (colour == TRUTH), cv2.LINE_AA)
    return large


def path_through(layout: Array, prior: Prior, frames: Sequence[Frame]) -> Array:
    """Place frames that have a pose in a layout of the training shapes, among their nearest."""
    places, shapes = [], prior.shapes.reshape(len(layout), -1)
    for frame in frames:
        assert frame.pose
        own = frame.pose.into_frame(level_set(frame.mask)) / frame.pose.scale
        squares = squared_lengths(own.ravel(), shapes).astype(float)
        nearest = squares.argsort()[:_NEIGHBOURS]
        places.append(np.average(layout[nearest], axis=0, weights=(squares[nearest] + 1) ** -2))
    return np.reshape(places, (-1, 2))
