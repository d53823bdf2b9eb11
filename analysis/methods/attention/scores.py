"""The scores of a run's searches, by seed and over the seeds."""

import numpy as np
import pandas as pd

from analysis.drilldown.result import Result
from analysis.methods.attention import search
from analysis.methods.attention.search import MOST_FIXATIONS, PATIENCE, RULES
from analysis.methods.attention.settings import AttentionSettings
from analysis.run import Run
from flimcore import Array

SEARCH = "search.csv"
CENTRE = "centre guess"
RULE_NAMES = {"": "The disc touches the target", "_strict": "The point is on the target"}
HEADINGS = {
    "fhd": "FHD",
    "ust": "UST",
    "false_mean": "Mean",
    "false_sd": "SD",
    "fhd_strict": "Strict FHD",
    "ust_strict": "Strict UST",
}
LEGEND = (
    f"FHD counts the images whose first fixation hits, and UST those with no hit in {PATIENCE}. "
    "Mean and SD are of the false fixations before a hit. A fixation hits when its disc touches "
    "the target, or by the strict rule when its point lies on it. The centre guess is one "
    "fixation in the middle of each image."
)

_KEY = ["dataset", "seed", "fusion"]


def search_scores(run: Run) -> pd.DataFrame:
    """Return a row for each seed and fusion, over the scored images that have a target."""
    rows = []
    for key, own in _searches(run).groupby(_KEY, sort=False):
        row = dict(zip(_KEY, key, strict=True)) | {"images": len(own)}
        for rule in RULES:
            false = own[f"false{rule}"]
            row |= {
                f"fhd{rule}": (false == 0).sum(),
                f"ust{rule}": (false >= PATIENCE).sum(),
                f"false_mean{rule}": false.mean(),
                f"false_sd{rule}": false.std() if len(own) > 1 else 0.0,
                f"centre_fhd{rule}": (own[f"centre_false{rule}"] == 0).sum(),
            }
        rows.append(row)
    return pd.DataFrame(rows)


def summary(run: Run) -> pd.DataFrame:
    """Return each fusion's and the centre guess's means over the seeds, and their ``…_seed_sd``."""
    scores = search_scores(run)
    guesses = scores.drop_duplicates(["dataset", "seed"])
    centre = guesses[["dataset", "seed", "images"]].assign(
        fusion=CENTRE, **{f"fhd{rule}": guesses[f"centre_fhd{rule}"] for rule in RULES}
    )
    groups = pd.concat([scores, centre]).groupby(["dataset", "fusion"], sort=False)
    spreads = groups[list(HEADINGS)].std().add_suffix("_seed_sd")
    return groups[["images", *HEADINGS]].mean().join(spreads).reset_index()


def as_text(rows: pd.DataFrame) -> list[list[str]]:
    """Write rows of the `summary` as the cells under "Fusion" and the `HEADINGS`."""

    def cell(value: float, spread: float, digits: int) -> str:
        if np.isnan(value):
            return "–"
        if np.isnan(spread):
            return f"{value:.{2 * (digits > 1)}f}"
        return f"{value:.{digits}f}±{spread:.{digits}f}"

    return [
        [row["fusion"], *(cell(row[n], row[f"{n}_seed_sd"], 1 + ("false" in n)) for n in HEADINGS)]
        for row in rows.to_dict("records")
    ]


def found_curves(run: Run, most: int = MOST_FIXATIONS // 2) -> pd.DataFrame:
    """Return the share of targets that are ``found`` within some ``fixations``, over all seeds."""
    searches = _searches(run)
    return pd.DataFrame(
        {
            "dataset": dataset,
            "fusion": fusion,
            "rule": name,
            "fixations": number,
            "found": (own[f"false{rule}"] < number).mean(),
        }
        for (dataset, fusion), own in searches.groupby(["dataset", "fusion"], sort=False)
        for rule, name in RULE_NAMES.items()
        for number in range(1, most + 1)
    )


def scan_path(result: Result) -> tuple[Array, bool]:
    """Return the fixations in a result's image up to the first hit, and whether that came.

    There are no more of them than a search is allowed.
    """
    shape, blur = result.entry.size, result.run.manifest.settings_as(AttentionSettings).blur
    scores = result.run.image_scores(**result.key, image=result.space.image)
    false = scores["false"].iloc[0]
    path = search.fixations(result.decoded, shape, blur)[:PATIENCE]
    return (path[: int(false) + 1], True) if false < PATIENCE else (path, False)


def _searches(run: Run) -> pd.DataFrame:
    scores = run.image_scores().rename(columns={"variant": "fusion"})
    return scores[scores["objects"] > 0]
