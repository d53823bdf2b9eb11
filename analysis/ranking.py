"""Recommending a ratio and a layer from the training images alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.fitting import labelled_pixels, with_readouts
from analysis.leaving_out import folds, merit, tally
from analysis.manifest import Trial
from analysis.methods import FLIM
from analysis.metrics import MATCH_COLUMNS
from analysis.run import Run
from analysis.scoring import KEY, score_images, where
from analysis.tasks import Workers
from analysis.variants import BALANCED
from flimcore.decoders import FITTED
from flimcore.encoder import Encoder
from flimcore.regression import Sample

PAPER_ADVICE = ("10:1 detached", 1)

_CHOICE = ["dataset", "decoder", "seed"]


def rank(run: Run, workers: Workers) -> pd.DataFrame:
    """Return each result's score on its training images, and the F2 that choosing it loses.

    ``training_f2`` is the mean F2 over IoU 0.3 to 0.7. The best of each data set, decoder and
    seed is ``recommended``. Only ``f2_50`` and ``f2_lost`` come from the scored images. The
    fitted decoder has seen the masks, so for each fold it is fitted again without them.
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
    dataset, settings = manifest.dataset(trial.dataset), manifest.settings
    entries = [entry for entry in map(dataset.entry, trial.split.training) if entry.truth]
    # The other methods learn all from the masks, so their training scores would only flatter.
    if manifest.method != FLIM or not any(entry.boxes for entry in entries):
        results = where(run.metrics, dataset=trial.dataset, seed=trial.seed)
        return results[KEY].assign(training_f2=np.nan)
    names = [entry.name for entry in entries]
    contenders = {name: run.contender(dataset.name, name, trial.seed) for name in trial.encoders}
    dealt = folds([entry.patient for entry in entries], [bool(entry.boxes) for entry in entries])
    turns = [(names, contenders)]
    if dealt and FITTED in settings.decoders:
        left_out = [[names[index] for index in fold] for fold in dealt]
        turns = [(fold, {}) for fold in left_out]
        for variant, refitted in _refitted(run, trial, left_out):
            for (_, rivals), encoder in zip(turns, refitted, strict=True):
                rivals[variant] = replace(contenders[variant], method=encoder)
    table = pd.concat(score_images(dataset, *turn, settings) for turn in turns)
    keyed = table.assign(method=manifest.method, dataset=trial.dataset, seed=trial.seed)
    rows = []
    for key, own in keyed.groupby(KEY, sort=False):
        matches = np.concatenate(own["matches"].tolist()).reshape(-1, len(MATCH_COLUMNS))
        score = float(merit(tally(matches, own["objects"].sum())))
        rows.append(dict(zip(KEY, key, strict=True)) | {"training_f2": score})
    return pd.DataFrame(rows)


def _refitted(
    run: Run, trial: Trial, left_out: list[list[str]]
) -> Iterator[tuple[str, list[Encoder]]]:
    """Yield each variant's encoder for each fold, its fitted decoder learned from the others."""
    dataset = run.manifest.dataset(trial.dataset)
    markers = run.markers(dataset.name, BALANCED, trial.seed)
    names = list(markers)
    pixels = labelled_pixels(dataset, map(dataset.load, names), markers, trial.seed)
    for variant in trial.encoders:
        encodings = (run.layers(dataset.name, name, variant, trial.seed) for name in names)
        by_image = [
            [layer.at(own.rows, own.columns) for layer in layers]
            for layers, own in zip(encodings, pixels, strict=True)
        ]
        sample = Sample.of(pixels, map(np.concatenate, zip(*by_image, strict=True)))
        encoder = run.encoder(dataset.name, variant, trial.seed)
        fit = partial(with_readouts, encoder, tuning=run.manifest.flim.of_variant(variant))
        samples = (sample.without([*map(names.index, fold)]) for fold in left_out)
        yield variant, [fit(each, source=dataset.root) for each in samples]
