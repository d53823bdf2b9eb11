"""Recommending a ratio and a layer from the training images alone."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.manifest import Trial
from analysis.metrics import TRAINING_IOUS, iou_curve
from analysis.run import Run
from analysis.scoring import KEY, score_images, unpack, where
from analysis.tasks import Workers

PAPER_ADVICE = ("10:1 detached", 1)

_CHOICE = ["dataset", "decoder", "seed"]


def rank(run: Run, workers: Workers) -> pd.DataFrame:
    """Return each result's score on its training images, and the F2 that choosing it loses.

    ``training_f2`` is the mean F2 over IoU 0.3 to 0.7. The best of each data set, decoder and
    seed is ``recommended``. Only ``f2_50`` and ``f2_lost`` come from the scored images.
    """
    scores = workers.map("Ranking", partial(_training_scores, run), run.manifest.trials)
    table = run.metrics[[*KEY, "ratio", "detached", "f2_50"]].merge(pd.concat(scores))
    best = table.dropna(subset="training_f2").groupby(_CHOICE)["training_f2"].idxmax()
    return table.assign(
        recommended=table.index.isin(best),
        f2_lost=table.groupby(_CHOICE)["f2_50"].transform("max") - table["f2_50"],
    )


def advice(ranking: pd.DataFrame) -> pd.DataFrame:
    """Return the commonest recommendation for each data set and decoder, and the mean F2 lost.

    ``lost`` is by following each seed's recommendation, ``paper_lost`` by `PAPER_ADVICE`, and
    both are against that seed's best choice in hindsight, whose F2 is ``best``.
    """
    rows = []
    for (dataset, decoder), own in ranking.groupby(["dataset", "decoder"], sort=False):
        picks = own[own["recommended"]]
        if picks.empty:  # Drawn markers came with no truth to rank by.
            continue
        votes = picks.groupby(["variant", "layer"])["training_f2"].agg(["size", "mean"])
        top = votes.sort_values(["size", "mean"]).reset_index().iloc[-1]
        paper = where(own, variant=PAPER_ADVICE[0], layer=PAPER_ADVICE[1])
        rows.append(
            {
                "dataset": dataset,
                "decoder": decoder,
                "variant": top["variant"],
                "layer": top["layer"],
                "votes": top["size"],
                "seeds": len(picks),
                "best": (picks["f2_50"] + picks["f2_lost"]).mean(),
                "lost": picks["f2_lost"].mean(),
                "paper_lost": paper["f2_lost"].mean(),
            }
        )
    return pd.DataFrame(rows)


def _training_scores(run: Run, trial: Trial) -> pd.DataFrame:
    manifest = run.manifest
    dataset = manifest.dataset(trial.dataset)
    names = [name for name in trial.split.training if dataset.entry(name).truth]
    if not any(dataset.entry(name).boxes for name in names):
        results = where(run.metrics, dataset=trial.dataset, seed=trial.seed)
        return results[KEY].assign(training_f2=np.nan)
    scored = score_images(
        dataset,
        names,
        {name: run.encoder(trial.dataset, name, trial.seed) for name in trial.encoders},
        manifest.settings.decoders,
        trial.split.box_floor,
    )
    rows = []
    keyed = scored.assign(method=manifest.method, dataset=trial.dataset, seed=trial.seed)
    for key, own in keyed.groupby(KEY, sort=False):
        images, detections = unpack(own)
        curve = iou_curve(detections, images["objects"].sum())
        score = curve["f2"][curve["iou"].between(*TRAINING_IOUS)].mean()
        rows.append(dict(zip(KEY, key, strict=True)) | {"training_f2": score})
    return pd.DataFrame(rows)
