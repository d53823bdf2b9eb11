"""The shape prior as a step after any model, which redraws the outlines that it finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from analysis.datasets.reading import read_dataset
from analysis.errors import InputError
from analysis.methods.shapes.evolution import evolve
from analysis.methods.shapes.levels import region_force
from analysis.methods.shapes.objects import Window, require_masks, some_objects
from analysis.methods.shapes.prior import Prior
from analysis.methods.shapes.settings import PriorSettings
from analysis.models.detector import BaseRecipe, Detector, model_in
from analysis.tasks import Workers
from analysis.words import count
from flimcore import OBJECT, Array
from flimcore.boxes import Detections
from flimcore.layers import Layer
from flimcore.parts import Parts

# Only an image's surest components are redrawn, and a feature is a mean over so many pixels.
MOST_REDRAWN, _FEATURE_PIXELS = 50, 400


class RefinedRecipe(BaseRecipe):
    """How the prior acts, and the images whose masks it was learned from."""

    method: str = PriorSettings.method
    distance: str
    upright: bool
    beta: float
    shape_images: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class RefinedModel(Detector):
    """A model, and a prior whose features are the means of its last layer within an outline."""

    inner: Detector
    prior: Prior
    recipe: RefinedRecipe

    def encode(self, image: Array) -> list[Layer]:
        """Return the layers of an image that is prepared."""
        return self.inner.encode(image)

    def find(self, prepared: Array) -> Detections:
        """Evolve each component on the saliency. It keeps its score, and stays if it vanishes."""
        found = self.inner.find(prepared)
        if not len(found.boxes):
            return found
        parts, layer = Parts(found.mask), self.encode(prepared)[-1]
        numbers = {tuple(box): number for number, box in enumerate(parts.boxes.tolist(), 1)}
        boxes, mask = found.boxes.copy(), np.zeros_like(found.mask)
        for place, box in enumerate(found.boxes):
            if not (number := numbers.get(tuple(box.tolist()))):  # Windows may overlap.
                mask[box[1] : box[3], box[0] : box[2]] = True
                continue
            own = _pixels(parts, number)
            if place < MOST_REDRAWN:
                window, feature = Window.around(box), _mean_feature(layer, *own)
                start = window.cut(parts.labels, number) >= 0.5
                force = region_force(window.cut(found.saliency)[..., None], start)
                frames = list(evolve(start, force, self.prior, feature, self.recipe.beta))
                if frames and len((redrawn := window.pixels(frames[-1].mask, mask.shape))[0]):
                    own = redrawn
            mask[own] = True
            boxes[place] = own[1].min(), own[0].min(), own[1].max() + 1, own[0].max() + 1
        return Detections(boxes, found.scores, found.saliency, mask)

    def describe(self) -> str:
        """Say in a few words what the model is."""
        shapes, images = len(self.prior.shapes), len(self.recipe.shape_images)
        prior = f"{count(shapes, 'shape')} of {count(images, 'image')}"
        return f"{self.inner.describe()}; redrawn after {prior}"

    def to_bytes(self) -> bytes:
        """Return the model's file, which holds the inner model's."""
        inner, prior = np.frombuffer(self.inner.to_bytes(), np.uint8), self.prior
        return self.recipe.file_with(inner=inner, shapes=prior.shapes, features=prior.features)

    @classmethod
    def of_file(cls, recipe: dict[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Return the model that a file holds."""
        own = RefinedRecipe.model_validate(recipe)
        prior = Prior(arrays["shapes"], arrays["features"], own.distance, own.upright)
        return cls(model_in(arrays["inner"].tobytes()), prior, own)


def refine(model: Detector, root: Path, settings: PriorSettings, workers: Workers) -> RefinedModel:
    """Learn a prior from the masks of a model's training images, or of all if none is there."""
    inner = model.inner if isinstance(model, RefinedModel) else model
    dataset, _ = read_dataset(root, settings.data, workers=workers)
    require_masks(dataset)
    names = [name for name in inner.training_images if name in dataset.entries]
    objects = some_objects(
        dataset, names or list(dataset.entries), settings.training_shapes, settings.seed
    )
    if not objects:
        raise InputError(f"The masks of {root} have no object to learn a shape from.")

    def learn(name: str) -> list[tuple[Array, Array]]:
        example = dataset.load(name)
        parts, layer = (
            Parts(example.classes == OBJECT),
            inner.encode(inner.prepare(root / name))[-1],
        )
        return [
            (
                Window.around(parts.boxes[n]).cut(parts.labels, n + 1) >= 0.5,
                _mean_feature(layer, *_pixels(parts, n + 1)),
            )
            for n in objects[name]
        ]

    pairs = [
        pair
        for own in workers.map("Learning shapes", learn, list(objects))
        for pair in own
        if pair[0].any()
    ]
    if not pairs:
        raise InputError(f"The objects of {root} are too thin to have a shape.")
    masks, features = zip(*pairs, strict=True)
    recipe = RefinedRecipe(
        preprocessing=inner.preprocessing,
        training_images=inner.training_images,
        distance=settings.distance,
        upright=bool(settings.upright),
        beta=settings.beta,
        shape_images=tuple(objects),
    )
    prior = Prior.learn(
        np.array(masks), np.array(features), recipe.distance, upright=recipe.upright
    )
    return RefinedModel(inner, prior, recipe)


def _pixels(parts: Parts, number: int) -> tuple[Array, Array]:
    x0, y0, x1, y1 = parts.boxes[number - 1]
    rows, columns = np.nonzero(parts.labels[y0:y1, x0:x1] == number)
    return rows + y0, columns + x0


def _mean_feature(layer: Layer, rows: Array, columns: Array) -> Array:
    step = -(-len(rows) // _FEATURE_PIXELS)
    return layer.at(rows[::step], columns[::step]).mean(axis=0, dtype=float)
