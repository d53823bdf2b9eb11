"""Templates that are extracted from positive examples: the blobs that recur, and their order."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from analysis.methods.scenes.hypotheses import BLOB_BOXES, PLACES, Matches, blobs_with_neighbours
from flimcore import Array

# Two blobs are alike within this root mean square of their 15 values, and so many cells.
TOLERANCE, _REACH = 0.08, 2
_RELAXED, _MOST_PARTS = 0.8, 3


@dataclass(frozen=True, eq=False)
class Extracted:
    """Each part's 15 ``values``, and its blob in each of the ``placements`` that are allowed."""

    values: Array
    placements: Array
    note: str

    def match(self, images: Array) -> Matches:
        """Score reduced images by how near their nearest placement is."""
        scores, best = [], []
        for blobs in blobs_with_neighbours(images):
            gaps = _gaps(self.values, blobs)
            sums = sum(own[places] for own, places in zip(gaps, self.placements.T, strict=True))
            scores.append(-np.min(sums) / len(gaps))
            best.append(np.argmin(sums))
        return Matches(np.array(scores), BLOB_BOXES[self.placements[best]], self.note)


def extract(positives: Array) -> Extracted:
    """Return the template of some reduced images. Its ``note`` says if little recurs."""
    bags = blobs_with_neighbours(positives)
    candidates, homes = np.concatenate(bags), np.tile(PLACES, (len(bags), 1))
    gaps = np.array([_gaps(candidates, bag) for bag in bags])
    near = np.where(cdist(homes, PLACES, "chebyshev") <= _REACH, gaps, np.inf)
    twins, least = near.argmin(axis=2).T, near.min(axis=2).T
    needed, note, ranked = len(bags), "", np.sort(least, axis=1)
    if ranked[:, -1].min() > TOLERANCE:
        needed = math.ceil(_RELAXED * len(bags))
        note = f"No blob recurs in all {len(bags)} positives, so the template is of {needed}."
    worst = ranked[:, needed - 1]
    if worst.min() > TOLERANCE:
        note = (
            f"No blob recurs in {needed} of {len(bags)} positives, so the template is the nearest."
        )
    tolerance = max(TOLERANCE, worst.min())
    # A plain blob recurs in any image, so those go first that are unlike most others.
    rarity = np.median(gaps, axis=(0, 2)) - worst
    parts: list[int] = []
    for each in sorted(np.flatnonzero(worst <= tolerance), key=lambda n: -rarity[n]):
        if len(parts) < _MOST_PARTS and all(abs(homes[each] - homes[n]).max() >= 2 for n in parts):
            parts.append(int(each))
    has = least[parts] <= tolerance
    values = [
        bags[own, twins[part, own]].mean(axis=0) for part, own in zip(parts, has, strict=True)
    ]
    return Extracted(np.array(values), _placements(homes[parts], PLACES[twins[parts]], has), note)


def _placements(homes: Array, seen: Array, has: Array) -> Array:
    """Return the blobs near the parts' homes that keep each "above" and "left" that was seen."""
    options = [np.flatnonzero(row <= _REACH) for row in cdist(homes, PLACES, "chebyshev")]
    placements = np.array(list(product(*options)))
    for first, second, axis in product(range(len(homes)), range(len(homes)), (0, 1)):
        both = has[first] & has[second]
        always = both.any() and (seen[first, both, axis] < seen[second, both, axis]).all()
        if always and homes[first, axis] < homes[second, axis]:
            places = PLACES[placements, axis]
            placements = placements[places[:, first] < places[:, second]]
    return placements


def _gaps(some: Array, others: Array) -> Array:
    return cdist(some, others) / math.sqrt(some.shape[1])
