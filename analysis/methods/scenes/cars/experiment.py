"""The car experiment: learning from the patches, and searching the scenes."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from analysis import palette
from analysis.datasets.images import read_pixels
from analysis.datasets.intensity import choose_preprocessing, profile_of
from analysis.drilldown.pictures import picture_in, png_bytes
from analysis.errors import InputError
from analysis.experiments import Experiment
from analysis.files import atomic, digest, read_csv, write_csv
from analysis.manifest import ExperimentRecord
from analysis.methods.scenes.cars.model import SURE, CarRecipe, with_cars
from analysis.methods.scenes.cars.relations import HEIGHT, WIDTH
from analysis.methods.scenes.cars.scenes import credit, read_car_set
from analysis.methods.scenes.cars.training import train_cars
from analysis.methods.scenes.settings import CarSettings
from analysis.metrics import confidence_curve
from analysis.scoring import BOX_COLUMNS, where
from analysis.settings import DataSettings
from analysis.tasks import Workers
from analysis.words import count
from flimcore import Array
from flimcore.preprocessing import brightness_of

MODEL, WINDOWS, SCENES = "cars.flim", "windows.csv", "scenes.parquet"

_SHOWN_WIDTH = 480


class CarsRun(Experiment[CarSettings]):
    """It holds its scenes, so it needs no data folder."""

    headings = ("Threshold", "Recall", "Precision")

    @cached_property
    def scenes(self) -> pd.DataFrame:
        """By image, its ``png`` and the ``x`` and ``y`` of its cars' windows."""
        return pd.read_parquet(self.folder / SCENES).set_index("image")

    @cached_property
    def windows(self) -> pd.DataFrame:
        """A row for each candidate: ``image, x0, y0, x1, y1, score, hit``."""
        return read_csv(self.folder / WINDOWS)

    @property
    def cars(self) -> int:
        """How many cars the scenes have."""
        return int(self.scenes["x"].map(len).sum())

    @cached_property
    def curve(self) -> pd.DataFrame:
        """Precision and recall as the ``confidence`` falls."""
        return confidence_curve(self.windows.assign(match_50=self.windows["hit"] - 1), self.cars)

    def at(self, threshold: float) -> tuple[float, float]:
        """Return the recall and the precision of the windows that score at least so much."""
        hits = self.windows["hit"][self.windows["score"] >= threshold]
        return hits.sum() / self.cars, hits.sum() / max(len(hits), 1)

    @property
    def equal_error(self) -> float:
        """The threshold that lets as many windows pass as there are cars."""
        return float(self.windows["score"].nlargest(self.cars).min()) if len(self.windows) else SURE

    @property
    def rows(self) -> list[list[str]]:
        """The cells under the headings."""
        thresholds = {"At equal error": self.equal_error, "The model's own": SURE}
        return [
            [f"{name}, {value:.2f}", *(f"{rate:.3f}" for rate in self.at(value))]
            for name, value in thresholds.items()
        ]

    @property
    def legend(self) -> str:
        """Say what the scores are of."""
        return (
            f"{count(self.cars, 'car')} in {count(len(self.scenes), 'scene')} of {self.label}. A "
            "window is a hit if its corner lies within an ellipse of a quarter of the true "
            "window's size, and each car is credited once."
        )

    def drawn(self, image: str, threshold: float) -> Array:
        """Return a scene with true windows in white, and the model on hits and false alarms."""
        png, xs, ys = self.scenes.loc[image].to_numpy()
        picture = picture_in(png)
        scale = _SHOWN_WIDTH / picture.shape[1]
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        painted, found = picture.copy(), where(self.windows, image=image)
        for x, y in zip(xs, ys, strict=True):
            box = [round(scale * side) for side in (x, y, WIDTH, HEIGHT)]
            cv2.rectangle(painted, box, (255, 255, 255), 2)
        for hit, kind in enumerate(("false alarm", "hit")):
            boxes = found[(found["score"] >= threshold) & (found["hit"] == hit)][BOX_COLUMNS]
            with_cars(picture, scale * boxes.to_numpy(), palette.OUTCOME_COLOURS[kind], painted)
        return painted


def run_cars(root: Path, out: Path, settings: CarSettings, workers: Workers) -> CarsRun:
    """Learn a model from a car set's patches, and score it on the scenes."""
    cars = read_car_set(root)
    patches, scenes = cars.positives + cars.negatives, list(cars.corners)
    pixels = dict(
        zip(
            patches + scenes,
            workers.map("Reading", lambda n: read_pixels(root / n), patches + scenes),
            strict=True,
        )
    )
    rule = choose_preprocessing(
        [profile_of(p, root / n) for n, p in pixels.items()], DataSettings(lab=False)
    )
    # Only brightness counts, so a model of grey patches takes colour images too.
    rule = replace(rule, channels=(0, 1, 2), stored_channels=3, some_grey=True)
    if all(pixels[name].shape[1] < settings.least_width for name in scenes):
        raise InputError(f"No scene is {settings.least_width} pixels wide. Lower --least-width.")
    truth = [own.tolist() for own in cars.corners.values()]
    content = digest(list(pixels), truth, *(own.tobytes() for own in pixels.values()))
    with CarsRun.writing(out, ExperimentRecord.of(root, settings, "scenes", content)) as run:
        recipe = CarRecipe(preprocessing=rule, least_width=settings.least_width)
        greys = [brightness_of(rule(pixels[name])) for name in patches]
        has_car = np.arange(len(patches)) < len(cars.positives)
        model = train_cars(greys, has_car, recipe, settings.seed, workers)
        model.save(out / MODEL, force=True)

        def search(name: str) -> pd.DataFrame:
            boxes, scores = model.candidates(rule(pixels[name]))
            hits = credit(boxes, cars.corners[name]).astype(int)
            table = pd.DataFrame(boxes.round(1), columns=BOX_COLUMNS).assign(score=scores, hit=hits)
            return table.assign(image=name)[["image", *table]]

        write_csv(pd.concat(workers.map("Searching", search, scenes)), out / WINDOWS)
        with atomic(out / SCENES) as file:
            pd.DataFrame(
                {"image": name, "png": png_bytes(rule.picture(pixels[name])), "x": x, "y": y}
                for name, (x, y) in ((n, own.T) for n, own in cars.corners.items())
            ).to_parquet(file, index=False)
    return run
