"""The detectors that ours is measured against, besides the paper's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from analysis.datasets.dataset import Example
from flimcore import OBJECT, UNKNOWN, Array
from flimcore.boxes import Detections, box_iou
from flimcore.encoder import shrink
from flimcore.layers import Grid, Layer, Saliency

# Large images are shrunk to about this, and every second pixel of that is classified.
_LONGEST_SIDE = 400
_PIXELS_PER_IMAGE = 10_000


@dataclass(frozen=True, eq=False)
class ConstantBox:
    """The same box in every image, as shares of its sides."""

    box: Array

    @classmethod
    def fit(cls, examples: Sequence[Example]) -> ConstantBox:
        """Take the training box that overlaps the others most."""
        boxes = np.concatenate([each.truth.boxes / _sides(each) for each in examples])
        return cls(boxes[box_iou(boxes, boxes).sum(axis=1).argmax()])

    def __call__(self, example: Example) -> Detections:
        """Return the box, whatever the image shows."""
        x0, y0, x1, y1 = box = np.rint(self.box * _sides(example)).astype(np.int32)
        mask = np.zeros(example.pixels.shape[:2], bool)
        mask[y0:y1, x0:x1] = True
        return Detections(box[None], np.ones(1), mask * np.uint8(255), mask)


def multiscale_layer(example: Example) -> Layer:
    """Return scikit-image's intensity, edge and texture features, at scales from 1 to 16."""
    side = max(round(max(example.pixels.shape[:2]) / _LONGEST_SIDE), 1)
    image = shrink(example.preprocessing.scale(example.pixels), side)
    features = multiscale_basic_features(image, sigma_min=1, channel_axis=-1, workers=1)
    return Layer("multiscale", features[::2, ::2].copy(), Grid().shrunk(side).pooled(1, 2))


@dataclass(frozen=True, eq=False)
class Forest:
    """A pixel classifier as in scikit-image's trainable segmentation: 50 trees, 10 deep."""

    trees: RandomForestClassifier

    @classmethod
    def fit(cls, examples: Sequence[Example], layers: Sequence[Layer], seed: int) -> Forest:
        """Fit it to the same pixel classes that our detector learns from."""
        rng, points, labels = np.random.default_rng(seed), [], []
        for example, layer in zip(examples, layers, strict=True):
            classes = layer.grid.sample(example.classes, layer.features.shape).ravel()
            known = rng.permutation(np.flatnonzero(classes != UNKNOWN))[:_PIXELS_PER_IMAGE]
            points.append(layer.points[known])
            labels.append(classes[known] == OBJECT)
        trees = RandomForestClassifier(50, max_depth=10, max_samples=0.2, random_state=seed)
        return cls(trees.fit(np.concatenate(points), np.concatenate(labels)))

    def __call__(self, layer: Layer) -> Saliency:
        """Return the probability of the object."""
        background = self.trees.predict_proba(layer.points)[:, 0].astype(np.float32)
        values = 1 - background.reshape(layer.features.shape[:2])
        return Saliency(values, layer.grid, np.empty(0), is_probability=True)


def _sides(example: Example) -> Array:
    return np.tile(example.pixels.shape[1::-1], 2)
