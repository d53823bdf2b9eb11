"""A run's projections: aligned with one another, and kept in the run by digest."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.files import atomic, digest
from analysis.projection.methods import project
from analysis.run import Run, Space
from analysis.tasks import Workers
from analysis.version import VERSION
from flimcore import Array
from flimcore.layers import Layer


def projection(run: Run, space: Space, method: str = "tsne", quality: str = "final") -> Array:
    """Return the coordinates of a feature space's cells, row by row, making them if need be."""
    path = _path(run, space, method, quality)
    if path.exists():
        return np.load(path)
    layer = run.layer(space)
    is_anchor = (space, quality) == (anchor_of(run, space), "preview")
    guide = None if is_anchor else _guide(run, space, layer, method)
    points = project(layer.points, method, quality, like=guide)
    with suppress(OSError), atomic(path) as file:  # A read-only run can still be looked at.
        np.save(file, points)
    return points


def is_cached(run: Run, space: Space, method: str, quality: str) -> bool:
    """Tell whether a projection is ready."""
    return _path(run, space, method, quality).exists()


def anchor_of(run: Run, space: Space) -> Space:
    """Return the space whose preview all of an image's projections start from and turn to.

    It is the first layer of the middle variant, which by default is 1:1.
    """
    variants = run.manifest.settings.variants
    return replace(space, variant=variants[len(variants) // 2].name, layer=1)


def project_all(run: Run, spaces: list[Space], method: str, quality: str, workers: Workers) -> None:
    """Make the projections of many spaces, after the anchors that they need."""
    anchors = list(dict.fromkeys(anchor_of(run, space) for space in spaces))
    workers.map("Anchoring", lambda space: len(projection(run, space, method, "preview")), anchors)
    workers.map("Projecting", lambda space: len(projection(run, space, method, quality)), spaces)


def _guide(run: Run, space: Space, layer: Layer, method: str) -> Array:
    """Return where the anchor puts the centre of each of a layer's cells."""
    anchor = anchor_of(run, space)
    first = run.layer(anchor)
    layout = projection(run, anchor, method, "preview").reshape(*first.features.shape[:2], 2)
    return layer.grid.sample(layout, layer.features.shape, first.grid).reshape(-1, 2)


def _path(run: Run, space: Space, method: str, quality: str) -> Path:
    encoders = run.manifest.trial(space.dataset, space.seed).encoders
    name = digest(
        VERSION,
        run.manifest.dataset(space.dataset).entry(space.image).digest,
        encoders[space.variant],
        encoders[anchor_of(run, space).variant],
        space.layer,
        method,
        quality,
    )
    return run.folder / "projections" / f"{name}.npy"
