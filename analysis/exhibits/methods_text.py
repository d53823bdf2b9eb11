"""The sentences on data and tools that the paragraphs of all saliency methods share."""

from collections.abc import Iterator

from analysis.datasets.dataset import Dataset
from analysis.datasets.split import BY_SEED
from analysis.description import TRAINING_SOURCES, describe_colour
from analysis.exhibits.citing import Cite
from analysis.exhibits.draft import Draft
from analysis.projection.effort import EFFORTS
from analysis.words import count, listing, span


def on_dataset(draft: Draft, dataset: Dataset) -> Iterator[str | Cite]:
    """Say what a data set holds, and how it was split."""
    trials = [trial for trial in draft.run.manifest.trials if trial.dataset == dataset.name]
    splits, own = [trial.split for trial in trials], dataset.settings
    patients = {entry.patient for entry in dataset.images} - {None}
    objects = sum(len(entry.boxes) for entry in dataset.images)
    yield (
        f"The data set {dataset.label} has {count(len(dataset.images), 'image')}"
        + f" of {count(len(patients), 'patient')}" * bool(patients)
        + f" with {count(objects, 'object')} ({describe_colour(dataset)})."
    )
    if specks := sum(entry.specks for entry in dataset.images):
        yield (
            f"We did not count {count(specks, 'mask component')} under {own.speck_pixels} pixels "
            f"and under {own.speck_share:.0%} of the image's largest."
        )
    if own.classes:
        yield f"Its objects are those of the class {listing(own.classes)}."
    if dataset.has_estimated_classes:
        yield from (
            "Pixel classes inside its boxes were estimated by GrabCut",
            Cite("rother2004"),
            ".",
        )
    source, settings = TRAINING_SOURCES[splits[0].source], draft.run.manifest.settings
    if settings.resplit and draft.seeds > 1 and splits[0].source in BY_SEED:
        source += " anew for each seed"
    training, scored, withheld = (
        span([len(getattr(split, part)) for split in splits])
        for part in ("training", "scored", "withheld")
    )
    yield f"We trained on {training} of its images, {source}, and scored {scored}."
    if withheld != "0":
        yield f"We withheld {withheld} as a training patient's, or as near-duplicates."
    floors = [float(f"{100 * split.box_floor:.2g}") for split in splits]
    yield f"Boxes under {span(floors)}% of the image were dropped."


def on_tools(draft: Draft) -> Iterator[str | Cite]:
    """Say how pixels were projected, and with which versions the study ran."""
    effort, method = EFFORTS["final"], draft.picks.method
    if method == "tsne":
        yield from ("Pixels were projected by t-SNE", Cite("maaten2008"))
        yield f"at perplexity {effort.perplexity:g}, from coarse to fine, with"
        yield from ("openTSNE's affinities", Cite("policar2024"), ".")
    elif method == "umap":
        yield from ("Pixels were projected by UMAP", Cite("mcinnes2018"), ", from coarse to fine.")
    else:
        yield "Pixels were projected on their first two principal components."
    (_, ours), *libraries = draft.run.manifest.versions.items()
    unused = {"openTSNE": "tsne", "umap-learn": "umap"}
    used = [
        f"{name} {version}" for name, version in libraries if unused.get(name, method) == method
    ]
    yield f"The study ran in flimboard {ours}, with {listing(used)}."
