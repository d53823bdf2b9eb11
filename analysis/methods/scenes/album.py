"""A folder of images for each class, read into all that retrieval needs of them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pandas as pd

from analysis.datasets.appearance import Appearance, all_similarities, appearance_of
from analysis.datasets.images import read_pixels
from analysis.datasets.intensity import Profile, choose_preprocessing, profile_of
from analysis.datasets.layout import find_images
from analysis.datasets.roles import names_a_split, shared_start
from analysis.datasets.split import deal, joined
from analysis.drilldown.pictures import jpeg_bytes, picture_in
from analysis.errors import InputError
from analysis.files import digest
from analysis.methods.scenes import cells
from analysis.methods.scenes.hypotheses import CELLS, HYPOTHESES, SIDE, reduced
from analysis.methods.scenes.settings import SceneSettings
from analysis.settings import DataSettings
from analysis.tasks import Workers
from analysis.words import count
from flimcore import Array
from flimcore.encoder import Encoder
from flimcore.preprocessing import Preprocessing

MOST_IMAGES = 30_000

_BINS = 4


@dataclass(frozen=True, eq=False)
class Album:
    """A row for each image: ``image, concept, pool, jpeg, reduced, histogram, cells``.

    Examples and feedback come from the ``pool``. The other images are for testing.
    """

    table: pd.DataFrame

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def names(self) -> list[str]:
        """The images' paths within their folder."""
        return self.table["image"].tolist()

    @cached_property
    def pool(self) -> Array:
        """Which images are in the pool."""
        return self.table["pool"].to_numpy()

    @cached_property
    def reduced(self) -> Array:
        """The reduced images."""
        return self._stacked("reduced").reshape(len(self), SIDE, SIDE, 3)

    @cached_property
    def histograms(self) -> Array:
        """The square roots of each image's shares of 4×4×4 colours."""
        return self._stacked("histogram")

    def shows(self, concept: str) -> Array:
        """Return which images are of a class."""
        return (self.table["concept"] == concept).to_numpy()

    def bags(self, hypothesis: str, rows: Array | slice) -> Array:
        """Return some images' bags."""
        images = self._cells if hypothesis == CELLS else self.reduced
        return HYPOTHESES[hypothesis].bags(images[rows])

    def picture(self, row: int) -> Array:
        """Return an image, small and square."""
        return picture_in(self.table["jpeg"].iloc[row])

    def write(self, file: BinaryIO) -> None:
        """Write the table."""
        self.table.to_parquet(file, index=False)

    @cached_property
    def _cells(self) -> Array:
        return self._stacked("cells").reshape(len(self), SIDE, SIDE, -1)

    def _stacked(self, column: str) -> Array:
        return np.stack(self.table[column].tolist())


@dataclass(frozen=True, eq=False)
class Reading:
    """An album, what made it of the files, and a digest of those."""

    album: Album
    preprocessing: Preprocessing
    encoder: Encoder
    digest: str


def read_album(root: Path, settings: SceneSettings, workers: Workers) -> Reading:
    """Read the images, and deal half of each class to the pool, near-duplicates together."""
    _, names, masks = find_images(root)
    names = sorted(names + masks)  # A class may well be called "masks" or "labels".
    concepts = _classes(root, names)

    def read(name: str) -> tuple[Array, Profile, Appearance]:
        pixels = read_pixels(root / name)
        if (profile := profile_of(pixels, root / name)).channels not in (1, 3):
            raise InputError(f"{root / name} has {profile.channels} channels. Save it as RGB.")
        small = cells.square(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
        return np.atleast_3d(small).astype(pixels.dtype), profile, appearance_of(pixels)

    smalls, profiles, looks = zip(*workers.map(f"Reading {root.name}", read, names), strict=True)
    rule, contents = (
        choose_preprocessing(profiles, DataSettings(lab=False)),
        [digest(s.data) for s in smalls],
    )
    copies = pd.factorize(np.array(contents))[0]
    kin = (
        (np.minimum(row, 1) > settings.duplicate_similarity) | (copies == own)
        for own, row in zip(copies, all_similarities(looks, looks), strict=True)
    )
    kinds = pd.factorize(np.array(concepts))[0]
    pool = deal(joined(kin, len(names)), kinds, 2, settings.split_seed) == 0
    some = np.random.default_rng(settings.split_seed).permutation(np.flatnonzero(pool))
    examples = [rule.picture(smalls[n]) for n in some[: cells.FITTED_ON]]
    (encoder,) = workers.map("Fitting", lambda own: cells.fit_cells(own, 0), [examples])
    rows = workers.map("Encoding", lambda small: _describe(rule.picture(small), encoder), smalls)
    table = pd.DataFrame({"image": names, "concept": concepts, "pool": pool}).join(
        pd.DataFrame(rows)
    )
    return Reading(Album(table), rule, encoder, digest(names, contents))


def _classes(root: Path, names: list[str]) -> list[str]:
    """Return each image's class, the first folder in which the paths differ, splits aside."""
    if len(names) > MOST_IMAGES:
        raise InputError(f"{root} has {len(names):,} images, and the limit is {MOST_IMAGES:,}.")
    folders = [[f for f in name.split("/")[:-1] if not names_a_split(f)] for name in names]
    depth = shared_start(folders)
    loose = [name for name, own in zip(names, folders, strict=True) if len(own) == depth]
    if loose:
        raise InputError(
            f"{root} has {count(len(loose), 'image')} in no class, such as {loose[0]}. Put each "
            "image in the folder of its class, with two classes or more."
        )
    return [own[depth] for own in folders]


def _describe(picture: Array, encoder: Encoder) -> dict[str, object]:
    counts = cv2.calcHist([picture], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3).ravel()
    return {
        "jpeg": jpeg_bytes(picture),
        "reduced": reduced(picture).ravel(),
        "histogram": np.sqrt(counts / counts.sum()),
        "cells": cells.cells_of(encoder, picture).ravel(),
    }
