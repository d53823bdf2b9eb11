"""What a study understood and what it found, in the words that commands and pages share."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.manifest import Manifest
from analysis.run import Run
from analysis.scoring import where
from analysis.variants import BALANCED, format_ratio, ratio_value

_STORAGE_NAMES = {"uint8": "8-bit", "uint16": "16-bit", "int16": "signed 16-bit"}


def count(number: float, noun: str) -> str:
    """Return a count with its noun: ``1 image``, ``1,200 images``."""
    return f"{round(number):,} {noun}{'' if round(number) == 1 else 's'}"


def listing(parts: Sequence[str]) -> str:
    """Join parts as a sentence does: ``a, b and c``."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def span(values: Sequence[float]) -> str:
    """Write the range of some numbers: ``5``, or ``3 to 5``."""
    return " to ".join(f"{value:,g}" for value in sorted({min(values), max(values)}))


def describe_dataset(manifest: Manifest, dataset: Dataset) -> dict[str, str]:
    """Return, by topic, what a study takes a data set to be."""
    lines = {
        "Images": _describe_images(dataset),
        "Objects": _describe_objects(dataset),
        "Depth": "; ".join(
            f"{_STORAGE_NAMES.get(storage, storage)}, {low:g} to {high:g}"
            for storage, (low, high) in dataset.preprocessing.ranges.items()
        ),
        "Colour": describe_colour(dataset),
        **_describe_split(manifest, dataset),
    }
    if unlabelled := dataset.images_without_truth:
        lines["Left out"] = (
            f"{count(len(unlabelled), 'image')} with no truth file: {_some(unlabelled)}. "
            "Give an image with no object an empty mask or label file."
        )
    if strays := dataset.masks_without_image:
        lines["Unused"] = f"{count(len(strays), 'mask')} with no image: {_some(strays)}"
    return lines


def _describe_images(dataset: Dataset) -> str:
    sizes = sorted({(e.width * e.height, f"{e.width}×{e.height}") for e in dataset.images})
    text = f"{len(dataset.images):,}, of {sizes[0][1]}"
    text += f" to {sizes[-1][1]}" * (len(sizes) > 1)
    if patients := {entry.patient for entry in dataset.images} - {None}:
        text += f", from {count(len(patients), 'patient')} (a folder each)"
    return text


def _describe_objects(dataset: Dataset) -> str:
    formats = Counter(entry.truth_format for entry in dataset.images)
    parts = [f"{sum(len(e.boxes) for e in dataset.images):,}, from {' and '.join(formats)}"]
    if empty := sum(not entry.boxes for entry in dataset.images):
        parts.append(f"none in {count(empty, 'image')}")
    if specks := sum(entry.specks for entry in dataset.images):
        parts.append(f"{count(specks, 'speck')} not counted")
    if set(formats) != {"masks"}:
        parts.append("pixel classes inside boxes are estimated")
    return "; ".join(parts)


def describe_colour(dataset: Dataset) -> str:
    """Say how a data set's channels are taken."""
    rule = dataset.preprocessing
    if rule.lab:
        text = "RGB, converted to CIELAB"
    elif dataset.stored_channels == 1:
        text = "grey"
    else:
        noun = "channels" if len(rule.channels) > 1 else "channel"
        text = f"{noun} {', '.join(map(str, rule.channels))} (counted from 0), as stored"
    return text + "; each image scaled to its tissue median" * (rule.intensity == "tissue-median")


def _describe_split(manifest: Manifest, dataset: Dataset) -> dict[str, str]:
    split = manifest.trial(dataset.name, 0).split
    source = "listed in train.txt" if split.listed else "picked to look unlike"
    if manifest.settings.resplit:
        source += ", anew for each seed; at first"
    objects = sum(len(dataset.entries[name].boxes) for name in split.scored)
    scored = f"{count(len(split.scored), 'image')} with {count(objects, 'object')}"
    if split.withheld:
        scored += f"; {len(split.withheld):,} withheld as a training patient's or near-duplicates"
    return {
        "Training": f"{len(split.training)}, {source}: {_some(split.training, 6)}",
        "Scored": scored,
        "Box floor": f"{100 * split.box_floor:.2g}% of the image",
    }


def _some(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def over_seeds(metrics: pd.DataFrame, metric: str = "f2_50") -> pd.DataFrame:
    """Return each result's mean over the seeds, with one metric's sample deviation as ``sd``."""
    groups = metrics.groupby(["dataset", "decoder", "variant", "layer"], sort=False)
    means = groups[list(metrics.select_dtypes("number").columns.drop(["seed", "layer"]))].mean()
    table = groups[["ratio", "detached"]].first().join(means)
    return table.assign(sd=groups[metric].std(), seeds=groups.size()).reset_index()


def best_layers(metrics: pd.DataFrame, metric: str = "f2_50") -> pd.DataFrame:
    """Return each ratio's layer and attachment of the best mean metric, then the best µAP.

    They are picked on the scored images, so their scores flatter them a little.
    """
    table = over_seeds(metrics, metric)
    table["ratio"] = table["ratio"].fillna(table["variant"])
    table["place"] = table.groupby(["dataset", "decoder", "ratio"], sort=False).ngroup()
    table["merit"] = -table[metric] if metric == "mae" else table[metric]
    ranked = table.sort_values(["place", "merit", "mean_ap"], ascending=[True, False, False])
    return ranked.drop_duplicates("place").drop(columns="place").reset_index(drop=True)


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
    rows["stage"] = list(map(layer_label, rows["layer"], rows["detached"]))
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
