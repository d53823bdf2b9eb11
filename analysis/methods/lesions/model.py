"""The ensemble as a saliency method, and as a model that is saved and run on new frames."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from safetensors.numpy import load
from scipy.special import expit

from analysis.methods.lesions.frames import grid_for, working
from analysis.methods.lesions.maps import MODERATE_COLOUR
from analysis.methods.lesions.members import Member
from analysis.methods.lesions.points import COARSE, Outputs
from analysis.methods.lesions.settings import Backbone, LesionSettings
from analysis.methods.lesions.windows import SIZES, windows_of
from analysis.models.detector import BaseRecipe, Detector
from analysis.words import count
from flimcore import Array
from flimcore.boxes import Cut, Detections, detect
from flimcore.layers import Grid, Layer, Saliency, as_layers

POSITIVE = 0.5

# The shares of each size's windows that the second model scans, the third, and any later one.
_FOLLOWED = (1 / 8, 1 / 16, 1 / 32)
# The largest windows decide most frames, and a square frame has only so many.
_FEWEST_FOLLOWED = 9
_MAP_FIELD = 9


class LesionRecipe(BaseRecipe):
    """Thresholds are logits, one for each size. ``seconds`` is how long training took a worker."""

    method: str = LesionSettings.method
    backbone: Backbone
    side: int
    frame_thresholds: tuple[float, ...]
    point_thresholds: tuple[float, ...]
    apart: float
    cut: Cut
    seconds: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Scan(Saliency):
    """All that was found in a frame. Its saliency is the activation, or 0 in a negative frame.

    ``score`` is at least `POSITIVE` if a window passes its threshold. ``margins`` holds by how
    much each does, and ``points`` the lesions' ``x, y`` in the image.
    """

    outputs: Outputs
    margins: Array
    score: float
    points: Array


@dataclass(frozen=True, eq=False)
class LesionModel(Detector):
    """The folds' models, and the recipe around them."""

    members: Sequence[Member]
    recipe: LesionRecipe

    def geometry(self, shape: tuple[int, ...]) -> list[tuple[Grid, int]]:
        """Return both layers' grids and fields."""
        grid = grid_for(shape, self.recipe.side)
        return [(grid, _MAP_FIELD * grid.stride), (grid, math.ceil(SIZES[1] * min(shape[:2])))]

    def encode(self, image: Array) -> list[Layer]:
        """Return the seven maps; and each size's logits, beside map 4."""
        picture = working(image, self.recipe.side)
        stack = self.members[0].palette.stack(picture)
        logits, maps = self._logits(picture, stack), stack[..., 3:]
        second = np.dstack([windows_of(maps.shape[:2]).as_maps(logits), maps[..., MODERATE_COLOUR]])
        return as_layers([maps, second], self.geometry(image.shape))

    def _logits(self, picture: Array, stack: Array) -> Array:
        """Return each window's mean logit, asking further models about ever fewer of the best.

        Only the best of each size decide a frame. No window that was dropped may outdo those that
        all scanned.
        """
        windows, (first, *others) = windows_of(picture.shape[:2]), self.members
        bars = np.take(self.recipe.frame_thresholds, windows.sizes).astype(np.float32)
        margins, rows = first.logits(stack, windows.squares) - bars, np.arange(len(bars))
        for asked, member in enumerate(others, 1):
            kept = np.ceil(_FOLLOWED[:asked][-1] * np.bincount(windows.sizes)).astype(int)
            ranked = rows[np.argsort(-margins[rows], kind="stable")]
            rows = np.concatenate(
                [
                    ranked[windows.sizes[ranked] == size][:most]
                    for size, most in enumerate(kept.clip(_FEWEST_FOLLOWED))
                ]
            )
            own = member.logits(member.palette.stack(picture), windows.squares[rows]) - bars[rows]
            margins[rows] += (own - margins[rows]) / (asked + 1)
        return np.minimum(margins, margins[rows].max()) + bars

    def decode(self, layers: Sequence[Layer], decoder: str = "activation") -> Scan:
        """Return what the last layer shows."""
        recipe, layer = self.recipe, layers[-1]
        windows = windows_of(layer.features.shape[:2])
        outputs = Outputs(windows.of_maps(layer.features), np.array(layer.features[..., -1]))
        margins = outputs.logits - np.take(recipe.frame_thresholds, windows.sizes)
        score = float(expit(margins.max()))
        points = outputs.points(np.array(recipe.point_thresholds), recipe.apart)
        activation = outputs.activation / (outputs.activation.max() or 1)
        return Scan(
            activation * score * (score >= POSITIVE),
            layer.grid.shrunk(COARSE),
            np.ones(layer.features.shape[2]),
            outputs=outputs,
            margins=margins,
            score=score,
            points=layer.grid.stride * points[: len(points) * (score >= POSITIVE)],
        )

    def find(self, prepared: Array) -> Detections:
        """Box the activation of a positive frame. The result has its ``points`` too."""
        scan = self.decode(self.encode(prepared))
        return replace(detect(scan, prepared.shape, self.recipe.cut), points=scan.points)

    def scan(self, image: ArrayLike | str | Path) -> Scan:
        """Return a frame's ``score``, its ``points`` and its activation."""
        return self.decode(self.encode(self.prepare(image)))

    def embedding(self, prepared: Array, scan: Scan) -> Array:
        """Return what the first model makes of a frame's best window."""
        member, best = self.members[0], scan.outputs.windows.squares[[scan.margins.argmax()]]
        return member.embeddings(member.palette.stack(working(prepared, member.side)), best)[0]

    def describe(self) -> str:
        """Say in a few words what the model is."""
        kind = self.recipe.backbone if self.members[0].weights else "the colour map"
        frames = count(len(self.training_images), "frame")
        return f"a lesion detector of {count(len(self.members), 'model')} of {kind}, from {frames}"

    def to_bytes(self) -> bytes:
        """Return the model's file, which holds a safetensors file for each member."""
        files = (np.frombuffer(member.to_bytes(), np.uint8) for member in self.members)
        return self.recipe.file_with(**{f"member{n:02}": file for n, file in enumerate(files)})

    @classmethod
    def of_file(cls, recipe: dict[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Return the model that a file holds."""
        own = LesionRecipe.model_validate(recipe)
        files = (load(arrays[name].tobytes()) for name in sorted(arrays) if name != "recipe")
        return cls([Member.of(file, own.backbone, own.side) for file in files], own)
