"""Cases cut out of any data set that has masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from analysis.datasets.dataset import Dataset
from analysis.datasets.reading import read_dataset
from analysis.datasets.split import split_dataset
from analysis.datasets.truth import MASKS
from analysis.errors import InputError
from analysis.methods.shapes.cases import Cases, band_across
from analysis.methods.shapes.poses import SIDE
from analysis.methods.shapes.settings import ShapeSettings
from analysis.tasks import Workers
from flimcore import OBJECT, Array
from flimcore.parts import Parts

# A window is so many times its object's box, give or take this share, which hides the true pose.
_MARGIN, _JITTER = 1.5, 0.08
_LEAST_PIXELS = 10


@dataclass(frozen=True)
class Window:
    """A square of an image's pixels, which may reach beyond it."""

    left: int
    top: int
    side: int

    @classmethod
    def around(cls, box: Array, jitter: Sequence[float] | Array = (0, 0, 0)) -> Window:
        """Return the window of a box, moved along and down and grown by shares of its side."""
        side = max(round(_MARGIN * (box[2:] - box[:2]).max() * (1 + jitter[2])), 4)
        corner = (box[:2] + box[2:] - side) / 2 + side * np.array(jitter[:2])
        return cls(round(corner[0]), round(corner[1]), side)

    def cut(self, values: Array, label: int | None = None) -> Array:
        """Return an image or map within the window, `SIDE` wide; or where it has a ``label``."""
        rows, columns = (
            np.arange(start, start + self.side).clip(0, length - 1)
            for start, length in zip((self.top, self.left), values.shape, strict=False)
        )
        within = values[np.ix_(rows, columns)]
        within = within if label is None else within == label
        how = cv2.INTER_AREA if self.side > SIDE else cv2.INTER_LINEAR
        return cv2.resize(within.astype(np.float32), (SIDE, SIDE), interpolation=how)

    def pixels(self, mask: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """Return the rows and columns, in an image of some shape, of a mask of the window."""
        rows, columns = np.nonzero(cv2.resize(mask.astype(np.float32), (self.side,) * 2) >= 0.5)
        rows, columns = rows + self.top, columns + self.left
        within = (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
        return rows[within], columns[within]


def require_masks(dataset: Dataset) -> None:
    """Refuse a data set whose truth has no outlines."""
    if boxed := [entry for entry in dataset.images if entry.truth_format != MASKS]:
        raise InputError(
            f"{dataset.root / boxed[0].name} has {boxed[0].truth_format}, and shapes need a mask."
        )


def some_objects(
    dataset: Dataset, names: Sequence[str], most: int, seed: int
) -> dict[str, list[int]]:
    """Return, by image, the numbers of up to ``most`` of some images' objects."""
    objects = [(name, number) for name in names for number in range(len(dataset.entry(name).boxes))]
    chosen = sorted(
        objects[n] for n in np.random.default_rng(seed).permutation(len(objects))[:most]
    )
    return {name: [n for _, n in own] for name, own in groupby(chosen, lambda pair: pair[0])}


def object_cases(root: Path, settings: ShapeSettings, workers: Workers) -> tuple[Cases, Cases]:
    """Return training and test cases, from the objects of a data set's two halves."""
    dataset, looks = read_dataset(root, settings.data, workers=workers)
    require_masks(dataset)
    split = split_dataset(dataset, looks, settings.seed, use_list=False, share="half")

    def cases(names: Sequence[str], most: int, hidden: float) -> Cases:
        objects = some_objects(dataset, names, most, settings.seed)
        found = workers.map(
            "Cutting out",
            lambda name: _cut(dataset, name, objects[name], hidden, settings.seed),
            list(objects),
        )
        if not any(found):
            raise InputError(f"The objects of {root} are too thin to have a shape.")
        return Cases.of([row for rows in found for row in rows])

    return cases(split.training, settings.training_shapes, 0), cases(
        split.scored, settings.test_shapes, settings.hidden
    )


def _cut(
    dataset: Dataset, name: str, numbers: list[int], hidden: float, seed: int
) -> list[tuple[str, str, str, Array, Array]]:
    example, entry, rows = dataset.load(name), dataset.entry(name), []
    parts = Parts(example.classes == OBJECT)
    for number in numbers:
        rng = np.random.default_rng([seed, int(entry.digest, 16), number])
        window = Window.around(parts.boxes[number], rng.uniform(-_JITTER, _JITTER, 3))
        image, mask = window.cut(example.picture), window.cut(parts.labels, number + 1) >= 0.5
        if _LEAST_PIXELS <= mask.sum() < mask.size:
            image[band_across(mask, hidden, rng)] = np.median(image[~mask], axis=0)
            own = f"{name}#{number + 1}" if len(entry.boxes) > 1 else name
            rows.append((own, entry.patient or name, "", np.rint(image).astype(np.uint8), mask))
    return rows
