"""Pictures of what a lesion detector makes of one frame."""

import cv2
import numpy as np

from analysis import palette
from analysis.drilldown.pictures import heat, shrunk, with_boxes, with_points
from analysis.drilldown.result import Result
from analysis.methods.lesions.maps import MAP_NAMES
from analysis.methods.lesions.model import Scan
from flimcore import Array

MOST_WINDOWS = 12

_SIDE = 400
_WHITE = "#ffffff"


def seven_maps(result: Result) -> dict[str, Array]:
    """Return the maps by name, all from 0 to 1."""
    maps = result.layers[0].features
    return {f"{n + 1}. {name}": heat(maps[..., n], 1) for n, name in enumerate(MAP_NAMES)}


def stages(result: Result) -> dict[str, Array]:
    """Return a frame with its true boxes, its best passing windows, its activation and points."""
    scan, picture = result.decoded, shrunk(result.picture, _SIDE)
    assert isinstance(scan, Scan)
    scale = len(picture) / result.entry.height
    best = np.argsort(-scan.margins, kind="stable")[: min((scan.margins >= 0).sum(), MOST_WINDOWS)]
    windows = scan.outputs.windows.boxes[best] * scale * result.layers[0].grid.stride
    truth = with_boxes(picture, scale * result.entry.box_array, _WHITE)
    return {
        "Truth": truth,
        "Windows": with_boxes(picture, windows, palette.CONTOUR_COLOURS[1]),
        "Activation": heat(cv2.resize(scan.outputs.activation, picture.shape[1::-1]), 1),
        "Points": with_points(truth, scale * scan.points),
    }
