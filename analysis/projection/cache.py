"""A run's projections: aligned with one another, measured, and kept in the run by digest."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from analysis.files import atomic, digest
from analysis.run import MOST_CELLS, Run, Space
from analysis.tasks import Task, Workers
from analysis.version import VERSION
from flimcore import OBJECT, Array
from flimcore.layers import Layer

# A preview takes about three times this, but a new process needs long to load its libraries.
_SECONDS = 0.17


@dataclass(frozen=True, eq=False)
class Layout:
    """The coordinates of a space's cells, row by row, with quality and separability.

    Separability is named like ``feature_silhouette`` and ``projection_silhouette``, with the
    ends of its interval under ``…_low`` and ``…_high``.
    """

    points: Array
    measures: dict[str, float]

    @property
    def in_square(self) -> Array:
        """The points centred in the unit square, which their longer side fills."""
        centred = self.points - (self.points.min(axis=0) + self.points.max(axis=0)) / 2
        return np.clip(0.5 + centred / (np.ptp(centred) or 1), 0, 1)


@dataclass(frozen=True, eq=False)
class Projection:
    """One way of projecting one feature space. It is made when first asked for."""

    run: Run
    space: Space
    method: str = "tsne"
    quality: str = "final"

    @cached_property
    def path(self) -> Path:
        """Where the points are kept."""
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
        path = self.run.folder / "projections" / f"{name}.npy"
        return self.run.scratch / path.name if self.run.scratch and not path.exists() else path

    @property
    def measures_path(self) -> Path:
        """Where the measures are kept."""
        return self.path.with_suffix(".json")

    @property
    def ready(self) -> bool:
        """Whether the layout is stored."""
        return self.path.exists() and self.measures_path.exists()

    @property
    def anchor(self) -> Projection:
        """The preview that all of an image's projections start from and turn to."""
        space = replace(self.space, variant=self.run.manifest.settings.middle.name, layer=1)
        return replace(self, space=space, quality="preview")

    @property
    def task(self) -> Task:
        """The work that stores the measures. Past the first seed, points would fill the disk."""
        keep_points = self.space.seed == 0 or self.anchor.path == self.path
        return Task(self.measures_path, partial(self._store, keep_points), _SECONDS)

    def layout(self) -> Layout:
        """Return the points and their measures."""
        if self.ready:
            return Layout(np.load(self.path), self.measures())
        layout = self._make()
        # A run that cannot be written to can still be looked at.
        with suppress(OSError), atomic(self.measures_path) as file:
            self._write(layout, True, file)
        return layout

    def measures(self) -> dict[str, float]:
        """Return the measures alone."""
        if self.measures_path.exists():
            return json.loads(self.measures_path.read_bytes())
        return self.layout().measures

    def _store(self, keep_points: bool, file: BinaryIO) -> None:
        self._write(self._make(), keep_points, file)

    def _write(self, layout: Layout, keep_points: bool, measures: BinaryIO) -> None:
        if keep_points:
            with atomic(self.path) as file:
                np.save(file, layout.points)
        measures.write(json.dumps(layout.measures).encode())

    def _make(self) -> Layout:
        # These take a second to import, which a view of stored layouts should not wait for.
        from analysis.projection.methods import project
        from analysis.projection.quality import projection_quality
        from analysis.separability import separability

        layer = self.run.layer(self.space)
        points = project(layer.points, self.method, self.quality, like=self._guide(layer))
        classes = self.run.classes(self.space.dataset, self.space.image)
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
        return Layout(points, measures | projection_quality(layer.points, points))

    def _guide(self, layer: Layer) -> Array | None:
        """Return where the anchor puts the centre of each of the layer's cells."""
        anchor, space = self.anchor, self.space
        if anchor.path == self.path:
            return None
        size = self.run.manifest.dataset(space.dataset).entry(space.image).size
        method = self.run.contender(space.dataset, anchor.space.variant, space.seed).method
        grid, _ = method.geometry(size)[0]
        grid = grid.thinned(grid.shape_for(size), MOST_CELLS)
        points = anchor.layout().points.reshape(*grid.shape_for(size), 2)
        return layer.grid.sample(points, layer.features.shape, grid).reshape(-1, 2)


def measure_all(projections: list[Projection], workers: Workers) -> list[dict[str, float]]:
    """Return the measures of many projections, making first the anchors that they share."""
    workers.run("Anchoring", [each.task for each in _anchors(projections)])
    workers.run("Projecting", [each.task for each in projections])
    return [each.measures() for each in projections]


def lay_out_all(projections: list[Projection], workers: Workers) -> list[Layout]:
    """Return the layouts of many projections, making first the anchors that they share."""
    if all(each.ready for each in projections):
        return [each.layout() for each in projections]
    workers.map("Anchoring", lambda each: each.layout().measures, _anchors(projections))
    return workers.map("Projecting", Projection.layout, projections)


def _anchors(projections: list[Projection]) -> list[Projection]:
    return list({each.anchor.path: each.anchor for each in projections}.values())
