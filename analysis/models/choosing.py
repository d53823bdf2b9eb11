"""Fitting a model, with the ratio, decoder and prominence that suit its training images best."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from analysis.datasets.dataset import Example
from analysis.datasets.split import box_floor, largest_share
from analysis.fitting import bot_disks, require_both_classes
from analysis.metrics import IOU_PERCENTS, TRAINING_IOUS, f2_score, match_boxes
from analysis.models.model import Model, Recipe
from analysis.settings import ModelSettings
from analysis.tasks import Workers
from analysis.variants import ratio_value
from flimcore import Array
from flimcore.boxes import Detections, box_areas, components, kept_boxes
from flimcore.decoders import DECODERS
from flimcore.encoder import fit_encoder
from flimcore.markers import Markers, markers_of

RATIOS = ("1:1", "10:1", "1:10")
PROMINENCES = (0, 0.5, 0.65, 0.8)

_TELLING_IOUS = [TRAINING_IOUS[0] <= percent / 100 <= TRAINING_IOUS[1] for percent in IOU_PERCENTS]


@dataclass(frozen=True, eq=False)
class _Tally:
    """An image's detections, each with its share of the image and its score.

    Given which are kept, ``judge`` tells which of those are right, by test, and of how many.
    """

    shares: Array
    scores: Array
    largest_object: float
    judge: Callable[[Array], tuple[Array, int]]


def fit_examples(
    examples: Sequence[Example],
    drawn: Sequence[Array] | None,
    settings: ModelSettings,
    source: object,
    workers: Workers,
) -> Model:
    """Fit a model to images, with a map of ``drawn`` classes for each, or else by the bot.

    What the settings leave open is chosen for the best F2 on these images; a tie goes to the
    plainer choice.
    """
    if drawn is None:
        markers = [disks.markers for disks, _ in bot_disks(examples, settings, settings.seed)]
    else:
        markers = [markers_of(each) for each in drawn]
    require_both_classes(markers, source)
    marked = [(e, own) for e, own in zip(examples, markers, strict=True) if len(own.ids)]
    images = [example.image for example, _ in marked]

    def candidates(ratio: str) -> Iterator[tuple[float, Model]]:
        encoder = fit_encoder(
            images,
            [own for _, own in marked],
            architecture=settings.layers,
            epsilon=settings.epsilon,
            ratio=float(ratio_value(ratio)),
            seed=settings.seed,
        )
        shared = {"preprocessing": examples[0].preprocessing, "epsilon": settings.epsilon}
        tallies: dict[Model, list[_Tally]] = {
            Model(encoder, Recipe.model_validate(shared | {"decoder": decoder, "box_floor": 0})): []
            for decoder in ([settings.decoder] if settings.decoder else DECODERS)
        }
        for example, own in marked:
            layer = encoder.encode(example.image)[-1]
            for model, its in tallies.items():
                found = model.decode(layer, example.image.shape)
                its.append(_by_truth(found, example) if drawn is None else _by_markers(found, own))
        for model, its in tallies.items():
            floor = box_floor(settings, [tally.largest_object for tally in its])
            for prominence in PROMINENCES if settings.prominence is None else [settings.prominence]:
                f2 = _f2(its, floor, prominence)
                yield f2, model.changed(box_floor=floor, prominence=prominence)

    ratios = [settings.ratio] if settings.ratio else RATIOS
    scored = workers.map("Fitting", lambda ratio: list(candidates(ratio)), ratios)
    return max(chain(*scored), key=lambda pair: pair[0])[1]


def _f2(tallies: list[_Tally], floor: float, prominence: float) -> float:
    judged = [t.judge(kept_boxes(t.shares, t.scores, floor, prominence)) for t in tallies]
    right = np.concatenate([own for own, _ in judged])
    return float(f2_score(right.sum(axis=0), len(right), sum(n for _, n in judged)).mean())


def _by_truth(found: Detections, example: Example) -> _Tally:
    boxes, truth = found.boxes, example.truth.boxes

    def judge(kept: Array) -> tuple[Array, int]:
        return match_boxes(boxes[kept], truth)[:, _TELLING_IOUS] >= 0, len(truth)

    shares = box_areas(boxes) / found.mask.size
    return _Tally(shares, found.scores, largest_share(truth, found.mask.shape), judge)


def _by_markers(found: Detections, markers: Markers) -> _Tally:
    """A detection is right if it lies under an object marker, and under next to no background.

    Right ones stand in for true boxes. Each object marker that they mostly miss is one more.
    """
    count = len(found.boxes)
    parts, boxes, _ = components(found.mask)
    places = {tuple(box): place for place, box in enumerate(found.boxes.tolist())}
    place_of = np.array([count, *(places[tuple(box)] for box in boxes.tolist())])
    under = place_of[parts[markers.rows, markers.columns]]
    objects, background = (
        np.bincount(under[own], minlength=count + 1)[:count]
        for own in (markers.is_object, ~markers.is_object)
    )
    right, ids = objects > 10 * background, markers.ids[markers.is_object]

    def judge(kept: Array) -> tuple[Array, int]:
        covered = np.append(right & kept, False)[under[markers.is_object]]
        missed = (2 * np.bincount(ids, covered) < np.bincount(ids)).sum()
        return right[kept, None], int(right[kept].sum() + missed)

    shares = box_areas(found.boxes) / found.mask.size
    return _Tally(shares, found.scores, float(shares[right].max(initial=0)), judge)
