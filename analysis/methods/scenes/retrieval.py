"""Ranking an album from examples, by each method, and improving on that by feedback."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from more_itertools import sliced
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

from analysis.methods.scenes.album import Album
from analysis.methods.scenes.estimators import EMDD, DiverseDensity
from analysis.methods.scenes.extraction import extract
from analysis.methods.scenes.hypotheses import HYPOTHESES, Matches
from analysis.methods.scenes.settings import SCHEMES, SceneSettings
from analysis.methods.scenes.templates import Template
from flimcore import Array

HISTOGRAM, DIVERSE_DENSITY, EM_DD, EXTRACTED = "histogram", "diverse-density", "em-dd", "extracted"

# With ten bags the best maximum is a fluke, so many are kept, and none is followed far.
_FOR_FEW_BAGS = {"starts": 60, "maxima": 60, "kept": 60, "steps": 5, "penalty": 1}
_IMAGES_AT_ONCE = 1000


@dataclass(frozen=True)
class Examples:
    """The rows of an album that are known to show a concept, and not to."""

    positives: tuple[int, ...] = ()
    negatives: tuple[int, ...] = ()

    @property
    def rows(self) -> Array:
        """All of them, the positives first."""
        return np.array(self.positives + self.negatives, int)

    def marked(self, row: int, positive: bool | None) -> Examples:
        """Return the examples with one image as a positive, a negative, or neither."""
        return Examples(
            *(
                (*(each for each in rows if each != row), *[row] * (positive is kind))
                for kind, rows in ((True, self.positives), (False, self.negatives))
            )
        )


type Ranker = Callable[[Examples], Matches]


def learn(
    album: Album, hypothesis: str, examples: Examples, seed: int = 0, *, em: bool = False
) -> DiverseDensity:
    """Return the concept of some examples, by Diverse Density or else by EM-DD."""
    labels = np.arange(len(examples.rows)) < len(examples.positives)
    estimator = (EMDD if em else DiverseDensity)(random_state=seed).set_params(**_FOR_FEW_BAGS)
    return estimator.fit(album.bags(hypothesis, examples.rows), labels)


def nearest(album: Album, hypothesis: str, concept: DiverseDensity) -> tuple[Array, Array]:
    """Return each image's score, and which of its instances matches a concept best."""
    parts = sliced(np.arange(len(album)), _IMAGES_AT_ONCE)
    scores, best = zip(*(concept.match(album.bags(hypothesis, p)) for p in parts), strict=True)
    return np.concatenate(scores), np.concatenate(best)


def rank(
    album: Album,
    templates: Mapping[str, Template],
    method: str,
    examples: Examples,
    seed: int = 0,
    *,
    em: bool = False,
) -> Matches:
    """Score all images by a hypothesis class, a template, or the histogram."""
    if method in templates:
        return templates[method].match(album.reduced)
    if method == EXTRACTED:
        return extract(album.reduced[list(examples.positives)]).match(album.reduced)
    if method == HISTOGRAM:
        gaps = np.split(
            cdist(album.histograms, album.histograms[examples.rows]), [len(examples.positives)], 1
        )
        return Matches(gaps[1].min(axis=1) - gaps[0].min(axis=1), np.empty((len(album), 0, 4), int))
    scores, best = nearest(album, method, learn(album, method, examples, seed, em=em))
    return Matches(scores, HYPOTHESES[method].boxes[best])


def first_examples(album: Album, concept: str, number: int, seed: int) -> Examples:
    """Draw so many positives and as many negatives from the pool."""
    order = np.random.default_rng([seed, *concept.encode()]).permutation(np.flatnonzero(album.pool))
    shows = album.shows(concept)[order]
    return Examples(*(tuple(order[kind][:number].tolist()) for kind in (shows, ~shows)))


def after_feedback(
    ranker: Ranker, examples: Examples, truth: Array, pool: Array, rounds: Sequence[tuple[int, int]]
) -> Examples:
    """Add, round by round, the pool's highest ranked negatives and lowest ranked positives."""
    for false_positives, false_negatives in rounds:
        order = np.argsort(-ranker(examples).scores, kind="stable")
        order = order[pool[order] & ~np.isin(order, examples.rows)]
        examples = Examples(
            (*examples.positives, *order[truth[order]][::-1][:false_negatives].tolist()),
            (*examples.negatives, *order[~truth[order]][:false_positives].tolist()),
        )
    return examples


def trial(
    album: Album,
    templates: Mapping[str, Template],
    settings: SceneSettings,
    concept: str,
    seed: int,
) -> Iterator[dict[str, Any]]:
    """Yield a row for each scheme and method, with its examples and the test images' scores."""
    truth, pool = album.shows(concept), album.pool
    first = first_examples(album, concept, settings.examples, seed)

    @cache
    def ranker(method: str, em: bool) -> Ranker:
        return cache(partial(rank, album, templates, method, seed=seed, em=em))

    def result(scheme: str, method: str, *, em: bool = False) -> dict[str, Any]:
        rounds = () if method in templates else SCHEMES[scheme]
        examples = after_feedback(ranker(method, em), first, truth, pool, rounds)
        matches, unseen = ranker(method, em)(examples), pool.copy()
        unseen[examples.rows] = False
        return {
            "seed": seed,
            "concept": concept,
            "method": method,
            "scheme": scheme,
            "ap": _ap(truth[~pool], matches.scores[~pool]),
            "pool_ap": _ap(truth[unseen], matches.scores[unseen]),
            "hypothesis": method if method in HYPOTHESES else None,
            "note": matches.note or None,
            **vars(examples),
            "scores": matches.scores[~pool].astype(np.float32),
        }

    for scheme in settings.schemes:
        classes = [result(scheme, name) for name in settings.hypotheses]
        best = max(classes, key=lambda row: row["pool_ap"])
        yield result(scheme, HISTOGRAM)
        yield best | {"method": DIVERSE_DENSITY}
        yield result(scheme, best["method"], em=True) | {"method": EM_DD}
        yield from classes
        yield from (result(scheme, method) for method in (EXTRACTED, *templates))


def _ap(truth: Array, scores: Array) -> float:
    return float(average_precision_score(truth, scores)) if truth.any() else 0.0
