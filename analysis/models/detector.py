"""What the models of all methods have in common: from a file's pixels to boxes, and a file."""

import io
import json
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from analysis.datasets.images import array_pixels, read_pixels
from analysis.datasets.intensity import rule_for
from analysis.drilldown.pictures import with_boxes, with_points
from analysis.errors import InputError
from analysis.files import write_new
from analysis.methods import FLIM, METHODS, part_of
from analysis.run import Run
from analysis.scoring import where
from analysis.settings import Record
from analysis.summary import best_first
from analysis.version import VERSION
from flimcore import Array
from flimcore.boxes import Detections
from flimcore.layers import Layer
from flimcore.preprocessing import Preprocessing

FORMAT = 1


class NewerModelError(ValueError):
    """A model's file has something that this version does not know."""


class BaseRecipe(Record):
    """What any model's file says of itself."""

    format: int = FORMAT
    flimboard: str = VERSION
    preprocessing: Preprocessing
    training_images: tuple[str, ...] = ()

    def file_with(self, **arrays: Any) -> bytes:
        """Return the file of a model with this recipe."""
        file = io.BytesIO()
        np.savez(file, recipe=self.model_dump_json(), **arrays)
        return file.getvalue()


class Detector(ABC):
    """A model. Its file is a zip of NumPy arrays, with a JSON ``recipe`` and no pickle."""

    recipe: BaseRecipe

    @property
    def preprocessing(self) -> Preprocessing:
        """The rule that prepared the training images."""
        return self.recipe.preprocessing

    @property
    def training_images(self) -> tuple[str, ...]:
        """The names of the training images."""
        return self.recipe.training_images

    @abstractmethod
    def encode(self, image: Array) -> list[Layer]:
        """Return the layers of an image that is prepared."""

    @abstractmethod
    def find(self, prepared: Array) -> Detections:
        """Do what `predict` does, for an image that is prepared."""

    @abstractmethod
    def describe(self) -> str:
        """Say in a few words what the model is."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """Return the model's file."""

    @classmethod
    @abstractmethod
    def of_file(cls, recipe: dict[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Return the model that a file holds."""

    @classmethod
    def of_result(cls, run: Run, row: Mapping[Any, Any]) -> Self:
        """Return the model behind a row of a saliency method's metrics."""
        model = run.contender(row["dataset"], row["variant"], row["seed"]).method
        assert isinstance(model, cls)
        return model

    def prepare(self, image: ArrayLike | str | Path) -> Array:
        """Return the model's input for an image file, or for an array of stored RGB values."""
        source = image if isinstance(image, str | Path) else "The image"
        pixels = (
            read_pixels(Path(image))
            if isinstance(image, str | Path)
            else array_pixels(image, str(source))
        )
        return rule_for(pixels, self.preprocessing, source)(pixels)

    def predict(self, image: ArrayLike | str | Path) -> Detections:
        """Return an image's ``boxes`` with their ``scores``, its ``saliency`` and its ``mask``."""
        return self.find(self.prepare(image))

    def overlay(self, picture: Array, found: Detections) -> Array:
        """Draw what was found on its image's 8-bit RGB picture."""
        boxed = with_boxes(picture, found.boxes)
        return boxed if found.points is None else with_points(boxed, found.points)

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model's file. Another file there is replaced only by ``force``."""
        write_new(Path(path), self.to_bytes(), force=force)


def load_model(path: str | Path) -> Detector:
    """Read a model's file."""
    if Path(path).is_dir():
        raise InputError(
            f"{path} is a folder, and a model is a file. flimboard export makes one of a run."
        )
    try:
        return model_in(Path(path).read_bytes())
    except NewerModelError:
        raise InputError(f"{path} was written by a newer flimboard. Upgrade to open it.") from None
    except ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile:
        raise InputError(
            f"{path} is damaged, or is no model. Give a file that flimboard train wrote."
        ) from None


def model_in(content: bytes) -> Detector:
    """Return the model of a file's content."""
    with np.load(io.BytesIO(content)) as arrays:
        recipe = json.loads(str(arrays["recipe"]))
        if recipe["format"] > FORMAT or (method := recipe.get("method", FLIM)) not in METHODS:
            raise NewerModelError
        return part_of(method, "model").of_file(recipe, arrays)


def model_of(
    run: Run,
    *,
    dataset: str | None = None,
    variant: str | None = None,
    layer: int | None = None,
    seed: int = 0,
    decoder: str | None = None,
) -> Detector:
    """Return a run's result as a model: of those that fit the choices, the one of the best F2."""
    trial = run.manifest.trial(run.manifest.one_dataset(dataset).name, seed)
    rows = where(run.metrics, dataset=trial.dataset, seed=seed)
    for name, value in {"variant": variant, "layer": layer, "decoder": decoder}.items():
        if value is not None:
            has = ", ".join(map(str, rows[name].unique()))
            if (rows := where(rows, **{name: value})).empty:
                raise InputError(f"This run has no {name} {value!r}. It has {has}.")
    return part_of(run.manifest.method, "model").of_result(run, best_first(rows).iloc[0])
