"""A model: all that it takes to get from a file's pixels to boxes."""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.datasets.images import array_pixels, read_pixels
from analysis.datasets.intensity import rule_for
from analysis.errors import InputError
from analysis.files import write_new
from analysis.run import Run
from analysis.scoring import where
from analysis.settings import Record
from analysis.storage import encoder_of, write_encoder
from analysis.variants import format_ratio
from analysis.version import VERSION
from analysis.words import count
from flimcore import Array
from flimcore.boxes import Detections, detect
from flimcore.decoders import DECODERS, decode
from flimcore.encoder import Encoder
from flimcore.layers import Layer
from flimcore.preprocessing import Preprocessing

FORMAT = 1


class Recipe(Record):
    """All of a model but its encoder. ``off`` lists the last layer's kernels that do not count."""

    format: int = FORMAT
    flimboard: str = VERSION
    preprocessing: Preprocessing
    decoder: str
    box_floor: float
    prominence: float = 0
    off: tuple[int, ...] = ()
    epsilon: float
    training_images: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Model:
    """An encoder whose last layer is decoded, and the recipe around it."""

    encoder: Encoder
    recipe: Recipe

    def prepare(self, image: ArrayLike | str | Path) -> Array:
        """Return the encoder's input for an image file, or for an array of stored RGB values."""
        source = image if isinstance(image, str | Path) else "The image"
        pixels = (
            read_pixels(Path(image))
            if isinstance(image, str | Path)
            else array_pixels(image, str(source))
        )
        return rule_for(pixels, self.recipe.preprocessing, source)(pixels)

    def predict(self, image: ArrayLike | str | Path) -> Detections:
        """Return an image's ``boxes`` with their ``scores``, its ``saliency`` and its ``mask``."""
        prepared = self.prepare(image)
        return self.decode(self.encoder.encode(prepared)[-1], prepared.shape)

    def decode(self, layer: Layer, shape: tuple[int, ...]) -> Detections:
        """Return what the last layer shows of an image of ``shape``."""
        recipe, is_object = self.recipe, self.encoder.blocks[-1].is_object
        saliency = decode(layer.features, is_object, recipe.decoder, recipe.off)
        return detect(saliency, layer.grid, shape, recipe.box_floor, recipe.prominence)

    def describe(self) -> str:
        """Say in a few words what the model is."""
        blocks, recipe = self.encoder.blocks, self.recipe
        kernels = count(len(blocks[-1].kernels) - len(recipe.off), "kernel")
        return (
            f"{count(len(blocks), 'layer')}, {kernels} in the last; markers at "
            f"{format_ratio(blocks[0].achieved_ratio)}; the {recipe.decoder} decoder; boxes from "
            f"{100 * recipe.box_floor:.2g}% of the image"
            + f" and {recipe.prominence:.0%} of its best score"
            * bool(recipe.prominence)
        )

    def without(self, kernels: Iterable[int]) -> "Model":
        """Return the model with just these kernels of its last layer switched off."""
        off, total = tuple(sorted(set(kernels))), len(self.encoder.blocks[-1].kernels)
        if not set(off) < set(range(total)):
            raise InputError(f"Switch off some of the kernels 0 to {total - 1}, but not all.")
        return self.changed(off=off)

    def changed(self, **values: Any) -> "Model":
        """Return the model with other values in its recipe."""
        return replace(self, recipe=self.recipe.model_copy(update=values))

    def to_bytes(self) -> bytes:
        """Return the model's file: NumPy arrays and JSON in a zip, with no pickle."""
        file = io.BytesIO()
        write_encoder(file, self.encoder, recipe=self.recipe.model_dump_json())
        return file.getvalue()

    def to_onnx(self) -> bytes:
        """Return the encoder as ONNX. Its input is what `prepare` gives, as (1, channels, h, w)."""
        from flimcore.runner import to_onnx

        graph = to_onnx(self.encoder.blocks)
        graph.metadata_props.add(key="recipe", value=self.recipe.model_dump_json())
        return bytes(graph.SerializeToString())

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model's file. Another file there is replaced only by ``force``."""
        write_new(Path(path), self.to_bytes(), force=force)


def load_model(path: str | Path) -> Model:
    """Read a model's file."""
    if Path(path).is_dir():
        raise InputError(
            f"{path} is a folder, and a model is a file. flimboard export makes one of a run."
        )
    try:
        with np.load(io.BytesIO(Path(path).read_bytes())) as arrays:
            record = json.loads(str(arrays["recipe"]))
            if record["format"] > FORMAT or record["decoder"] not in DECODERS:
                raise InputError(f"{path} was written by a newer flimboard. Upgrade to open it.")
            return Model(encoder_of(arrays), Recipe.model_validate(record))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(
            f"{path} is damaged, or is no model. Give a file that flimboard train wrote."
        ) from None


def model_of(
    run: Run,
    *,
    dataset: str | None = None,
    variant: str | None = None,
    layer: int | None = None,
    seed: int = 0,
    decoder: str | None = None,
) -> Model:
    """Return a run's encoder as a model: of those that fit the choices, the one of the best F2."""
    manifest = run.manifest
    source = manifest.one_dataset(dataset)
    split, rows = (
        manifest.trial(source.name, seed).split,
        where(run.metrics, dataset=source.name, seed=seed),
    )
    for name, value in {"variant": variant, "layer": layer, "decoder": decoder}.items():
        if value is not None:
            has = ", ".join(map(str, rows[name].unique()))
            if (rows := where(rows, **{name: value})).empty:
                raise InputError(f"This run has no {name} {value!r}. It has {has}.")
    best = rows.sort_values(["f2_50", "mean_ap"], ascending=False).iloc[0]
    blocks = run.encoder(source.name, best["variant"], seed).blocks[: best["layer"]]
    recipe = Recipe(
        preprocessing=source.preprocessing,
        decoder=best["decoder"],
        box_floor=split.box_floor,
        epsilon=manifest.settings.epsilon,
        training_images=split.training,
    )
    return Model(Encoder(blocks), recipe)
