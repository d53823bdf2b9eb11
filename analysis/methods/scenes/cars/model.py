"""The car detector: windows over scales, their wheels, and the model drawn on each car."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, Self

import cv2
import numpy as np
from scipy.special import expit

from analysis import palette
from analysis.methods.scenes.cars.relations import HEIGHT, PATCH, WIDTH, relations, scan, window_of
from analysis.methods.scenes.cars.wheels import wheels
from analysis.methods.scenes.settings import CarSettings
from analysis.models.detector import BaseRecipe, Detector
from flimcore import Array
from flimcore.boxes import Detections, box_areas
from flimcore.layers import Grid, Layer
from flimcore.preprocessing import brightness_of

SURE = 0.5

# A window may reach so far, in x and y, past the image's edge.
_OVERHANG = np.array([16, 8])
_SCALES_PER_OCTAVE, _MOST_CARS, _OVERLAP = 4, 200, 0.4
# Windows that score less, in log odds, are not worth a look at their wheels.
_PROMISING = -6
# The body, the windows and the road, in the window's pixels.
_LINES = (
    [(6, 30), (5, 20), (22, 16), (33, 7), (67, 7), (78, 16), (95, 20), (94, 30), (6, 30)],
    [(28, 17), (35, 10), (65, 10), (72, 17), (28, 17)],
    [(0, 38), (100, 38)],
)


class CarRecipe(BaseRecipe):
    """Windows are scanned from ``least_width`` up to the whole image."""

    method: str = CarSettings.method
    least_width: int


@dataclass(frozen=True, eq=False)
class CarModel(Detector):
    """The log odds of a car: ``weights`` on a window's relations, one on its wheels, and a bias."""

    weights: Array
    on_wheels: float
    bias: float
    recipe: CarRecipe

    def encode(self, image: Array) -> list[Layer]:
        """Return the relations at the image's own scale."""
        return [Layer("1", relations(brightness_of(image)), Grid().shrunk(PATCH), 7 * PATCH)]

    def find(self, prepared: Array) -> Detections:
        """Return the windows that more likely than not hold a car."""
        boxes, scores = self.candidates(prepared)
        boxes = np.rint(boxes[scores >= SURE].clip(0, prepared.shape[1::-1] * 2)).astype(np.int32)
        saliency = np.zeros(prepared.shape[:2], np.uint8)
        for (x0, y0, x1, y1), score in reversed(list(zip(boxes, scores, strict=False))):
            saliency[y0:y1, x0:x1] = round(255 * score)
        return Detections(boxes, scores[: len(boxes)], saliency, saliency > 0)

    def candidates(self, prepared: Array) -> tuple[Array, Array]:
        """Return whole windows and their probabilities, best first, unlikely ones too."""
        grey = brightness_of(prepared)
        found = np.vstack([np.empty((0, 5)), *self._peaks(grey)])
        found = _apart(found[np.argsort(-found[:, 4], kind="stable")])
        darkness = np.array([wheels(window_of(grey, box))[0] for box in found[:, :4]])
        odds = found[:, 4] + self.on_wheels * darkness
        order = np.argsort(-odds, kind="stable")
        return found[order, :4], expit(odds[order])

    def _peaks(self, grey: Array) -> Iterator[Array]:
        """Yield for each scale the boxes and log odds of windows that beat their neighbours."""
        size, window = np.array(grey.shape[::-1]), np.array([WIDTH, HEIGHT])
        steps = (self.recipe.least_width / WIDTH * 2 ** (n / _SCALES_PER_OCTAVE) for n in count())
        for step in takewhile(lambda own: (size / own + _OVERHANG >= window).all(), steps):
            shape, (x, y) = np.rint(size / step).astype(int), _OVERHANG
            blend = cv2.INTER_AREA if step > 1.5 else cv2.INTER_LINEAR
            scaled = cv2.resize(grey, shape.tolist(), interpolation=blend)
            padded = cv2.copyMakeBorder(scaled, y, y, x, x, cv2.BORDER_REFLECT)
            odds = scan(relations(padded), self.weights) + np.float32(self.bias)
            peaks = (odds == cv2.dilate(odds, np.ones((3, 3)))) & (odds > _PROMISING)
            corners = PATCH * np.argwhere(peaks)[:, ::-1] - _OVERHANG
            boxes = np.hstack([corners, corners + window]) * np.tile(size / shape, 2)
            yield np.column_stack([boxes, odds[peaks]])

    def overlay(self, picture: Array, found: Detections) -> Array:
        """Draw the model on each car."""
        return with_cars(picture, found.boxes, palette.CONTOUR_COLOURS[0])

    def describe(self) -> str:
        """Say in a few words what the model is."""
        return f"cars from the side, from {self.recipe.least_width} pixels wide"

    def to_bytes(self) -> bytes:
        """Return the model's file."""
        return self.recipe.file_with(weights=self.weights, on_wheels=self.on_wheels, bias=self.bias)

    @classmethod
    def of_file(cls, recipe: dict[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Return the model that a file holds."""
        numbers = float(arrays["on_wheels"]), float(arrays["bias"])
        return cls(arrays["weights"], *numbers, CarRecipe.model_validate(recipe))


def _apart(found: Array) -> Array:
    """Keep each window, best first, that does not share much of its own or a better one's area."""
    kept: list[Array] = []
    while len(found) and len(kept) < _MOST_CARS:
        kept.append(best := found[0])
        sides = np.minimum(found[:, 2:4], best[2:4]) - np.maximum(found[:, :2], best[:2])
        areas = box_areas(found)
        found = found[sides.clip(0).prod(axis=1) < _OVERLAP * np.minimum(areas, areas[0])]
    return np.reshape(kept, (-1, 5))


def with_cars(picture: Array, boxes: Array, colour: str, onto: Array | None = None) -> Array:
    """Draw a body, windows, the road and the wheels that were found, on a copy or ``onto`` one."""
    grey = brightness_of(picture / np.float32(255))
    painted = picture.copy() if onto is None else onto
    for box in boxes:
        steps = (box[2:] - box[:2]) / (WIDTH, HEIGHT)
        turn = np.exp(2j * np.pi * np.linspace(0, 1, 24)).view(float).reshape(-1, 2)
        circles = [(x, y) + radius * turn for x, y, radius in wheels(window_of(grey, box))[1]]
        lines = [(16 * (box[:2] + steps * line)).astype(np.int32) for line in (*_LINES, *circles)]
        thickness = max(round(steps[0] * 0.8), 1)
        cv2.polylines(painted, lines, False, palette.rgb(colour), thickness, cv2.LINE_AA, 4)
    return painted
