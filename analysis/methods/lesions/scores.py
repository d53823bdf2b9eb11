"""The scores of frames and of points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.methods.lesions.model import POSITIVE, LesionModel
from analysis.metrics import ranking_curve
from analysis.projection.methods import project
from analysis.run import Run

HEADINGS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "Frame F1",
    "point_precision": "Point precision",
    "point_recall": "Point recall",
}
COLUMNS = ["Detector", *HEADINGS.values(), "Training"]
LEGEND = (
    "A frame is positive if a window passes its size's threshold. A point is a hit if it lies in "
    "a lesion's box, and each lesion is credited once. Training is the sum over all workers."
)

_KEY = ["dataset", "seed", "variant"]


def frames(run: Run, **key: object) -> pd.DataFrame:
    """Return a row for each test frame of the results with some key."""
    rows = run.image_scores(**key).rename(columns={"frame_score": "score"})
    rows["truth"], rows["predicted"] = (1 * (rows["objects"] > 0), 1 * (rows["score"] >= POSITIVE))
    return rows[["image", "truth", "score", "predicted", *_KEY]]


def points(run: Run, **key: object) -> pd.DataFrame:
    """Return a row for each point."""
    rows = [
        (row["image"], x, y, int(hit), *(row[name] for name in _KEY))
        for row in run.image_scores(**key).to_dict("records")
        for x, y, hit in row["points"].reshape(-1, 3)
    ]
    return pd.DataFrame(rows, columns=["image", "x", "y", "hit", *_KEY])


def rates(table: pd.DataFrame, hits: Sequence[int], lesions: int) -> dict[str, float]:
    """Return the scores under the `HEADINGS`, of some `frames` and their points' hits."""
    truth, predicted = table["truth"] > 0, table["predicted"] > 0
    return {
        "sensitivity": predicted[truth].mean(),
        "specificity": (~predicted[~truth]).mean(),
        "f1": 2 * (truth & predicted).sum() / (truth.sum() + predicted.sum()),
        "point_precision": sum(hits) / len(hits) if len(hits) else np.nan,
        "point_recall": sum(hits) / lesions,
    }


def summary(run: Run) -> pd.DataFrame:
    """Return a row for each data set, seed and detector."""
    rows = []
    for result in run.metrics.to_dict("records"):
        key = {name: result[name] for name in _KEY}
        model = LesionModel.of_result(run, key)
        own = rates(frames(run, **key), points(run, **key)["hit"].tolist(), result["objects"])
        sizes = {"frames": result["images"], "lesions": result["objects"]}
        training = {"training_frames": len(model.training_images), "seconds": model.recipe.seconds}
        rows.append(key | own | sizes | training)
    return pd.DataFrame(rows)


def as_text(rows: pd.DataFrame) -> list[list[str]]:
    """Write one data set's `summary` as the `COLUMNS`, with the spread over any seeds."""

    def cell(values: pd.Series[Any]) -> str:
        spread = f" ± {values.std():.2f}" if values.count() > 1 else ""
        return f"{values.mean():.2f}{spread}" if values.count() else "–"

    return [
        [str(name), *(cell(own[score]) for score in HEADINGS), f"{own['seconds'].mean():,.0f} s"]
        for name, own in rows.groupby("variant", sort=False)
    ]


def ranked(run: Run, **key: object) -> pd.DataFrame:
    """Return one result's frames, best first, with precision and recall down to each ``cut``."""
    table = frames(run, **key).sort_values(["score", "truth"], ascending=[False, True])
    table = table.reset_index(drop=True)
    return table.join(ranking_curve(table["truth"].to_numpy())).assign(cut=table.index + 1)


def projected(run: Run, projection: str, **key: object) -> pd.DataFrame:
    """Return the `ranked` frames, with ``x, y`` in a projection of their best windows."""
    table, embeddings = ranked(run, **key), run.image_scores(**key).set_index("image")["embedding"]
    x, y = project(np.stack(embeddings[table["image"]].tolist()), projection).T
    return table.assign(x=x, y=y)
