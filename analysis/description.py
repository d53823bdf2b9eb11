"""What a data set is taken to be, in the words that commands and pages share."""

from collections import Counter
from collections.abc import Mapping

from analysis.datasets.dataset import Dataset
from analysis.datasets.split import BY_SEED
from analysis.manifest import Manifest
from analysis.methods import FLIM
from analysis.settings import Rival
from analysis.words import count, listing, some
from flimcore.boxes import Cut
from flimcore.decoders import FITTED

INTENSITIES = {
    "range": "all images scaled alike",
    "tissue-median": "each image scaled to its tissue median",
    "centred": "each image centred on its median",
}
TRAINING_SOURCES = {
    "drawn": "with drawn markers",
    "listed": "listed beforehand",
    "picked": "picked to look unlike",
    "half": "a random half",
    "most": "all that are not held out",
}
_STORAGE_NAMES = {"uint8": "8-bit", "uint16": "16-bit", "int16": "signed 16-bit"}


def describe_dataset(dataset: Dataset, manifest: Manifest | None = None) -> dict[str, str]:
    """Return, by topic, what a data set is taken to be, and how a study splits it."""
    lines = {
        "Images": _describe_images(dataset),
        "Objects": _describe_objects(dataset),
        "Depth": "; ".join(
            f"{_STORAGE_NAMES.get(storage, storage)}, {low:g} to {high:g}"
            for storage, (low, high) in dataset.preprocessing.ranges.items()
        ),
        "Colour": describe_colour(dataset),
        **(_describe_split(manifest, dataset) if manifest else {}),
    }
    unlabelled = [
        n
        for n in dataset.images_without_truth
        if not (n in dataset.entries and dataset.entries[n].markers)
    ]
    if unlabelled and any(entry.truth for entry in dataset.images):
        lines["Left out"] = (
            f"{count(len(unlabelled), 'image')} with no truth file: {some(unlabelled)}. "
            "Give an image with no object an empty mask or label file."
        )
    if marked := [entry for entry in dataset.images if entry.markers]:
        lines["Markers"] = f"drawn on {count(len(marked), 'image')}" + "".join(
            f"; {count(e.contradicted, 'pixel')} in {e.name} disagree with its mask"
            for e in marked
            if e.contradicted
        )
    if strays := dataset.unused:
        lines["Unused"] = f"{count(len(strays), 'label')} with no image: {some(strays)}"
    return lines


def _describe_images(dataset: Dataset) -> str:
    sizes = sorted({(e.width * e.height, f"{e.width}×{e.height}") for e in dataset.images})
    text = f"{len(dataset.images):,}, of {sizes[0][1]}"
    text += f" to {sizes[-1][1]}" * (len(sizes) > 1)
    if patients := {entry.patient for entry in dataset.images} - {None}:
        text += f", from {count(len(patients), 'patient')} (a folder or volume each)"
    return text


def _describe_objects(dataset: Dataset) -> str:
    formats = Counter(entry.truth_format for entry in dataset.images if entry.truth_format)
    if not formats:
        return "not known: there is no truth"
    parts = [f"{sum(len(e.boxes) for e in dataset.images):,}, from {' and '.join(formats)}"]
    if empty := sum(not entry.boxes for entry in dataset.images if entry.truth):
        parts.append(f"none in {count(empty, 'image')}")
    if specks := sum(entry.specks for entry in dataset.images):
        parts.append(f"{count(specks, 'speck')} not counted")
    if dataset.settings.classes:
        parts.append(f"of the class {listing(dataset.settings.classes)}")
    elif len(dataset.classes) > 1:
        parts.append(f"the classes {some(dataset.classes, 5)} all count (see --classes)")
    if dataset.has_estimated_classes:
        parts.append("pixel classes inside boxes are estimated")
    return "; ".join(parts)


def describe_colour(dataset: Dataset) -> str:
    """Say how a data set's channels are taken."""
    rule = dataset.preprocessing
    if rule.lab:
        text = "RGB, converted to CIELAB"
    elif rule.stored_channels == 1:
        text = "grey"
    else:
        noun = "channels" if len(rule.channels) > 1 else "channel"
        text = f"{noun} {', '.join(map(str, rule.channels))} (counted from 0), as stored"
    return text + f"; {INTENSITIES[rule.intensity]}" * (rule.intensity != "range")


def describe_threshold(cut: Cut, decoder: str) -> str:
    """Say where a decoder's saliency is cut."""
    if decoder == FITTED and cut.threshold is not None:
        return f"a probability of {cut.threshold:g}"
    return "Otsu's threshold"


def _describe_split(manifest: Manifest, dataset: Dataset) -> dict[str, str]:
    split = manifest.trial(dataset.name, 0).split
    source = TRAINING_SOURCES[split.source]
    if manifest.settings.resplit and split.source in BY_SEED:
        source += ", anew for each seed; at first"
    objects = sum(len(dataset.entries[name].boxes) for name in split.scored)
    scored = f"{count(len(split.scored), 'image')} with {count(objects, 'object')}"
    if split.withheld:
        scored += f"; {len(split.withheld):,} withheld as a training patient's or near-duplicates"
    compared = manifest.flim.compare if manifest.method == FLIM else {}
    rivals = [describe_rival(*each) for each in compared.items()]
    return {
        "Training": f"{len(split.training)}, {source}: {some(split.training, 6)}",
        "Scored": scored,
        "Box floor": f"{100 * split.box_floor:.2g}% of the image",
        **({"Compared": "; ".join(rivals)} if rivals else {}),
    }


def describe_rival(name: str, rival: Rival) -> str:
    """Say what sets a user's own variant apart."""
    return (
        f"{name} ({describe_values(rival.model_dump(exclude_defaults=True)) or 'the disks at 1:1'})"
    )


def describe_values(settings: Mapping[str, object]) -> str:
    """List those of some settings that have a value."""
    return ", ".join(
        f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in settings.items()
        if value is not None
    )
