"""Projections beside openTSNE's and umap-learn's defaults, with the peers on all cores.

Also writes the t-SNE pictures side by side, and profiles a step of openTSNE's optimizer.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import openTSNE
import umap
from openTSNE.affinity import PerplexityBasedNN
from sklearn.manifold import trustworthiness

import flimboard
from analysis.projection.effort import EFFORTS
from analysis.projection.quality import neighbour_recall
from benchmarks.common import WORK, real_run, report, timed
from flimcore import Array

# Each is the run's shown image, which is a scored one; the efforts were set on training images.
SPACES = (
    ("schisto", "10:1 detached", 1),
    ("schisto", "1:10 attached", 1),
    ("planes", "1:50 detached", 1),
    ("planes", "10:1 attached", 1),
    ("bleeding", "10:1 detached", 2),
    ("polyps", "1:1", 1),
    ("signs", "1:10 detached", 1),
)


def scores(points: Array, labels: Array, layout: Array) -> Array:
    """Return 30-neighbour recall in the background and in the object, and trustworthiness."""
    rng = np.random.default_rng(0)
    queries = [rng.permutation(np.flatnonzero(labels == label))[:2000] for label in (0, 1)]
    sample = rng.permutation(len(points))[:5000]
    trust = trustworthiness(points[sample], layout[sample], n_neighbors=10)
    return np.array([*(neighbour_recall(points, layout, each) for each in queries), trust])


def compare(points: Array, labels: Array, method: str, peer: Any) -> Iterator[tuple[dict, Array]]:
    """Yield a row and a layout for the peer, and for each of our qualities."""
    peer_seconds, layout = timed(peer, points)
    theirs = scores(points, labels, np.asarray(layout))
    for quality in ("peer", "final", "preview"):
        seconds = peer_seconds
        if quality != "peer":
            seconds, layout = timed(flimboard.project, points, method, quality, repeats=3)
        ours = scores(points, labels, np.asarray(layout))
        yield (
            {
                "quality": quality,
                "seconds": seconds,
                "faster": peer_seconds / seconds,
                "recall_background": ours[0],
                "recall_object": ours[1],
                "share_background": ours[0] / theirs[0],
                "share_object": ours[1] / theirs[1],
                "trust": ours[2],
                "trust_gap": ours[2] - theirs[2],
            },
            np.asarray(layout),
        )


def library_steps(points: Array) -> dict[str, float]:
    """Time openTSNE's optimizer alone, from our preview, with our neighbours and iterations."""
    effort = EFFORTS["final"]
    affinities = PerplexityBasedNN(
        points, effort.perplexity, k_neighbors=effort.neighbours, n_jobs=-1
    )
    start = flimboard.project(points, quality="preview").astype(float)
    embedding = openTSNE.TSNEEmbedding(
        start, affinities, negative_gradient_method="fft", n_jobs=-1, ints_in_interval=2
    )
    return {"steps": effort.iterations, "seconds": timed(embedding.optimize, effort.iterations)[0]}


def main() -> None:
    """Run the benchmark."""
    warnings.simplefilter("ignore", FutureWarning)
    peers = {
        "tsne": lambda points: openTSNE.TSNE(n_jobs=-1, random_state=0).fit(points),
        "umap": lambda points: umap.UMAP().fit_transform(points),
    }
    spaces = {}
    for name, variant, layer in SPACES:
        run = real_run(name)
        found = flimboard.features(run, run.manifest.shown[name], variant=variant, layer=layer)
        spaces[f"{name} {variant}"] = found.layers[layer]
    first = next(iter(spaces.values())).features
    report("openTSNE's optimizer", [library_steps(first)])
    for warm_up in (peers["umap"], lambda points: flimboard.project(points, "umap")):
        warm_up(first)
    for method, peer in peers.items():
        figure, axes = plt.subplots(3, len(spaces), figsize=(4 * len(spaces), 12), layout="tight")
        rows = []
        for column, (name, space) in zip(axes.T, spaces.items(), strict=True):
            results = compare(space.features, space.labels, method, peer)
            for panel, (row, layout) in zip(column, results, strict=True):
                rows.append({"space": name, "points": len(layout)} | row)
                panel.scatter(*layout.T, s=0.7, lw=0, c=np.where(space.labels == 1, "r", "C0"))
                panel.set(title=f"{name}: {row['quality']}", aspect=1, xticks=[], yticks=[])
        report(method, rows)
        figure.savefig(WORK / f"{method}.png", dpi=90)


if __name__ == "__main__":
    main()
