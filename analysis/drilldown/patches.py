"""The markers' patches under each kind of normalization: the paper's Figures 2 and 3."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.run import Run, Space
from analysis.variants import BALANCED
from flimcore import Array
from flimcore.encoder import shrink
from flimcore.kernels import kernel_angles, marker_patches
from flimcore.layers import Grid
from flimcore.normalization import by_all_pixels, identity


@dataclass(frozen=True, eq=False)
class PatchCloud:
    """Patches as ``x, y, class``, and the mean angle between object and background ones.

    ``spread`` holds the share of pairs, ``within`` a class and ``between`` the classes, whose
    angle lies in each bin around ``degrees``.
    """

    points: pd.DataFrame
    angle: float
    spread: pd.DataFrame


def patch_clouds(run: Run, space: Space, most: int = 800) -> dict[str, PatchCloud]:
    """Return the disks' patches at a layer's input: raw, z-scored, and as the encoder has them.

    Each cloud lies in the plane *through the origin* that keeps most of it, since a convolution
    sees angles about the origin. The angle is measured before that projection.
    """
    encoder = run.encoder(space.dataset, space.variant, space.seed)
    block = encoder.blocks[space.layer - 1]
    inputs, markers = [], []
    for name, disks in run.markers(space.dataset, BALANCED, space.seed).items():
        image, grid = run.prepared(space.dataset, name, space.variant), Grid()
        if space.layer > 1:
            layer = encoder.encode(image)[space.layer - 2]
            image, grid = layer.features, layer.grid
        inputs.append(shrink(image, block.shape.shrink))
        markers.append(disks.on_grid(grid.shrunk(block.shape.shrink), inputs[-1].shape))
    normalizations = {
        "Not normalized": identity(inputs, markers, 0),
        "By all pixels": by_all_pixels(inputs, markers, run.manifest.flim.epsilon),
        f"As in {space.variant}": block.normalization,
    }
    is_object = np.concatenate([each.is_object for each in markers])
    sample = np.random.default_rng(0).permutation(len(is_object))[:most]
    clouds = {}
    for name, normalization in normalizations.items():
        pairs = zip(inputs, markers, strict=True)
        patches = np.concatenate([marker_patches(*p, normalization, block.shape) for p in pairs])
        patches = patches[sample].reshape(len(sample), -1)
        plane = np.linalg.svd(patches, full_matrices=False)[2][:2]
        points = pd.DataFrame(patches @ plane.T).reindex(columns=[0, 1], fill_value=0.0)
        points = points.set_axis(["x", "y"], axis=1)
        points["class"] = np.where(is_object[sample], "object", "background")
        units = patches / np.maximum(np.linalg.norm(patches, axis=1, keepdims=True), 1e-30)
        angle = kernel_angles(units, is_object[sample])[0]
        clouds[name] = PatchCloud(points, angle, _spread(units, is_object[sample]))
    return clouds


def _spread(units: Array, is_object: Array) -> pd.DataFrame:
    first, second = np.triu_indices(len(units), 1)
    angles = np.degrees(np.arccos(np.clip(units @ units.T, -1, 1)))[first, second]
    same, edges = is_object[first] == is_object[second], np.arange(0, 181, 6)
    shares = {
        name: np.histogram(angles[pairs], edges)[0] / max(pairs.sum(), 1)
        for name, pairs in (("within", same), ("between", ~same))
    }
    return pd.DataFrame({"degrees": edges[:-1] + 3} | shares)
