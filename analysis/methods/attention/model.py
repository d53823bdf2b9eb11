"""A fitted fusion as a saliency method, and as a model that is saved and run on new images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from analysis.methods.attention import maps
from analysis.methods.attention.fusions import FUSIONS, Fusion
from analysis.methods.attention.search import fixations
from analysis.methods.attention.settings import AttentionSettings
from analysis.models.detector import BaseRecipe, Detector, NewerModelError
from flimcore import Array
from flimcore.boxes import Cut, Detections, detect
from flimcore.layers import Grid, Layer, Saliency, as_layers


class FusionRecipe(BaseRecipe):
    """All of a model but what its fusion has learned. ``blur`` is that of its `fixations`."""

    method: str = AttentionSettings.method
    fusion: str
    cut: Cut
    blur: float


@dataclass(frozen=True, eq=False)
class FusionModel(Detector):
    """A fusion, and the recipe around it."""

    fusion: Fusion
    recipe: FusionRecipe

    def geometry(self, shape: tuple[int, ...]) -> list[tuple[Grid, int]]:
        """Return the grid and field that both layers have."""
        return [maps.geometry(shape)] * 2

    def encode(self, image: Array | Layer) -> list[Layer]:
        """Return the feature maps and the fusion's terms, of an image or of its feature maps."""
        first = image if isinstance(image, Layer) else maps.feature_maps(image)
        outputs = [first.features, self.fusion.terms(first.features)]
        return as_layers(outputs, [(first.grid, first.field)] * 2)

    def decode(self, layers: Sequence[Layer], decoder: str = "fusion") -> Saliency:
        """Return the saliency of the terms."""
        return self.fusion.saliency(layers[-1])

    def find(self, prepared: Array) -> Detections:
        """Do what `predict` does, for an image that is prepared."""
        return detect(self.decode(self.encode(prepared)), prepared.shape, self.recipe.cut)

    def scan(self, image: ArrayLike | str | Path) -> Array:
        """Return the ``x, y`` of the fixations in an image, in their order."""
        prepared = self.prepare(image)
        return fixations(self.decode(self.encode(prepared)), prepared.shape, self.recipe.blur)

    def describe(self) -> str:
        """Say in a few words what the model is."""
        return f"the {self.recipe.fusion} fusion of {len(maps.MAP_NAMES)} attention maps"

    def to_bytes(self) -> bytes:
        """Return the model's file."""
        return self.recipe.file_with(**vars(self.fusion))

    @classmethod
    def of_file(cls, recipe: dict[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Return the model that a file holds."""
        if (kind := FUSIONS.get(recipe["fusion"])) is None:
            raise NewerModelError
        fusion = kind(*(arrays[field.name] for field in fields(kind)))
        return cls(fusion, FusionRecipe.model_validate(recipe))
