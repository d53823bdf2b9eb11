"""The files of markers and encoders. Neither holds a pickle."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from flimcore import Array
from flimcore.architecture import BlockShape
from flimcore.blocks import Block
from flimcore.encoder import Encoder
from flimcore.markers import Markers
from flimcore.normalization import Normalization
from flimcore.readout import Readout

_SHAPE = TypeAdapter(BlockShape)


def write_markers(
    file: BinaryIO,
    images: Sequence[str],
    radii: Sequence[int],
    by_ratio: Mapping[str, Sequence[Markers]],
) -> None:
    """Write the markers of each ratio and training image as one table, a row for each pixel."""
    tables = [
        pd.DataFrame(
            {
                "ratio": ratio,
                "image": image,
                "radius": radius,
                "marker": each.ids,
                "x": each.columns,
                "y": each.rows,
                "is_object": each.is_object,
                "weight": each.weights,
            }
        )
        for ratio, markers in by_ratio.items()
        for image, radius, each in zip(images, radii, markers, strict=True)
    ]
    pd.concat(tables).to_parquet(file, index=False)


def read_markers(path: Path, ratio: str) -> dict[str, Markers]:
    """Return each training image's markers at one ratio. Those at 1:1 are the disks."""
    table = pd.read_parquet(path, filters=[("ratio", "==", ratio)])
    columns = ("y", "x", "marker", "is_object", "weight")
    return {
        str(image): Markers(*(rows[name].to_numpy() for name in columns))
        for image, rows in table.groupby("image", sort=False)
    }


def disk_radii(path: Path) -> list[int]:
    """Return the radii that the disks came to have."""
    return pd.read_parquet(path, columns=["radius"])["radius"].unique().tolist()


def write_encoder(file: BinaryIO, encoder: Encoder) -> None:
    """Write an encoder's file."""
    np.savez(file, **arrays_of(encoder))


def arrays_of(encoder: Encoder) -> dict[str, Any]:
    """Return an encoder as NumPy arrays named ``layer1/kernels`` and so on."""
    return {
        f"layer{number}/{name}": value
        for number, block in enumerate(encoder.blocks, 1)
        for name, value in {
            "shape": _SHAPE.dump_json(block.shape).decode(),
            "mean": block.normalization.mean,
            "scale": block.normalization.scale,
            "kernels": block.kernels,
            "is_object": block.is_object,
            "achieved_ratio": block.achieved_ratio,
            **{
                f"readout_{k}": v for k, v in (vars(block.readout) if block.readout else {}).items()
            },
        }.items()
    }


@lru_cache(maxsize=64)
def load_encoder(path: Path) -> Encoder:
    """Read what `write_encoder` wrote. A file's name is its digest, so it is read only once."""
    with np.load(path) as arrays:
        return encoder_of(arrays)


def encoder_of(arrays: Mapping[str, Array]) -> Encoder:
    """Return the encoder among the arrays of a file."""
    layers = [name.removesuffix("shape") for name in arrays if name.endswith("/shape")]
    return Encoder(
        tuple(
            Block(
                _SHAPE.validate_json(str(arrays[f"{layer}shape"])),
                Normalization(arrays[f"{layer}mean"], arrays[f"{layer}scale"]),
                arrays[f"{layer}kernels"],
                arrays[f"{layer}is_object"],
                float(arrays[f"{layer}achieved_ratio"]),
                _readout(arrays, layer),
            )
            for layer in layers
        )
    )


def _readout(arrays: Mapping[str, Array], layer: str) -> Readout | None:
    if f"{layer}readout_bias" not in arrays:
        return None
    weights, means, bias = (arrays[f"{layer}readout_{n}"] for n in ("weights", "means", "bias"))
    return Readout(weights, means, float(bias))
