"""A run's projections: aligned with one another, measured, and kept in the run by digest."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from analysis.files import atomic, digest
from analysis.projection.methods import project
from analysis.projection.quality import projection_quality
from analysis.run import Run, Space
from analysis.separability import separability
from analysis.tasks import Workers
from analysis.version import VERSION
from flimcore import OBJECT, Array
from flimcore.layers import Layer

# A run shows its first seed most. The others' points would only fill the disk.
_KEPT_SEED = 0


@dataclass(frozen=True, eq=False)
class Projection:
    """One way of projecting one feature space. Its parts are made when first asked for."""

    run: Run
    space: Space
    method: str = "tsne"
    quality: str = "final"

    @property
    def ready(self) -> bool:
        """Whether the points and their measures are both stored."""
        return self._path(".npy").exists() and self._path(".json").exists()

    @property
    def anchor(self) -> "Projection":
        """The preview that all of an image's projections start from and turn to."""
        space = replace(self.space, variant=self.run.manifest.settings.middle.name, layer=1)
        return replace(self, space=space, quality="preview")

    def points(self, *, keep: bool = True) -> Array:
        """Return the coordinates of the space's cells, row by row."""
        if (path := self._path(".npy")).exists():
            return np.load(path)
        layer = self.run.layer(self.space)
        points = project(layer.points, self.method, self.quality, like=self._guide(layer))
        if keep:
            with suppress(OSError), atomic(path) as file:  # A read-only run can still be seen.
                np.save(file, points)
        return points

    def measures(self) -> dict[str, float]:
        """Return the projection's quality, and separability before and after it.

        Separability is named like ``feature_silhouette`` and ``projection_silhouette``, with
        the ends of its interval under ``…_low`` and ``…_high``.
        """
        if (path := self._path(".json")).exists():
            return json.loads(path.read_bytes())
        space, layer = self.space, self.run.layer(self.space)
        points = self.points(keep=space.seed == _KEPT_SEED)
        _, classes = self.run.picture_and_classes(space.dataset, space.image)
        classes = layer.grid.sample(classes, layer.features.shape)
        measures: dict[str, float] = {
            "cells": classes.size,
            "object_cells": int((classes == OBJECT).sum()),
        }
        for place, values in (("feature", layer.features), ("projection", points)):
            estimates = separability(values.reshape(*classes.shape, -1), classes, gap=layer.gap)
            for name, estimate in estimates.items():
                for part, value in asdict(estimate).items():
                    measures[f"{place}_{name}_{part}".removesuffix("_value")] = value
        measures |= projection_quality(layer.points, points)
        with suppress(OSError), atomic(path) as file:
            file.write(json.dumps(measures).encode())
        return measures

    def make(self) -> None:
        """Store the points and their measures."""
        self.points()
        self.measures()

    def _guide(self, layer: Layer) -> Array | None:
        """Return where the anchor puts the centre of each of the layer's cells."""
        anchor = self.anchor
        if (anchor.space, anchor.quality) == (self.space, self.quality):
            return None
        grid = self.run.encoder(self.space.dataset, anchor.space.variant, self.space.seed).grids[0]
        entry = self.run.manifest.dataset(self.space.dataset).entry(self.space.image)
        layout = anchor.points().reshape(-(-entry.height // grid.stride), -1, 2)
        return layer.grid.sample(layout, layer.features.shape, grid).reshape(-1, 2)

    def _path(self, suffix: str) -> Path:
        space, manifest = self.space, self.run.manifest
        encoders = manifest.trial(space.dataset, space.seed).encoders
        name = digest(
            VERSION,
            manifest.dataset(space.dataset).entry(space.image).digest,
            encoders[space.variant],
            encoders[self.anchor.space.variant],
            space.layer,
            self.method,
            self.quality,
        )
        return self.run.folder / "projections" / f"{name}{suffix}"


def measure_all(projections: list[Projection], workers: Workers) -> list[dict[str, float]]:
    """Return the measures of many projections, making first the anchors that they share."""
    anchors = {(each.anchor.space, each.method): each.anchor for each in projections}
    workers.map("Anchoring", Projection.make, list(anchors.values()))
    return workers.map("Projecting", Projection.measures, projections)
