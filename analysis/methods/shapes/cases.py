"""What an experiment works on: small pictures of one object each, some of them partly hidden."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import BinaryIO

import numpy as np

from flimcore import Array


@dataclass(frozen=True, eq=False)
class Cases:
    """Arrays by case. ``images`` are 8-bit, and ``masks`` show the whole object.

    Cases of one ``unit``, such as a patient, are not independent. Only digits have ``labels``.
    """

    names: Array
    units: Array
    labels: Array
    images: Array
    masks: Array

    @classmethod
    def of(cls, rows: Sequence[tuple[str, str, str, Array, Array]]) -> Cases:
        """Join the values of single cases."""
        return cls(*map(np.array, zip(*rows, strict=True)))

    def image(self, place: int) -> Array:
        """Return one image in [0, 1]."""
        return self.images[place].astype(np.float32) / 255

    def picture(self, place: int) -> Array:
        """Return one image as 8-bit RGB."""
        return np.ascontiguousarray(np.broadcast_to(self.images[place], (*self.masks.shape[1:], 3)))


def write_cases(file: BinaryIO, training: Cases, test: Cases) -> None:
    """Write arrays named ``training/images``, ``test/masks`` and so on."""
    parts = {"training": training, "test": test}
    arrays = {f"{part}/{k}": v for part, cases in parts.items() for k, v in vars(cases).items()}
    np.savez_compressed(file, **arrays)


def read_cases(path: Path) -> tuple[Cases, Cases]:
    """Read the training and the test cases."""
    with np.load(path) as arrays:
        training, test = (
            Cases(*(arrays[f"{part}/{field.name}"] for field in fields(Cases)))
            for part in ("training", "test")
        )
    return training, test


def band_across(mask: Array, share: float, rng: np.random.Generator) -> Array:
    """Return a straight band, at a random place and angle, that covers a share of a mask."""
    angle, first = rng.uniform(0, np.pi), rng.uniform(0, 1 - share)
    rows, columns = np.indices(mask.shape)
    across = columns * np.cos(angle) + rows * np.sin(angle)
    low, high = np.quantile(across[mask], [first, first + share])
    return (low <= across) & (across < high)
