"""A run's scores, summed up over seeds, layers and attachments."""

import pandas as pd

from analysis.run import Run
from analysis.scoring import where
from analysis.variants import BALANCED, format_ratio, ratio_value


def over_seeds(metrics: pd.DataFrame, metric: str = "f2_50") -> pd.DataFrame:
    """Return each result's mean over the seeds, with one metric's sample deviation as ``sd``."""
    groups = metrics.groupby(["dataset", "decoder", "variant", "layer"], sort=False)
    means = groups[list(metrics.select_dtypes("number").columns.drop(["seed", "layer"]))].mean()
    table = groups[["ratio", "detached"]].first().join(means)
    return table.assign(sd=groups[metric].std(), seeds=groups.size()).reset_index()


def best_first(rows: pd.DataFrame, metric: str = "f2_50") -> pd.DataFrame:
    """Order results from the best by a metric, and where that ties, by µAP."""
    return rows.sort_values([metric, "mean_ap"], ascending=[metric == "mae", False], kind="stable")


def best_layers(metrics: pd.DataFrame, metric: str = "f2_50") -> pd.DataFrame:
    """Return each ratio's layer and attachment of the best mean metric, then the best µAP.

    They are picked on the scored images, so their scores flatter them a little.
    """
    table = over_seeds(metrics, metric)
    table["ratio"] = table["ratio"].fillna(table["variant"])
    table.index = pd.Index(table.groupby(["dataset", "decoder", "ratio"], sort=False).ngroup())
    return best_first(table, metric).groupby(level=0).head(1).sort_index()


def best_decodings(metrics: pd.DataFrame) -> pd.DataFrame:
    """Return the best of the `best_layers` for each data set and decoder."""
    return best_first(best_layers(metrics)).drop_duplicates(["dataset", "decoder"]).sort_index()


def detaching_gains(metrics: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return detached minus attached for each ratio and layer: the mean and sd over seeds."""
    paired = metrics.dropna(subset="ratio")
    key = ["dataset", "decoder", "ratio", "layer", "seed"]
    detached, attached = (
        paired[paired["detached"] == own][[*key, metric]] for own in (True, False)
    )
    both = detached.merge(attached, on=key)
    both["gain"] = both[f"{metric}_x"] - both[f"{metric}_y"]
    return both.groupby(key[:-1], sort=False)["gain"].agg(gain="mean", sd="std").reset_index()


def layer_label(layer: int, detached: object) -> str:
    """Write a layer as the paper does: ``1``, or ``1d`` when detached."""
    return f"{layer}d" if not pd.isna(detached) and detached else str(layer)


def with_stages(metrics: pd.DataFrame) -> pd.DataFrame:
    """Return the ratios' rows, with their `layer_label` as ``stage``, in the order 1, 1d, 2 ….

    As in the paper, 1:1 stands under each attachment that the other ratios have.
    """
    rows = metrics.dropna(subset="ratio").reset_index(drop=True)
    balanced = rows["ratio"] == BALANCED
    attachments = rows["detached"][~balanced].unique().tolist() or [False]
    rows = pd.concat([rows[~balanced], *(rows[balanced].assign(detached=a) for a in attachments)])
    rows = rows.sort_index(kind="stable").sort_values(["layer", "detached"], kind="stable")
    rows["stage"] = list(map(layer_label, rows["layer"], rows["detached"], strict=True))
    return pd.concat(where(rows, dataset=name) for name in metrics["dataset"].unique())


def short_ratios(run: Run, dataset: str) -> dict[str, float]:
    """Return what was achieved at the first layer, for each ratio that reached less than half."""
    first = where(run.metrics, dataset=dataset, layer=1)
    achieved = first.groupby("ratio", sort=False)["achieved_ratio"].mean().to_dict()
    return {
        str(ratio): value
        for ratio, value in achieved.items()
        if not 0.5 <= value / float(ratio_value(str(ratio))) <= 2
    }


def shortfalls(run: Run, dataset: str) -> list[str]:
    """Return a sentence for each of the `short_ratios`."""
    return [
        f"{ratio} reached only {format_ratio(achieved)}: the scribbles ran out of room. "
        'With ratio_mode = "weights" any ratio is met exactly.'
        for ratio, achieved in short_ratios(run, dataset).items()
    ]
