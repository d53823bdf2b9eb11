"""How much work each quality of projection gets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """Neighbours are sought under ``probes`` landmarks. ``epochs`` are UMAP's, the rest t-SNE's.

    ``iterations`` are for 40,000 points or more; fewer points get up to twice as many.
    ``spacing`` is that of the repulsion's mesh, in t-SNE's units.
    """

    probes: int
    neighbours: int
    perplexity: float
    iterations: int
    spacing: float
    epochs: int


EFFORTS = {
    "preview": Effort(
        probes=4, neighbours=15, perplexity=12, iterations=28, spacing=0.9, epochs=35
    ),
    "final": Effort(
        probes=10, neighbours=32, perplexity=24, iterations=100, spacing=0.65, epochs=100
    ),
}
