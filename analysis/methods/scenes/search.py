"""One user's search of an album: its ranking, its curve, and a projection of what matched."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.methods.scenes.hypotheses import HYPOTHESES, Matches
from analysis.methods.scenes.retrieval import Examples, learn, nearest, rank
from analysis.methods.scenes.run import ScenesRun
from analysis.metrics import ranking_curve
from analysis.projection.methods import project
from flimcore import Array

MOST_PROJECTED = 2000

_MAXIMA_SHOWN = 10


@dataclass(frozen=True)
class Search:
    """A run's images, ranked by one method from some examples."""

    run: ScenesRun
    method: str
    examples: Examples

    @cached_property
    def matches(self) -> Matches:
        """Each image's score, and where it matches."""
        return rank(self.run.album, self.run.templates, self.method, self.examples)

    @cached_property
    def order(self) -> Array:
        """The images that are no examples, best first."""
        order = np.argsort(-self.matches.scores, kind="stable")
        return order[~np.isin(order, self.examples.rows)]

    def curve(self, concept: str) -> pd.DataFrame:
        """Return precision and recall of the test images, by the ``cut`` of the whole order."""
        cuts = np.flatnonzero(~self.run.album.pool[self.order])
        return ranking_curve(self.run.album.shows(concept)[self.order[cuts]]).assign(cut=cuts + 1)

    def projected(self, projection: str) -> tuple[pd.DataFrame, Array]:
        """Lay out the best images' matching instances, and the concept's best maxima among them.

        Features are weighed by the concept's scales. The method must be a hypothesis class.
        """
        assert self.method in HYPOTHESES
        album, rows = self.run.album, self.order[:MOST_PROJECTED]
        concept = learn(album, self.method, self.examples)
        best = nearest(album, self.method, concept)[1][rows]
        instances = album.bags(self.method, rows)[np.arange(len(rows)), best]
        points = np.vstack([instances, concept.points_[:_MAXIMA_SHOWN]])
        layout = project(points * concept.scales_.mean(axis=0), projection, "preview")
        table = pd.DataFrame(layout[: len(rows)], columns=["x", "y"])
        table = table.assign(image=np.take(album.names, rows), rank=np.arange(len(rows)) + 1)
        return table, layout[len(rows) :]
