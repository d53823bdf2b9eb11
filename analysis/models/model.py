"""A FLIM model: all that it takes to get from a file's pixels to boxes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

from analysis.description import INTENSITIES, describe_threshold
from analysis.errors import InputError
from analysis.models.detector import BaseRecipe, Detector, NewerModelError
from analysis.models.validation import Validation
from analysis.run import Run
from analysis.storage import arrays_of, encoder_of
from analysis.variants import format_ratio
from analysis.words import count
from flimcore import Array
from flimcore.boxes import Cut, Detections, detect
from flimcore.decoders import DECODERS, layers_read
from flimcore.encoder import Encoder
from flimcore.layers import Layer


class Recipe(BaseRecipe):
    """All of a model but its encoder. ``off`` lists those of its `Model.kernels` that do not count.

    ``box_floor``, ``threshold``, ``blur`` and ``prominence`` are those of its `Cut`.
    """

    decoder: str
    box_floor: float
    threshold: float | None = None
    blur: float = 0
    prominence: float = 0
    off: tuple[int, ...] = ()
    epsilon: float
    validation: Validation | None = None

    @classmethod
    def of(cls, cut: Cut, **rest: Any) -> Recipe:
        """Return the recipe with a cut's values."""
        values = asdict(cut)
        return cls(box_floor=values.pop("floor"), **values, **rest)

    @property
    def cut(self) -> Cut:
        """How saliency becomes boxes."""
        return Cut(self.box_floor, self.threshold, self.blur, self.prominence)


@dataclass(frozen=True, eq=False)
class Model(Detector):
    """An encoder, and the recipe around it."""

    encoder: Encoder
    recipe: Recipe

    def encode(self, image: Array) -> list[Layer]:
        """Return the layers of an image that is prepared."""
        return self.encoder.encode(image)

    def find(self, prepared: Array) -> Detections:
        """Do what `predict` does, for an image that is prepared."""
        recipe = self.recipe
        saliency = self.encoder.saliency(prepared, recipe.decoder, recipe.off)
        return detect(saliency, prepared.shape, recipe.cut)

    def decode(self, layers: Sequence[Layer], shape: tuple[int, ...]) -> Detections:
        """Return what the layers show of an image of ``shape``."""
        recipe = self.recipe
        return detect(self.encoder.decode(layers, recipe.decoder, recipe.off), shape, recipe.cut)

    @cached_property
    def kernels(self) -> list[tuple[int, int]]:
        """The index of the layer and of the channel, for each kernel that the decoder reads."""
        read = list(enumerate(self.encoder.blocks))[layers_read(self.recipe.decoder)]
        return [(index, channel) for index, block in read for channel in range(len(block.kernels))]

    def describe(self) -> str:
        """Say in a few words what the model is."""
        blocks, recipe = self.encoder.blocks, self.recipe
        kernels = count(len(self.kernels) - len(recipe.off), "kernel")
        threshold = describe_threshold(recipe.cut, recipe.decoder)
        parts = [
            count(len(blocks), "layer")
            + f" on images shrunk {blocks[0].shape.shrink} times" * (blocks[0].shape.shrink > 1),
            INTENSITIES[recipe.preprocessing.intensity],
            f"markers at {format_ratio(blocks[0].achieved_ratio)}",
            f"the {recipe.decoder} decoder on {kernels}, cut at {threshold}",
            f"boxes from {100 * recipe.box_floor:.2g}% of the image"
            + f" and {recipe.prominence:.0%} of its best score" * bool(recipe.prominence),
        ]
        return "; ".join(parts)

    def report(self) -> dict[str, str]:
        """Say, by topic, what the model is, and if it was tuned, what was chosen and how surely."""
        lines = {"Model": self.describe()}
        if validation := self.recipe.validation:
            lines |= {
                "Chosen": validation.describe_choice(),
                "Expect": validation.describe_sureness(),
            }
        return lines

    def without(self, kernels: Iterable[int]) -> Model:
        """Return the model with just these of its `kernels` switched off."""
        off, total = tuple(sorted(set(kernels))), len(self.kernels)
        if not set(off) < set(range(total)):
            raise InputError(f"Switch off some of the kernels 0 to {total - 1}, but not all.")
        return self.changed(off=off)

    def changed(self, **values: Any) -> Model:
        """Return the model with other values in its recipe."""
        return replace(self, recipe=self.recipe.model_copy(update=values))

    def to_bytes(self) -> bytes:
        """Return the model's file."""
        return self.recipe.file_with(**arrays_of(self.encoder))

    def to_onnx(self) -> bytes:
        """Return the encoder as ONNX. Its input is what `prepare` gives, as (1, channels, h, w)."""
        from flimcore.runner import to_onnx

        graph = to_onnx(self.encoder.blocks)
        graph.metadata_props.add(key="recipe", value=self.recipe.model_dump_json())
        return bytes(graph.SerializeToString())

    @classmethod
    def of_file(cls, recipe: dict[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Return the model that a file holds."""
        if recipe["decoder"] not in DECODERS:
            raise NewerModelError
        return cls(encoder_of(arrays), Recipe.model_validate(recipe))

    @classmethod
    def of_result(cls, run: Run, row: Mapping[Any, Any]) -> Self:
        """Return the model behind a row of a run's metrics."""
        dataset, variant, seed = row["dataset"], row["variant"], row["seed"]
        recipe = Recipe.of(
            run.contender(dataset, variant, seed).cut,
            preprocessing=run.preprocessing(dataset, variant),
            decoder=row["decoder"],
            epsilon=run.manifest.flim.epsilon,
            training_images=run.manifest.trial(dataset, seed).split.training,
        )
        return cls(Encoder(run.encoder(dataset, variant, seed).blocks[: row["layer"]]), recipe)
