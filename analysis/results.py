"""One result of a run, looked at closely: its curves, and what it makes of one image."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.metrics import confidence_curve, iou_curve
from analysis.run import Run, Space
from analysis.scoring import BOX_COLUMNS
from flimcore import Array
from flimcore.layers import Layer


@dataclass(frozen=True, eq=False)
class Result:
    """A layer of one encoder under one decoder, with the image of ``space`` in view."""

    run: Run
    space: Space
    decoder: str

    @property
    def key(self) -> dict[str, Any]:
        """The values of the key columns."""
        names = ("dataset", "seed", "variant", "layer")
        return {name: getattr(self.space, name) for name in names} | {"decoder": self.decoder}

    @cached_property
    def metrics(self) -> dict[Any, Any]:
        """The result's row of ``metrics.csv``, with None where a cell is empty."""
        table = self.run.metrics
        (row,) = table[(table[list(self.key)] == pd.Series(self.key)).all(axis=1)].to_dict(
            "records"
        )
        return {name: None if pd.isna(value) else value for name, value in row.items()}

    @cached_property
    def detections(self) -> pd.DataFrame:
        """The boxes found in all scored images."""
        return self.run.detections(**self.key)

    def confidence_curve(self) -> pd.DataFrame:
        """Return precision and recall at IoU 0.5, as the confidence threshold falls."""
        return confidence_curve(self.detections, self.metrics["objects"])

    def iou_curve(self) -> pd.DataFrame:
        """Return precision, recall and F2 against the IoU threshold."""
        return iou_curve(self.detections, self.metrics["objects"])

    def outcomes(self, image: str) -> list[tuple[str, Array]]:
        """Return an image's hits, false alarms and misses at IoU 0.5, each with its box."""
        found = self.detections[self.detections["image"] == image]
        truth = self.run.manifest.dataset(self.space.dataset).entry(image).box_array
        matches = found["match_50"].to_numpy()
        kinds = np.where(matches >= 0, "hit", "false alarm").tolist()
        missed = np.delete(truth, matches[matches >= 0], axis=0)
        boxes = found[BOX_COLUMNS].to_numpy()
        return [*zip(kinds, boxes, strict=True), *(("miss", box) for box in missed)]

    @cached_property
    def layers(self) -> list[Layer]:
        """The image's layers, up to the result's own."""
        space = self.space
        return self.run.layers(space.dataset, space.image, space.variant, space.seed)[: space.layer]

    @cached_property
    def saliency(self) -> Array:
        """The image's saliency map, on the layer's grid."""
        encoder = self.run.encoder(self.space.dataset, self.space.variant, self.space.seed)
        return encoder.decode(self.layers, self.decoder)
