"""Synthetic data sets in the manner of the papers' own, for trying the product offline.

They show how flimboard works. They are no evidence of how well a method does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from analysis.datasets import painting
from analysis.datasets.dataset import SYNTHETIC_NOTICE
from analysis.errors import InputError
from analysis.files import atomic
from analysis.tasks import Workers
from flimcore import Array


@dataclass(frozen=True)
class _Job:
    kind: str
    out: Path
    images: int
    seed: int
    workers: Workers


def _with_masks(paint: Callable[[Generator], painting.Scene], job: _Job) -> None:
    def write(number: int) -> None:
        rng = np.random.default_rng([job.seed, number])
        scene, name = paint(rng), f"{job.kind}-{number + 1:04}.png"
        _save(job.out / "images" / name, _photographed(scene))
        _save(job.out / "masks" / name, scene.mask.astype("u1") * 255)

    job.workers.map(f"Drawing {job.kind}", write, range(job.images))


def _landscapes(job: _Job) -> None:
    """Write a folder for each kind of landscape."""

    def write(number: int) -> None:
        kind = painting.LANDSCAPES[number % len(painting.LANDSCAPES)]
        scene = painting.landscape(np.random.default_rng([job.seed, number]), kind)
        _save(job.out / kind / f"{number + 1:04}.png", _photographed(scene))

    job.workers.map(f"Drawing {job.kind}", write, range(job.images))


def _photographed(scene: painting.Scene) -> Array:
    """Colour images have 8 bits, and grey ones 12 bits in 16-bit files, as scanners write them."""
    image = np.clip(scene.image + scene.rng.normal(0, 0.008, scene.image.shape), 0, 1).squeeze()
    return (image * 255).astype("u1") if image.ndim == 3 else (image * 4095).astype("u2")


def _save(path: Path, pixels: Array) -> None:
    if not path.exists():
        with atomic(path) as file:
            Image.fromarray(pixels).save(file, "PNG", compress_level=1)


def _digits(job: _Job) -> None:
    """Write digits and their labels as MNIST's idx files."""
    labels = np.arange(job.images) % 10
    images = [
        painting.digit(np.random.default_rng([job.seed, n]), n % 10) for n in range(job.images)
    ]
    for name, array in (("images", np.array(images)), ("labels", labels.astype(np.uint8))):
        with atomic(job.out / f"digits-{name}-idx{array.ndim}-ubyte") as file:
            file.write(
                np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes() + array.tobytes()
            )


@dataclass(frozen=True)
class Sample:
    """How to write a sample, the command that it is meant for, and its usual number of images."""

    write: Callable[[_Job], None]
    command: str = "study"
    images: int = 30


SAMPLES = {
    "eggs": Sample(partial(_with_masks, painting.eggs)),
    "ships": Sample(partial(_with_masks, painting.ships)),
    "brain": Sample(partial(_with_masks, painting.brain)),
    "triangles": Sample(partial(_with_masks, painting.triangles), "attention"),
    "digits": Sample(_digits, "shapes", 200),
    "landscapes": Sample(_landscapes, "scenes", 160),
    "capsule": Sample(partial(_with_masks, painting.capsule), "lesions", 60),
}


def write_sample(
    kind: str,
    out: Path,
    *,
    images: int | None = None,
    seed: int = 0,
    workers: Workers | None = None,
) -> None:
    """Write a synthetic data set into a new folder. Writing it there again changes nothing."""
    if kind not in SAMPLES:
        raise InputError(f"{kind!r} is no sample. Choose among {', '.join(SAMPLES)}.")
    images = images or SAMPLES[kind].images
    notice = f"Synthetic data, drawn by flimboard: {kind}, {images} images, seed {seed}.\n".encode()
    notice_path = out / SYNTHETIC_NOTICE
    same_sample = notice_path.is_file() and notice_path.read_bytes() == notice
    if out.exists() and not same_sample and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already holds other files. Give a new or empty folder as --out.")
    with atomic(notice_path) as file:
        file.write(notice)
    SAMPLES[kind].write(_Job(kind, out, images, seed, workers or Workers()))
