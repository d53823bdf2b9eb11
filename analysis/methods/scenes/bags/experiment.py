"""Cross-validating Diverse Density and EM-DD, with all that is chosen chosen on training bags."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from analysis.errors import InputError
from analysis.experiments import Experiment
from analysis.files import digest, read_csv, write_csv
from analysis.manifest import ExperimentRecord
from analysis.methods.scenes.bags.table import read_bags
from analysis.methods.scenes.estimators import EMDD, DiverseDensity, best_threshold
from analysis.methods.scenes.retrieval import DIVERSE_DENSITY, EM_DD
from analysis.methods.scenes.settings import BagSettings
from analysis.tasks import Task, Workers
from analysis.words import count
from flimcore import Array

PREDICTIONS, ACCURACY = "predictions.csv", "accuracy.csv"
ESTIMATORS = {DIVERSE_DENSITY: DiverseDensity, EM_DD: EMDD}
PENALTIES, STEPS, INNER_FOLDS = (0.03, 0.3, 3), (5, 40), 3

_SECONDS_PER_VALUE = 1e-5


class BagsRun(Experiment[BagSettings]):
    """Each bag's score, from the fold in which it was not learned from."""

    headings = ("Method", "Accuracy", "Area under ROC")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each seed, method and bag."""
        return read_csv(self.folder / PREDICTIONS)

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """A row for each seed and method."""
        return pd.DataFrame(
            {
                "seed": seed,
                "method": method,
                "accuracy": (own["truth"] == own["predicted"]).mean(),
                "auc": roc_auc_score(own["truth"], own["score"]),
            }
            for (seed, method), own in self.predictions.groupby(["seed", "method"])
        )

    @property
    def rows(self) -> list[list[str]]:
        """The cells under the headings."""
        spread = self.settings.seeds > 1
        return [
            [str(method)]
            + [
                f"{own[n].mean():.3f}" + f" ± {own[n].std():.3f}" * spread
                for n in ("accuracy", "auc")
            ]
            for method, own in self.accuracy.groupby("method")
        ]

    @property
    def legend(self) -> str:
        """Say what the scores are of."""
        return (
            f"{self.settings.folds}-fold cross-validation on "
            f"{count(self.predictions['bag'].nunique(), 'bag')} of {self.label}, over "
            f"{count(self.settings.seeds, 'seed')}. Settings and thresholds were chosen within "
            "each fold's training bags."
        )


def run_bags(path: Path, out: Path, settings: BagSettings, workers: Workers) -> BagsRun:
    """Score each bag of a table under each seed, keeping what an earlier try finished."""
    bags, truth = read_bags(path)
    if min(truth.sum(), (~truth).sum()) < (least := max(settings.folds, 2 * INNER_FOLDS)):
        raise InputError(
            f"{path} has {truth.sum()} positive and {(~truth).sum()} negative bags, and needs "
            f"{least} of each. Add bags, or ask for fewer --folds."
        )
    content = digest(list(bags), truth.tolist(), *(bag.data for bag in bags.values()))
    seconds = _SECONDS_PER_VALUE * sum(bag.size for bag in bags.values())
    with BagsRun.writing(out, ExperimentRecord.of(path, settings, "bags", content)) as run:
        tasks = [
            Task(
                run.folder / "parts" / f"{method}-{seed}-{number}.parquet",
                partial(_score, bags, truth, method, seed, *fold),
                seconds,
            )
            for seed, method in product(range(settings.seeds), ESTIMATORS)
            for number, fold in enumerate(_folds(settings.folds, seed).split(truth, truth))
        ]
        workers.run("Cross-validating", tasks)
        write_csv(pd.concat(pd.read_parquet(task.output) for task in tasks), out / PREDICTIONS)
        write_csv(run.accuracy, out / ACCURACY)
    return run


def tuned(
    kind: type[DiverseDensity], bags: Sequence[Array], truth: Array, seed: int
) -> DiverseDensity:
    """Fit with the penalty, steps and threshold that do best on bags that are left out in turn."""
    options = [kind(penalty=p, steps=s, random_state=seed) for p, s in product(PENALTIES, STEPS)]
    folds = _folds(INNER_FOLDS, seed)
    scores = [
        cross_val_predict(o, bags, truth, cv=folds, method="decision_function") for o in options
    ]
    best = int(np.argmax([roc_auc_score(truth, own) for own in scores]))
    estimator = options[best].fit(bags, truth)
    estimator.threshold_ += best_threshold(-scores[best], truth)
    return estimator


def _folds(number: int, seed: int) -> StratifiedKFold:
    return StratifiedKFold(number, shuffle=True, random_state=seed)


def _score(
    bags: dict[str, Array],
    truth: Array,
    method: str,
    seed: int,
    training: Array,
    test: Array,
    file: BinaryIO,
) -> None:
    names, arrays = np.array(list(bags)), list(bags.values())
    estimator = tuned(ESTIMATORS[method], [arrays[n] for n in training], truth[training], seed)
    scores = estimator.decision_function([arrays[n] for n in test])
    row = {"seed": seed, "method": method, "bag": names[test], "truth": truth[test].astype(int)}
    row |= {"score": scores, "predicted": (scores > 0).astype(int)}
    pd.DataFrame(row).assign(penalty=estimator.penalty, steps=estimator.steps).to_parquet(file)
