"""The lesion detectors beside FLIM, the speed of a scan, and what the frames' borders tell.

The two runs take about 45 minutes, and are kept.
"""

import cv2
import numpy as np
import pandas as pd
from scipy.ndimage import binary_erosion
from sklearn.linear_model import LogisticRegression

import flimboard
from analysis.datasets.dataset import Dataset
from analysis.methods.lesions import scores
from analysis.methods.lesions.frames import in_view, working
from analysis.methods.lesions.members import UNSEEN
from analysis.methods.lesions.model import POSITIVE, LesionModel
from analysis.methods.lesions.points import credit
from analysis.methods.lesions.windows import cut, windows_of
from benchmarks.common import WORK, real_data, report, timed
from flimcore import Array


def flim_row(run: flimboard.Run) -> dict[str, object]:
    """Score ``flimboard train`` on the run's test frames. A box's point is its saliency's peak."""
    dataset, names = run.manifest.datasets[0], run.manifest.trials[0].split.scored
    (listed := WORK / "lesions-test.txt").write_text("\n".join(names))
    seconds, model = timed(flimboard.train, dataset.root, test_list=listed)
    assert set(model.training_images) <= set(run.manifest.trials[0].split.training)
    frames, hits, lesions = [], [], 0
    for example in map(dataset.load, names):
        found, truth, points = model.predict(example.pixels), example.truth.boxes, []
        for x0, y0, x1, y1 in found.boxes:
            points.append(np.add((x0, y0), cv2.minMaxLoc(found.saliency[y0:y1, x0:x1])[3]))
        frames.append({"truth": len(truth), "predicted": len(found.boxes)})
        hits += credit(np.reshape(points, (-1, 2)), truth).tolist()
        lesions += len(truth)
    own = scores.rates(pd.DataFrame(frames), hits, lesions)
    return own | {
        "variant": "FLIM",
        "training_frames": len(model.training_images),
        "seconds": seconds,
    }


def plain_decision(model: LesionModel, image: Array) -> bool:
    """Pass every window through every model, in batches, with each model's maps made once."""
    picture, side = working(image, model.recipe.side), model.recipe.side
    windows = windows_of(picture.shape[:2])
    logits = np.mean(
        [
            m.network.logits(cut(m.palette.stack(picture), windows.squares, side))
            for m in model.members
        ],
        axis=0,
    )
    x, y = windows.squares[:, :2].T.astype(int)
    logits[~in_view(model.members[0].palette.field, picture.shape)[y, x]] = UNSEEN
    return bool((logits >= np.take(model.recipe.frame_thresholds, windows.sizes)).any())


def scanning(model: LesionModel, dataset: Dataset, names: tuple[str, ...]) -> None:
    """Print both ways' seconds for a test frame, and on how many they agree."""
    rows = []
    for image in (dataset.load(name).image for name in names):
        plain, decision = timed(plain_decision, model, image)
        ours, scan = timed(lambda own: model.decode(model.encode(own)), image)
        rows.append({"plain": plain, "ours": ours, "same": decision == (scan.score >= POSITIVE)})
    table = pd.DataFrame(rows)
    plain, ours = table["plain"].median(), table["ours"].median()
    row = {"plain": plain, "ours": ours, "ratio": plain / ours, "same": table["same"].sum()}
    report(f"Seconds to scan one of {len(table)} frames", [row])


def borders(run: flimboard.Run, model: LesionModel) -> None:
    """Print how well what lies outside the field tells the class, and F1 where it tells nothing."""
    dataset, split = run.manifest.datasets[0], run.manifest.trials[0].split
    field = in_view(model.members[0].palette.field, (200, 200))
    rim, table = (
        field & ~binary_erosion(field, iterations=3),
        scores.frames(run, variant="ensemble"),
    )
    lit, unseen = (
        np.array([cv2.resize(dataset.load(n).picture, (200, 200)).max(axis=2) > 10 for n in names])
        for names in (split.training, table["image"])
    )
    truth = [bool(dataset.entry(name).boxes) for name in split.training]
    by_border, by_rim = (
        LogisticRegression(max_iter=1000).fit(lit[:, part], truth).predict(unseen[:, part])
        for part in (~field, rim)
    )
    cases = {
        "what is lit outside the field": table.assign(predicted=by_border),
        "what is lit on its inner rim": table.assign(predicted=by_rim),
        "the ensemble, where the border looks normal": table[~by_border],
    }
    rows = [
        {"": name, "frames": len(own), "with lesions": own["truth"].sum()}
        | scores.rates(own, [], 1)
        for name, own in cases.items()
    ]
    report("Borders", pd.DataFrame(rows).drop(columns=["point_precision", "point_recall"]))


def main() -> None:
    """Print the three tables."""
    seconds, run = timed(flimboard.lesions, real_data("bleeding"), out=WORK / "lesions")
    print(f"The default run took {seconds:.0f} s, unless it was there already.", flush=True)
    model, others = flimboard.model_of(run, variant="ensemble"), "colour-only,no-hard"
    scanning(model, run.manifest.datasets[0], run.manifest.trials[0].split.scored)
    borders(run, model)
    ablations = flimboard.lesions(real_data("bleeding"), out=WORK / "ablations", detectors=others)
    table = pd.concat([*map(scores.summary, (run, ablations)), pd.DataFrame([flim_row(run)])])
    report("Held-out frames", table.drop(columns=["dataset", "seed"]))


if __name__ == "__main__":
    main()
