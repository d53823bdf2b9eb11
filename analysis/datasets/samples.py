"""Synthetic data sets in the manner of the papers' own, for trying the product offline.

They show how flimboard works. They are no evidence of how well a method does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from analysis.datasets import painting
from analysis.datasets.dataset import SYNTHETIC_NOTICE
from analysis.errors import InputError
from analysis.files import atomic
from analysis.tasks import Workers


@dataclass(frozen=True)
class Sample:
    """How to paint one of a sample's images, and the command that it is meant for."""

    paint: Callable[[Generator], painting.Scene]
    command: str = "study"


SAMPLES = {
    "eggs": Sample(painting.eggs),
    "ships": Sample(painting.ships),
    "brain": Sample(painting.brain),
    "triangles": Sample(painting.triangles, "attention"),
}


def write_sample(
    kind: str, out: Path, *, images: int = 30, seed: int = 0, workers: Workers | None = None
) -> None:
    """Write a synthetic data set into a new folder, as ``images/`` and ``masks/``.

    Colour images have 8 bits, and grey ones 12 bits in 16-bit files, as scanners write them.
    Writing the same sample to the same folder again changes nothing.
    """
    if kind not in SAMPLES:
        raise InputError(f"{kind!r} is no sample. Choose among {', '.join(SAMPLES)}.")
    notice = f"Synthetic data, drawn by flimboard: {kind}, {images} images, seed {seed}.\n".encode()
    notice_path = out / SYNTHETIC_NOTICE
    same_sample = notice_path.is_file() and notice_path.read_bytes() == notice
    if out.exists() and not same_sample and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already holds other files. Give a new or empty folder as --out.")
    with atomic(notice_path) as file:
        file.write(notice)

    def write(number: int) -> None:
        rng = np.random.default_rng([seed, number])
        scene = SAMPLES[kind].paint(rng)
        image = np.clip(scene.image + rng.normal(0, 0.008, scene.image.shape), 0, 1).squeeze()
        pixels = (image * 255).astype("u1") if image.ndim == 3 else (image * 4095).astype("u2")
        for folder, array in (("images", pixels), ("masks", scene.mask.astype("u1") * 255)):
            path = out / folder / f"{kind}-{number + 1:04}.png"
            if not path.exists():
                with atomic(path) as file:
                    Image.fromarray(array).save(file, "PNG", compress_level=1)

    (workers or Workers()).map(f"Drawing {kind}", write, range(images))
