"""What picking the best layer is worth on images that had no part in the pick."""

import numpy as np
import pandas as pd

from analysis.metrics import f2_score
from analysis.resampling import reweighted, scored_units, units_of
from analysis.run import Run
from analysis.summary import best_layers

FOLDS = 5

_PICKED_BY = ("f2_50", "mean_ap")


def image_folds(run: Run, dataset: str) -> pd.Series:
    """Deal the scored patients, or else images, into folds; those with objects go first.

    Returns the fold of each image by name, or -1 for one that is never scored.
    """
    entries, rng = run.manifest.dataset(dataset).images, np.random.default_rng(0)
    with_objects, empty = scored_units(run, dataset)
    dealt = np.concatenate([rng.permutation(with_objects), rng.permutation(empty)])
    folds = np.full(len(entries), -1)
    folds[dealt] = np.arange(len(dealt)) % min(FOLDS, len(with_objects))
    return pd.Series(folds[units_of(entries)], [entry.name for entry in entries])


def cross_validated(run: Run, results: pd.DataFrame) -> pd.DataFrame:
    """Return each ratio's F2 at IoU 0.5 when each fold's layer is picked on the other folds.

    ``results`` are rows of the run's metrics, all of one data set and decoder. The pick is
    that of `best_layers`. Counts are pooled over the folds, and F2 is averaged over the seeds.
    With one fold there is nothing to pick on, and no row.
    """
    key = {name: results[name].iloc[0] for name in ("dataset", "decoder")}
    folds = image_folds(run, key["dataset"])
    numbers = np.arange(folds.max() + 1)
    scores = reweighted(run, results, 1.0 * (folds.to_numpy() != numbers[:, None]), _PICKED_BY)
    picks = pd.concat(
        best_layers(results.assign(**{name: scores[name][fold] for name in scores})).assign(
            fold=fold
        )
        for fold in numbers
    )
    images = run.image_scores(**key)
    held_out = images.assign(fold=images["image"].map(folds)).merge(
        picks.loc[[len(numbers) > 1] * len(picks), ["fold", "variant", "layer", "ratio"]]
    )
    counts = held_out.groupby(["ratio", "seed"])[["hits_50", "detections", "objects"]].sum()
    f2 = pd.Series(f2_score(*counts.to_numpy().T), counts.index).groupby("ratio")
    return f2.agg(cross_validated="mean", cross_validated_sd="std").reset_index()
