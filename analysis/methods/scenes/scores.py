"""Average precision by concept, and the curves behind it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis import palette
from analysis.exhibits.typesetting import BEST, Cell, Table
from analysis.methods.scenes.retrieval import DIVERSE_DENSITY, EXTRACTED, HISTOGRAM
from analysis.methods.scenes.run import ScenesRun
from analysis.metrics import interpolated_curve
from analysis.scoring import where
from analysis.variants import Variant
from analysis.words import count

_POINTS = 101


def mean_ap(run: ScenesRun) -> pd.DataFrame:
    """Return AP over the seeds, by scheme, method and concept."""
    groups = run.retrieval.groupby(["scheme", "method", "concept"], sort=False)
    return groups["ap"].agg(ap="mean", sd="std").reset_index()


def ap_table(means: pd.DataFrame) -> Table:
    """Set `mean_ap` as a block for each scheme, with the best of each column in bold."""
    concepts, blocks = means["concept"].unique().tolist(), {}
    for scheme, rows in means.groupby("scheme", sort=False):
        wide = rows.pivot(index="method", columns="concept", values="ap")
        values = wide.loc[rows["method"].unique(), concepts].to_numpy()
        values = np.column_stack([values, values.mean(axis=1)]).round(2)
        blocks[f"Scheme {scheme}"] = [
            [Cell(method), *map(_cell, own, values.max(axis=0), strict=True)]
            for method, own in zip(rows["method"].unique(), values, strict=True)
        ]
    return Table(["Method", *concepts, "Mean"], blocks)


def _cell(value: float, best: float) -> Cell:
    return Cell(f"{value:.2f}", BEST if value == best else "")


def on_test(run: ScenesRun) -> str:
    """Say what was ranked."""
    images = count((~run.album.pool).sum(), "test image")
    return f"{images} of {run.label}, averaged over {count(run.settings.seeds, 'seed')}"


def usual_scheme(run: ScenesRun) -> str:
    """Return the scheme that is shown first: one round of five false positives, if it was run."""
    return "5fp" if "5fp" in run.settings.schemes else run.settings.schemes[0]


def legend(run: ScenesRun) -> str:
    """Say what the average precision is of."""
    settings = run.settings
    relaxed = where(run.retrieval, method=EXTRACTED)["note"].notna()
    return (
        f"Average precision on {on_test(run)}, from {settings.examples} positive and as many "
        "negative examples. Schemes add false positives (fp) and false negatives (fn) from the "
        "pool. diverse-density and em-dd use the hypothesis class that ranks the pool best."
    ) + (
        f" In {relaxed.sum()} of {len(relaxed)} extracted templates no blob recurred in all "
        "positives, so they were relaxed."
    ) * bool(relaxed.any())


def compared(run: ScenesRun) -> list[str]:
    """Return the methods that share a plot: Diverse Density and its baselines."""
    return [DIVERSE_DENSITY, HISTOGRAM, EXTRACTED, *run.templates]


def colours(methods: Sequence[str]) -> dict[str, str]:
    """Return a colour for each of some methods."""
    others = palette.variant_colours(Variant(m) for m in methods if m != DIVERSE_DENSITY)
    return others | {DIVERSE_DENSITY: "#d55e00"}


def curves(
    run: ScenesRun, concept: str, scheme: str, methods: Sequence[str], without: Sequence[int] = ()
) -> pd.DataFrame:
    """Return, over the seeds, precision by ``recall`` and the recall ``found`` by ``retrieved``.

    They are of the test images, ``without`` some rows of the album.
    """
    kept = ~np.isin(test := np.flatnonzero(~run.album.pool), without)
    truth, tables = run.album.shows(concept)[test[kept]], []
    total = max(truth.sum(), 1)
    retrieved = np.linspace(0, len(truth), _POINTS).round().astype(int)
    for method in methods:
        seeds = []
        for scores in where(run.rankings, concept=concept, scheme=scheme, method=method)["scores"]:
            # Images lie in order of class, which must not settle ties: mistakes go first.
            order = np.lexsort((truth, -scores[kept]))
            ranked = pd.DataFrame({"score": scores[kept][order], "match_50": truth[order] - 1})
            found = np.append(0, truth[order].cumsum())[retrieved] / total
            seeds.append(interpolated_curve(ranked, total).assign(found=found))
        mean = pd.concat(seeds).groupby(level=0).mean()
        tables.append(
            mean.assign(retrieved=retrieved, concept=concept, scheme=scheme, method=method)
        )
    return pd.concat(tables, ignore_index=True)
