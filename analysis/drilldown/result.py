"""One result of a run, looked at closely: its curves, and what it makes of one image."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets.dataset import Entry
from analysis.metrics import confidence_curve, iou_curve
from analysis.palette import variant_colours
from analysis.run import MOST_CELLS, Run, Space
from analysis.scoring import BOX_COLUMNS, Contender, pool
from analysis.variants import BALANCED
from flimcore import Array
from flimcore.blocks import Block
from flimcore.boxes import box_iou, detect
from flimcore.layers import Layer, Saliency

HIT, FALSE_ALARM, MISS = "hit", "false alarm", "miss"


@dataclass(frozen=True)
class Result:
    """A layer of one encoder under one decoder, with the image of ``space`` in view.

    Given ``among``, only those of the scored images count. ``origin`` names its run, where it
    stands beside another's. A layer before the scored ones has the scores of the first of those.
    """

    run: Run
    space: Space
    decoder: str
    among: tuple[str, ...] = ()
    origin: str = ""

    @property
    def name(self) -> str:
        """The encoder and layer, in words."""
        return f"{self.space.variant}, layer {self.space.layer}" + f" of {self.origin}" * bool(
            self.origin
        )

    @property
    def colour(self) -> str:
        """The colour of its variant."""
        return variant_colours(self.run.manifest.settings.variants)[self.space.variant]

    @property
    def key(self) -> dict[str, Any]:
        """The values of the key columns."""
        layer = max(self.space.layer, self.run.manifest.settings.scored_layers[0])
        key = {name: getattr(self.space, name) for name in ("dataset", "seed", "variant")}
        return key | {"layer": layer, "decoder": self.decoder}

    @cached_property
    def metrics(self) -> dict[Any, Any]:
        """The result's row of ``metrics.csv``, with None where a cell is empty."""
        row = self.run.result_row(**self.key)
        if self.among:
            images = self._counted(self.run.image_scores(**self.key))
            row |= pool(images, self.detections).to_dict("records")[0]
        return row

    @property
    def attachment(self) -> str:
        """``attached`` or ``detached``. With kernels from the disks, 1:1 and baselines are too."""
        attached = self.metrics["detached"] is False and self.metrics["ratio"] != BALANCED
        return "attached" if attached else "detached"

    @property
    def contender(self) -> Contender:
        """The fitted variant."""
        return self.run.contender(self.space.dataset, self.space.variant, self.space.seed)

    @property
    def block(self) -> Block:
        """The fitted block that makes the layer."""
        space = self.space
        return self.run.encoder(space.dataset, space.variant, space.seed).blocks[space.layer - 1]

    @property
    def entry(self) -> Entry:
        """The image's size and true boxes."""
        return self.run.manifest.dataset(self.space.dataset).entry(self.space.image)

    @property
    def detections(self) -> pd.DataFrame:
        """The boxes found in all scored images."""
        return self._counted(self.run.detections(**self.key))

    def confidence_curve(self) -> pd.DataFrame:
        """Return precision and recall at IoU 0.5, as the confidence threshold falls."""
        return confidence_curve(self.detections, self.metrics["objects"])

    def iou_curve(self) -> pd.DataFrame:
        """Return precision, recall and F2 against the IoU threshold."""
        return iou_curve(self.detections, self.metrics["objects"])

    def threshold_for(self, boxes: int) -> float:
        """Return the confidence threshold that keeps so many of the surest boxes."""
        scores = self.detections["score"].nlargest(boxes)
        return float(scores.min()) if len(scores) else np.inf

    def outcomes(self, threshold: float = 0, image: str | None = None) -> pd.DataFrame:
        """Return the hits, false alarms and misses at IoU 0.5, in one image or all scored ones.

        Boxes under the confidence ``threshold`` do not count. A row's box is the detected one,
        or for a miss the true one; ``object`` numbers the true box, and ``iou`` is the best
        overlap with a box of the other kind.
        """
        manifest, space = self.run.manifest, self.space
        scored = self.among or manifest.trial(space.dataset, space.seed).split.scored
        names = [image] if image else scored
        entries = manifest.dataset(space.dataset).entries
        table = self.detections
        sure = table[table["score"] >= threshold]
        rows_of: dict[Any, Any] = sure.groupby("image").indices
        boxes, scores, matches = (sure[c].to_numpy() for c in (BOX_COLUMNS, "score", "match_50"))
        rows = []
        for name in names:
            own, truth = rows_of.get(name, np.empty(0, int)), entries[name].box_array
            overlaps = box_iou(boxes[own], truth)
            for index, overlap in zip(own, overlaps, strict=True):
                match = matches[index]
                kind, iou = (
                    (HIT, overlap[match]) if match >= 0 else (FALSE_ALARM, overlap.max(initial=0))
                )
                rows.append((kind, name, match, scores[index], iou, *boxes[index]))
            for match in np.setdiff1d(np.arange(len(truth)), matches[own]):
                iou = overlaps[:, match].max(initial=0)
                rows.append((MISS, name, match, np.nan, iou, *truth[match]))
        return pd.DataFrame(rows, columns=["kind", "image", "object", "score", "iou", *BOX_COLUMNS])

    @cached_property
    def layers(self) -> list[Layer]:
        """The image's layers, up to the one that is decoded."""
        space = self.space
        layers = self.run.layers(space.dataset, space.image, space.variant, space.seed)
        return layers[: self.key["layer"]]

    @cached_property
    def layer(self) -> Layer:
        """The cells that are shown and projected."""
        return self.layers[self.space.layer - 1].thinned(MOST_CELLS)

    @property
    def picture(self) -> Array:
        """The image, as 8-bit RGB."""
        return self.run.picture(self.space.dataset, self.space.image)

    @property
    def classes(self) -> Array:
        """The image's class map."""
        return self.run.classes(self.space.dataset, self.space.image)

    @cached_property
    def saliency(self) -> Array:
        """The image's saliency at the cells of `layer`."""
        decoded = self.decoded
        return self.layer.grid.sample(decoded.values, self.layer.features.shape, decoded.grid)

    @cached_property
    def decoded(self) -> Saliency:
        """What the decoder makes of the image."""
        return self.contender.method.decode(self.layers, self.decoder)

    @property
    def found(self) -> Array:
        """The image's pixels that lie behind a detected box."""
        return detect(self.decoded, self.picture.shape, self.contender.cut).mask

    def at_cells(self, values: Array) -> Array:
        """Return what an image-sized map holds at the centre of each of the layer's cells."""
        return self.layer.grid.sample(values, self.layer.features.shape)

    def _counted(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["image"].isin(self.among)] if self.among else table
