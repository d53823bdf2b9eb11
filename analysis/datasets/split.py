"""Choosing the training images, and keeping their kin out of the scores."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from analysis.datasets.appearance import Appearance, colour_gaps, similarities
from analysis.datasets.dataset import Dataset
from analysis.datasets.names import read_list
from analysis.errors import InputError
from analysis.files import is_within
from analysis.settings import DataSettings, Record
from flimcore import Array
from flimcore.boxes import box_areas

PAPER_BOX_FLOOR = 0.005

type Choice = Literal["drawn", "listed", "picked", "half", "most"]
BY_SEED = ("picked", "half", "most")


class Split(Record):
    """Which images train and which are scored.

    ``withheld`` images do neither: they share a patient with a training image, or nearly
    duplicate one. ``source`` tells how the training images were chosen. ``box_floor`` is the
    share of its image below which a box is dropped, and ``object_side`` is `typical_side`.
    """

    training: tuple[str, ...]
    withheld: tuple[str, ...]
    scored: tuple[str, ...]
    source: Choice
    box_floor: float
    object_side: float = 0


def split_dataset(
    dataset: Dataset,
    looks: Sequence[Appearance],
    seed: int,
    *,
    use_list: bool = True,
    share: Literal["half", "most"] | None = None,
) -> Split:
    """Split a data set for a study, so that an object is left to score.

    A ``share`` of half, or of all but a quarter, trains unless the settings say which or how many.
    """
    has_object = np.array([bool(entry.boxes) for entry in dataset.images])
    if has_object.sum() < 2 - any(entry.markers for entry in dataset.images):
        raise InputError(
            f"{dataset.root} has objects in {has_object.sum()} of its {len(has_object)} images. "
            "A study needs two such images or more: one to train on and one to score."
        )
    own = dataset.settings
    source: Choice
    if share and not (own.train_list or own.training_images or (own.test_list and share == "half")):
        chosen, source = _dealt(dataset, families(dataset, looks), has_object, share, seed), share
        if not has_object[chosen].any():
            raise InputError(
                f"{dataset.root} has objects in one patient or scene only. Add another."
            )
    else:
        chosen, source = choose_training(dataset, looks, seed, use_list=use_list)
    kin = np.any([_kin(dataset, looks, index) for index in chosen], axis=0)
    names = np.array(list(dataset.entries))
    asked = np.array([bool(entry.truth) for entry in dataset.images])
    if path := dataset.settings.test_list:
        asked &= np.isin(np.arange(len(names)), _listed(dataset, path))
        if not has_object[asked].any():
            raise InputError(f"{path} names no image that has an object. Add one.")
    if not has_object[asked & ~kin].any():
        raise InputError(
            f"{dataset.root} has no object left to score: each is in a training image, in its "
            "patient's folder or volume, or in a near-duplicate of it. Train on fewer images, or "
            "set patients = false or duplicate_similarity = 1 if those are mistaken."
        )
    training = np.isin(np.arange(len(names)), chosen)
    entries = [dataset.images[index] for index in chosen]
    return Split(
        training=names[training].tolist(),
        withheld=names[asked & kin & ~training].tolist(),
        scored=names[asked & ~kin].tolist(),
        source=source,
        box_floor=box_floor(
            dataset.settings, [largest_share(e.box_array, (e.height, e.width)) for e in entries]
        ),
        object_side=typical_side([entry.box_array for entry in entries]),
    )


def choose_training(
    dataset: Dataset,
    looks: Sequence[Appearance],
    seed: int,
    *,
    use_list: bool = True,
    spare: bool = True,
) -> tuple[list[int], Choice]:
    """Return the training images, and how they were chosen.

    Those with drawn markers win, then a list. With ``spare``, picks leave images to be scored.
    """
    settings = dataset.settings
    marked = [index for index, entry in enumerate(dataset.images) if entry.markers]
    if marked:
        listed = _listed(dataset, settings.train_list) if settings.train_list else marked
        if bare := sorted(set(listed) - set(marked)):
            raise InputError(
                f"{settings.train_list} lists {dataset.images[bare[0]].name}, which has no markers."
            )
        return listed, "drawn"
    has_object = np.array([bool(entry.boxes) for entry in dataset.images])
    own = listed_training(dataset.root) if use_list and not settings.training_images else None
    if path := settings.train_list or (own if own and is_within(own, dataset.fence) else None):
        listed = _listed(dataset, path)
        if not has_object[listed].any():
            raise InputError(f"{path} names no image that has an object. Add one.")
        return listed, "listed"
    if settings.test_list:
        has_object[_listed(dataset, settings.test_list)] = False
    if not has_object.any():
        raise InputError(f"{dataset.root} has no object to train on.")
    return _pick(dataset, looks, has_object, seed, spare and not settings.test_list), "picked"


def listed_training(root: Path) -> Path | None:
    """Return a folder's ``train.txt``, if it has one."""
    return next((path for path in sorted(root.iterdir()) if path.name.lower() == "train.txt"), None)


def families(dataset: Dataset, looks: Sequence[Appearance]) -> Array:
    """Return a number for each image that it shares with its kin, with theirs, and so on."""
    return joined((_kin(dataset, looks, index) for index in range(len(looks))), len(looks))


def joined(kin: Iterable[Array], count: int) -> Array:
    """Return the families of some images, given for each in turn which are its kin."""
    numbers = np.arange(count)
    for index, own in enumerate(kin):
        numbers[np.isin(numbers, numbers[own])] = numbers[index]
    return numbers


def deal(families: Array, kinds: Array, parts: int, seed: int) -> Array:
    """Return each image's part. Families stay whole, and parts get like shares of each kind."""
    members = [families == each for each in np.unique(families)]
    shuffled = [members[n] for n in np.random.default_rng(seed).permutation(len(members))]
    dealt, held = np.empty(len(families), int), np.zeros((parts, int(kinds.max()) + 1))
    for own in sorted(shuffled, key=np.count_nonzero, reverse=True):
        counts = np.bincount(kinds[own], minlength=held.shape[1])
        dealt[own] = part = (held @ counts).argmin()
        held[part] += counts
    return dealt


def _dealt(dataset: Dataset, kin: Array, has_object: Array, share: str, seed: int) -> list[int]:
    if path := dataset.settings.test_list:
        return np.flatnonzero(~np.isin(kin, kin[_listed(dataset, path)])).tolist()
    # The last part gets the smaller families, and so the more scenes to be scored on.
    parts = 2 if share == "half" else 4
    return np.flatnonzero(deal(kin, has_object, parts, seed) < parts - 1).tolist()


def _kin(dataset: Dataset, looks: Sequence[Appearance], index: int) -> Array:
    """Return which images are this one, its patient's, or its near-duplicates."""
    own = dataset.images[index]
    related = [
        entry.digest == own.digest or (own.patient is not None and entry.patient == own.patient)
        for entry in dataset.images
    ]
    similarity = np.minimum(similarities(looks[index], looks), 1)
    if share := dataset.settings.duplicate_colours:
        gaps = colour_gaps(looks[index], looks)
        similarity[gaps < share * np.median(gaps)] = np.inf
    return related | (similarity > dataset.settings.duplicate_similarity)


def _pick(
    dataset: Dataset, looks: Sequence[Appearance], has_object: Array, seed: int, spare: bool
) -> list[int]:
    """Pick images with objects, each the least like those picked before it.

    The seed draws the first pick and the two thirds of the images to pick from, so that
    other seeds give other splits. With ``spare``, a pick is passed over if, with its kin, it
    would take more than half of the images, or of those with objects, out of the scores.
    """
    asked = dataset.settings.training_images
    wanted = asked or max(5, round(len(looks) / 100))
    ranges = dataset.preprocessing.ranges
    colours = np.array([look.colours / np.ptp(ranges[look.storage]) for look in looks])
    order = np.random.default_rng(seed).permutation(np.flatnonzero(has_object))
    in_reserve = np.arange(len(order)) >= 2 * len(order) / 3
    gaps = np.full(len(order), np.inf)
    waiting = list(range(len(order)))
    chosen: list[int] = []
    lost = np.zeros(len(looks), bool)
    while waiting and len(chosen) < wanted:
        place = max(waiting, key=lambda each: (not in_reserve[each], gaps[each]))
        waiting.remove(place)
        index = int(order[place])
        then_lost = lost | _kin(dataset, looks, index)
        share = then_lost[has_object].mean()
        if spare and (share == 1 or (chosen and not asked and max(share, then_lost.mean()) > 0.5)):
            continue
        chosen.append(index)
        lost = then_lost
        gaps = np.minimum(gaps, np.linalg.norm(colours[order] - colours[index], axis=1))
    if asked and 0 < len(chosen) < asked:
        raise InputError(
            f"training_images is {asked}, but {dataset.root} can spare only {len(chosen)} "
            "images with objects" + " and still have one to score" * spare + "."
        )
    return chosen or [int(order[0])]


def _listed(dataset: Dataset, path: Path) -> list[int]:
    names = list(dataset.entries)
    return [names.index(name) for name in read_list(path, names, "image with truth")]


def box_floor(settings: DataSettings, largest: Sequence[float]) -> float:
    """Return the paper's floor, or less where that would hide the training images' objects.

    ``largest`` holds the share of each training image that its largest object's box covers.
    """
    if settings.box_floor is not None:
        return settings.box_floor
    return min([PAPER_BOX_FLOOR, *(share / 2 for share in largest if share)])


def largest_share(boxes: Array, size: Sequence[int]) -> float:
    """Return the share of an image that the largest of some boxes covers."""
    return float(box_areas(boxes).max(initial=0)) / (size[0] * size[1])


def largest_sides(boxes: Sequence[Array]) -> list[float]:
    """Return the shorter side of the largest box, for each image that has some."""
    largest = [own[box_areas(own).argmax()] for own in boxes if len(own)]
    return [float(min(box[2:] - box[:2])) for box in largest]


def typical_side(boxes: Sequence[Array]) -> float:
    """Return the median of the `largest_sides`, or 0 with no box."""
    return float(np.median(largest_sides(boxes) or [0]))
