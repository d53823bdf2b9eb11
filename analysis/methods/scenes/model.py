"""A concept among FLIM cells as a model, whose nearness is a saliency map."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from analysis.methods.scenes.cells import cells_of, square
from analysis.methods.scenes.settings import SceneSettings
from analysis.models.detector import BaseRecipe, Detector
from analysis.storage import arrays_of, encoder_of
from analysis.words import count
from flimcore import Array
from flimcore.boxes import Detections, detect
from flimcore.encoder import Encoder
from flimcore.layers import Grid, Layer, Saliency

_CELLS_ACROSS = 32


class ConceptRecipe(BaseRecipe):
    """The ``concept`` is a name for what the positive examples show."""

    method: str = SceneSettings.method
    concept: str


@dataclass(frozen=True, eq=False)
class ConceptModel(Detector):
    """An encoder, and the ``points`` and ``scales`` of a concept's maxima among its cells."""

    encoder: Encoder
    points: Array
    scales: Array
    recipe: ConceptRecipe

    def encode(self, image: Array) -> list[Layer]:
        """Return one layer: the 8×8 cells, interpolated to a grid of the image's own shape."""
        picture = np.rint(255 * image.clip(0, 1)).astype(np.uint8)
        cells = cells_of(self.encoder, square(np.repeat(picture, 3 // picture.shape[2], axis=2)))
        grid = Grid().shrunk(max(max(image.shape[:2]) // _CELLS_ACROSS, 1))
        features = np.atleast_3d(cv2.resize(cells, grid.shape_for(image.shape)[::-1]))
        return [Layer("1", features, grid, max(image.shape[:2]) // 2)]

    def find(self, prepared: Array) -> Detections:
        """Box where the nearness, exp(-d) averaged over the maxima, is high for this image."""
        (layer,) = self.encode(prepared)
        gaps = (layer.features[:, :, None] - self.points) * self.scales
        nearness = np.exp(-(gaps**2).sum(axis=3)).mean(axis=2).astype(np.float32)
        return detect(Saliency(nearness, layer.grid, self.scales.mean(axis=0)), prepared.shape)

    def describe(self) -> str:
        """Say in a few words what the model is."""
        images = count(len(self.training_images), "labelled image")
        return f"the concept {self.recipe.concept} among FLIM cells, from {images}"

    def to_bytes(self) -> bytes:
        """Return the model's file."""
        arrays = arrays_of(self.encoder)
        return self.recipe.file_with(points=self.points, scales=self.scales, **arrays)

    @classmethod
    def of_file(cls, recipe: dict[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Return the model that a file holds."""
        own = ConceptRecipe.model_validate(recipe)
        return cls(encoder_of(arrays), arrays["points"], arrays["scales"], own)
