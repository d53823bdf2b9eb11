"""Markers: the labelled pixels of one image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from flimcore import BACKGROUND, OBJECT, UNKNOWN, Array
from flimcore.layers import Grid
from flimcore.parts import Parts


@dataclass(frozen=True, eq=False)
class Markers:
    """The marked pixels of one image, as parallel arrays with an entry for each pixel.

    Pixels with the same entry in ``ids`` form one marker: a disk or a scribble. ``weights``
    says how much each pixel counts in the normalization.
    """

    rows: Array
    columns: Array
    ids: Array
    is_object: Array
    weights: Array

    def as_map(self, shape: tuple[int, ...]) -> Array:
        """Return the class map that the markers draw on an image of ``shape``."""
        drawn = np.full(shape[:2], UNKNOWN, np.int8)
        drawn[self.rows, self.columns] = self.is_object
        return drawn

    def on_grid(self, grid: Grid, shape: tuple[int, ...]) -> Markers:
        """Move the markers from the image to a layer of ``shape``, counting each cell once.

        A cell that several markers reach goes to the one with the most pixels in it.
        """
        rows, columns = grid.cells(self.rows, shape[0]), grid.cells(self.columns, shape[1])
        cells = rows * shape[1] + columns
        claims = cells * (self.ids.max(initial=0) + 1) + self.ids
        _, first, votes = np.unique(claims, return_index=True, return_counts=True)
        ranked = first[np.lexsort((-votes, cells[first]))]
        kept = ranked[np.unique(cells[ranked], return_index=True)[1]]
        return Markers(
            rows[kept], columns[kept], self.ids[kept], self.is_object[kept], self.weights[kept]
        )


def markers_of(drawn: Array) -> Markers:
    """Return the markers of a drawn class map: each 8-connected part of a class is one."""
    objects, background = (Parts(drawn == label).labels for label in (OBJECT, BACKGROUND))
    rows, columns = np.nonzero(drawn != UNKNOWN)
    is_object = drawn[rows, columns] == OBJECT
    ids = objects[rows, columns]
    ids = np.where(is_object, ids, ids.max(initial=0) + background[rows, columns]) - 1
    return Markers(rows, columns, ids, is_object, np.ones(len(ids)))


def achieved_ratio(markers: Sequence[Markers]) -> float:
    """Return the object's weight for each unit of the background's, over all images."""
    objects = sum(float(each.weights[each.is_object].sum()) for each in markers)
    background = sum(float(each.weights[~each.is_object].sum()) for each in markers)
    return objects / background if background else float("inf")


def weight_to_ratio(markers: Sequence[Markers], ratio: float) -> list[Markers]:
    """Scale the object pixels' weights so that the markers have exactly ``ratio``.

    Markers of one class alone have no ratio to change, and come back as they are.
    """
    achieved = achieved_ratio(markers)
    factor = ratio / achieved if 0 < achieved < float("inf") else 1.0
    return [
        replace(each, weights=np.where(each.is_object, factor, 1.0) * each.weights)
        for each in markers
    ]
