"""A selection of an image's pixels, its form in a link, and what sets it apart."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.palette import CLASS_NAMES
from flimcore import Array
from flimcore.layers import Grid, Layer

_MOST_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class Selection:
    """Chosen cells of some grid. On another grid, a cell is chosen when its centre is."""

    grid: Grid
    cells: Array

    @classmethod
    def of_box(cls, box: Sequence[float], shape: tuple[int, ...]) -> Selection:
        """Return the pixels of a box in an image of ``shape``."""
        x0, y0, x1, y1 = (round(side) for side in box)
        cells = np.zeros(shape[:2], bool)
        cells[y0:y1, x0:x1] = True
        return cls(Grid(), cells)

    @classmethod
    def from_text(cls, text: str) -> Selection | None:
        """Read what `to_text` or the browser wrote. Anything else is no selection."""
        try:
            *numbers, packed = text.split("~")
            rows, columns, stride, twice_offset = map(int, numbers)
            if min(rows, columns, stride) < 1 or rows * columns > _MOST_CELLS:
                return None
            data = base64.urlsafe_b64decode(packed + "==")
            bits = zlib.decompressobj().decompress(data, -(-rows * columns // 8))
            cells = np.unpackbits(np.frombuffer(bits, np.uint8))[: rows * columns]
            return cls(Grid(stride, twice_offset / 2), cells.reshape(rows, columns).astype(bool))
        except ValueError, zlib.error:
            return None

    def to_text(self) -> str:
        """Return the grid's numbers and the deflated bits, in characters that a link keeps."""
        packed = base64.urlsafe_b64encode(zlib.compress(np.packbits(self.cells).tobytes(), 9))
        numbers = (*self.cells.shape, self.grid.stride, round(2 * self.grid.offset))
        return "~".join([*map(str, numbers), packed.decode().rstrip("=")])

    def mask(self, shape: tuple[int, ...]) -> Array:
        """Return which pixels of an image of ``shape`` are chosen."""
        return Grid().sample(self.cells, shape, self.grid)

    def on(self, layer: Layer) -> Array:
        """Return which of a layer's cells are chosen."""
        return layer.grid.sample(self.cells, layer.features.shape, self.grid)


def class_mix(selection: Selection, classes: Array) -> pd.DataFrame:
    """Return each class's selected pixels, as a share of the selection and of the class."""
    chosen = classes[selection.mask(classes.shape)]
    return pd.DataFrame(
        {
            "class": name,
            "pixels": (pixels := int((chosen == label).sum())),
            "share_of_selection": pixels / max(len(chosen), 1),
            "share_of_class": pixels / (classes == label).sum(),
        }
        for label, name in CLASS_NAMES.items()
        if (classes == label).any()
    )


def channel_contrasts(layer: Layer, chosen: Array) -> pd.DataFrame:
    """Return how far each channel's mean in the chosen cells lies from the rest's, largest first.

    The contrast is in standard deviations, the two sides' variances counting equally.
    """
    inside, outside = (layer.features[cells].astype(float) for cells in (chosen, ~chosen))
    difference = inside.mean(axis=0) - outside.mean(axis=0)
    deviation = np.sqrt((inside.var(axis=0) + outside.var(axis=0)) / 2)
    table = pd.DataFrame(
        {
            "channel": np.arange(len(difference)),
            "selected_mean": inside.mean(axis=0),
            "other_mean": outside.mean(axis=0),
            "contrast": difference / np.maximum(deviation, 1e-3 * np.abs(difference) + 1e-30),
        }
    )
    return table.sort_values("contrast", key=abs, ascending=False, kind="stable")
