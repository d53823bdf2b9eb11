"""A FLIM study's methods paragraph, with the run's true settings."""

from collections.abc import Iterator
from contextlib import suppress

from analysis.datasets.dataset import Dataset
from analysis.description import describe_rival
from analysis.exhibits.citing import Cite, Methods
from analysis.exhibits.draft import Draft
from analysis.exhibits.manuscript import LeftOutError
from analysis.exhibits.methods_text import on_dataset, on_tools
from analysis.exhibits.tables import unit_name
from analysis.storage import disk_radii
from analysis.summary import short_ratios
from analysis.variants import BALANCED, BASELINES, detachments, format_ratio
from analysis.words import count, listing, span
from flimcore.architecture import BlockShape
from flimcore.decoders import FITTED

_BASELINES = {"all-pixels": "normalized by all training pixels", "none": "not normalized"}


def describe_methods(draft: Draft) -> Methods:
    """Return the methods paragraph for the picked part of a run."""
    opening = (
        "We studied marker-based normalization",
        Cite("joao2024"),
        "in FLIM encoders",
        Cite("desouza2020"),
        ".",
    )
    datasets = [part for dataset in draft.datasets for part in _dataset(draft, dataset)]
    return Methods((*opening, *datasets, *_encoders(draft), *_scoring(draft), *on_tools(draft)))


def _dataset(draft: Draft, dataset: Dataset) -> Iterator[str | Cite]:
    yield from on_dataset(draft, dataset)
    if not draft.run.manifest.flim.drawn:
        trials = [trial for trial in draft.run.manifest.trials if trial.dataset == dataset.name]
        radii = [radius for t in trials for radius in disk_radii(draft.run.folder / t.markers)]
        yield (
            f"A bot placed {count(dataset.settings.disks, 'disk')} of radius {span(radii)} in each "
            "class that a training image has."
        )


def _encoders(draft: Draft) -> Iterator[str]:
    settings = draft.run.manifest.flim
    ratios = f"ratio{'s' * (len(draft.ratios) > 1)} {listing(draft.ratios)}"
    if settings.weighted:
        yield f"The {settings.kernel_markers} were weighted to the object:background {ratios}."
    elif draft.ratios != [BALANCED]:
        yield f"The disks were grown into scribbles towards the object:background {ratios}."
        yield from (
            f"On {dataset.label}, {ratio} reached only {format_ratio(achieved)}."
            for dataset in draft.datasets
            for ratio, achieved in short_ratios(draft.run, dataset.name).items()
            if ratio in draft.ratios
        )
    kinds = detachments(draft.variants)
    sources = {False: "the scribbles (attached)", True: "the disks (detached)"}
    shared = f"the {settings.kernel_markers}"
    patches = " or of ".join(sources[k] for k in sources if k in kinds and not settings.weighted)
    yield (
        "Each block normalized its input by the mean and standard deviation of the marked pixels, "
        f"adding {settings.epsilon:g} to the latter, and took its kernels by k-means from the "
        f"patches of {patches or shared}."
    )
    if baselines := [
        _BASELINES[v.normalization] for v in draft.variants if v in BASELINES.values()
    ]:
        yield f"For comparison, encoders with kernels from {shared} were {' or '.join(baselines)}."
    names = [variant.name for variant in draft.variants]
    if rivals := [describe_rival(*each) for each in settings.compare.items() if each[0] in names]:
        yield f"With kernels from {shared}, we also compared the settings {listing(rivals)}."
    if len(set(settings.layers)) == 1:
        blocks = count(len(settings.layers), "block")
        yield f"The encoders had {blocks} of {_block(settings.layers[0])}."
    else:
        yield from (f"Block {n} had {_block(s)}." for n, s in enumerate(settings.layers, 1))


def _block(shape: BlockShape) -> str:
    size, pool = shape.kernel_size, shape.pool_size
    return f"averaging over {shape.shrink}×{shape.shrink} cells, " * (shape.shrink > 1) + (
        f"up to {count(shape.channels, 'kernel')} of {size}×{size} "
        f"({shape.kernels_per_marker} centres for each marker, {shape.padding} padding"
        f"{f', dilation {shape.dilation}' * (shape.dilation > 1)}), ReLU, and {pool}×{pool} "
        f"{shape.pooling} pooling at stride {shape.pool_stride}"
    )


def _scoring(draft: Draft) -> Iterator[str | Cite]:
    settings, threshold = draft.run.manifest.flim, draft.threshold
    yield f"Each layer was decoded by the {draft.decoder} decoder"
    if draft.decoder == FITTED:
        yield (
            ", a logistic regression on the standardized channels of all layers up to it (ridge "
            f"{settings.ridge:g}{f', class balance {settings.balance:g}' * bool(settings.balance)})"
        )
    elif draft.decoder != "adaptive":
        yield Cite("soares2025")
    yield f", enlarged, and cut at {threshold}"
    yield from [Cite("otsu1979")] * threshold.startswith("Otsu")
    yield ", and each 8-connected component gave a box."
    if settings.smoothing:
        blur = f"{settings.smoothing:g} of a typical object's side"
        yield f"Its score was the peak of the saliency, blurred by {blur}."
    if settings.prominence:
        yield f"Boxes under {settings.prominence:.0%} of their image's best score were dropped."
    yield "F2 and COCO's average precision"
    yield Cite("lin2014")
    yield f"were pooled over the scored images, for {count(draft.seeds, 'seed')} of the markers."
    if _has_intervals(draft):
        yield "Paired differences have t intervals whose variance is that of a Bayesian bootstrap"
        yield Cite("rubin1981")
        yield (
            f"by {unit_name(draft)}{', plus that between seeds' * (draft.seeds > 1)}, and were "
            "checked at a false discovery rate of 5%"
        )
        yield from (Cite("benjamini1995"), ".")


def _has_intervals(draft: Draft) -> bool:
    for effects in ("ratio_effects", "detaching_effects"):
        with suppress(LeftOutError):
            if getattr(draft, effects)["p"].notna().any():
                return True
    return False
