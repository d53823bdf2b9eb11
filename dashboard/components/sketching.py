"""Packing an image, its markers and a model's findings for the sketch."""

from typing import Any

import numpy as np

from analysis import palette
from analysis.drilldown.pictures import shrunk
from dashboard.components import png
from flimcore import BACKGROUND, OBJECT, UNKNOWN, Array
from flimcore.boxes import Detections

# A larger image is shown shrunk, though markers are kept at its own pixels.
LONGEST_SIDE = 2048
_SALIENCY_SIDE, _SALIENCY_COLOUR = 512, "#2bffb8"


def sketch_data(name: str, picture: str, drawn: Array, found: Detections | None) -> dict[str, Any]:
    """Return what the sketch shows of one image, whose ``picture`` is a data URL."""
    marks = [
        (palette.CLASS_COLOURS[label], (drawn == label) * np.uint8(230))
        for label in (OBJECT, BACKGROUND)
    ]
    saliency = None
    if found:
        opacity = np.square(shrunk(found.saliency, _SALIENCY_SIDE) / 255) * 150
        saliency = png(_tinted([(_SALIENCY_COLOUR, opacity.astype(np.uint8))]))
    return {
        "image": name,
        "width": drawn.shape[1],
        "height": drawn.shape[0],
        "picture": picture,
        "markers": png(_tinted([(colour, shrunk(own, LONGEST_SIDE)) for colour, own in marks])),
        "saliency": saliency,
        "boxes": found.boxes.tolist() if found else [],
        "colours": {str(label): palette.CLASS_COLOURS[label] for label in (OBJECT, BACKGROUND)}
        | {str(UNKNOWN): "#ffffffaa", "box": palette.OUTCOME_COLOURS["hit"]},
    }


def _tinted(layers: list[tuple[str, Array]]) -> Array:
    """Return RGBA that has each colour at its own opacities."""
    painted = np.zeros((*layers[0][1].shape, 4), np.uint8)
    for colour, opacity in layers:
        own = opacity > painted[..., 3]
        painted[own, :3], painted[own, 3] = palette.rgb(colour), opacity[own]
    return painted
