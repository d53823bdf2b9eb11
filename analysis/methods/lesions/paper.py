"""A lesion study's exhibits, and its methods paragraph."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from analysis import palette
from analysis.datasets.dataset import Dataset
from analysis.drilldown.pictures import shrunk
from analysis.exhibits import pixel_figures, relation_figure, score_figures, tables
from analysis.exhibits.catalogue import Paper
from analysis.exhibits.citing import Cite, Methods
from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.marks import dot_key, precision_axes
from analysis.exhibits.methods_text import on_dataset, on_tools
from analysis.exhibits.panels import CHARTS, PICTURES, Group, Key
from analysis.exhibits.typesetting import Cell, Table
from analysis.methods.lesions import scores
from analysis.methods.lesions.drawing import MOST_WINDOWS, seven_maps, stages
from analysis.methods.lesions.settings import LesionSettings
from analysis.methods.lesions.training import HARD_SHARE
from analysis.scoring import where
from analysis.words import count, listing

_KINDS = {"normal": palette.BACKGROUND_COLOUR, "lesion": palette.OBJECT_COLOUR}
_RANKS = 8


def detector_table(draft: Draft) -> Exhibit:
    """Table 1: each detector's frames and points."""
    data = scores.summary(draft.run)
    data = data[data["variant"].isin(draft.rivals) & data["dataset"].isin(draft.metrics["dataset"])]
    blocks = {
        d.label: [list(map(Cell, row)) for row in scores.as_text(where(data, dataset=d.name))]
        for d in draft.datasets
    }
    caption = f"Frames and points. {scores.LEGEND} {draft.scored_on()}"
    return Exhibit(caption, data, table=Table(scores.COLUMNS, blocks))


def one_frame(draft: Draft) -> Exhibit:
    """Figure 1: a frame's stages, and its seven maps."""
    results = [draft.result(d, draft.rivals[0], draft.layers[0]) for d in draft.datasets]
    pictures = [stages(each) | seven_maps(each) for each in results]
    groups = [
        Group(dataset.label, list(own), each.entry.width / each.entry.height)
        for dataset, own, each in zip(draft.datasets, pictures, results, strict=True)
    ]
    with draft.sheet(wide=True) as sheet:
        for axes, own in zip(
            sheet.groups(groups, replace(PICTURES, least=34)), pictures, strict=True
        ):
            for panel, picture in zip(axes, own.values(), strict=True):
                sheet.picture(panel, picture)
    caption = (
        f"What {draft.rivals[0]} makes of a frame: up to {MOST_WINDOWS} windows that pass their "
        "thresholds, the activation and the points, with true boxes in white; and the seven maps, "
        f"from 0 (dark) to 1. {draft.shown()}"
    )
    data = pd.concat(where(scores.points(draft.run, **r.key), image=r.space.image) for r in results)
    return Exhibit(caption, data, sheet.figure)


def frame_curves(draft: Draft) -> Exhibit:
    """Figure 2: the frames' precision and recall, beside a projection of their best windows."""
    lines: Key = {name: style | {"marker": ""} for name, style in draft.styles.items()}
    tables, titles = [], ["Frames", f"Best windows of {draft.rivals[0]}"]
    with draft.sheet(wide=len(draft.datasets) > 1) as sheet:
        groups = [Group(dataset.label, titles) for dataset in draft.datasets]
        for dataset, (left, right) in zip(
            draft.datasets, sheet.groups(groups, CHARTS), strict=True
        ):
            points = scores.projected(draft.run, draft.picks.method, **_key(draft, dataset))
            curves = [points] + [
                scores.ranked(draft.run, **_key(draft, dataset, n)) for n in draft.rivals[1:]
            ]
            for name, curve in zip(draft.rivals, curves, strict=True):
                left.plot(curve["recall"], curve["precision"], **lines[name])
            precision_axes(left)
            colours = points["truth"].map(dict(enumerate(_KINDS.values())))
            right.scatter(points["x"], points["y"], 5, list(colours), linewidths=0)
            right.set_axis_off()
            tables += curves
        sheet.key({**lines, **dot_key(_KINDS)})
    caption = (
        f"Precision and recall of the test frames at seed {draft.picks.seed}, and a projection of "
        "the embedding of each frame's best window, coloured by the frame's truth."
    )
    return Exhibit(caption, pd.concat(tables), sheet.figure)


def ranked_frames(draft: Draft) -> Exhibit:
    """Figure 3: frames at even steps from the highest score to the lowest."""
    tables, groups = [], []
    for dataset in draft.datasets:
        table = scores.ranked(draft.run, **_key(draft, dataset))
        tables.append(
            own := table.iloc[sorted({(len(table) - 1) * n // (_RANKS - 1) for n in range(_RANKS)})]
        )
        titles = [
            f"{s:.2f}, {list(_KINDS)[t]}" for s, t in zip(own["score"], own["truth"], strict=True)
        ]
        groups.append(
            Group(dataset.label, titles, dataset.images[0].width / dataset.images[0].height)
        )
    with draft.sheet(wide=True) as sheet:
        for axes, own in zip(
            sheet.groups(groups, replace(PICTURES, least=34)), tables, strict=True
        ):
            for panel, dataset_name, image in zip(axes, own["dataset"], own["image"], strict=True):
                sheet.picture(panel, shrunk(draft.run.picture(dataset_name, image), 400))
    caption = (
        f"Test frames at even steps through the ranking of {draft.rivals[0]}, with score and truth."
    )
    return Exhibit(caption, pd.concat(tables), sheet.figure)


def _key(draft: Draft, dataset: Dataset, variant: str = "") -> dict[str, object]:
    return {
        "dataset": dataset.name,
        "seed": draft.picks.seed,
        "variant": variant or draft.rivals[0],
    }


def describe_methods(draft: Draft) -> Methods:
    """Return the methods paragraph for the picked part of a run."""
    datasets = [part for dataset in draft.datasets for part in on_dataset(draft, dataset)]
    return Methods((*_detectors(draft), *datasets, *on_tools(draft)))


def _detectors(draft: Draft) -> Iterator[str | Cite]:
    settings = draft.run.manifest.settings_as(LesionSettings)
    yield from (
        "We computed seven colour and contour maps of our own design, after earlier ones",
        Cite("brzeski2014"),
    )
    yield (
        f", within the field of view that the frames share, and compared {listing(draft.rivals)}. "
        "Windows had 0.1, 0.2, 0.33 and 0.5 of a frame's side."
    )
    if settings.libraries:
        yield (
            f"In each fold, a pretrained {settings.backbone} learned from {settings.patches:,} "
            f"augmented patches of {settings.side} pixels, in two rounds of "
            f"{count(settings.epochs, 'epoch')}. The second drew half of its patches from the "
            f"{HARD_SHARE:.0%} that the first classified worst."
        )
    yield f"Thresholds were searched at random on the held-out frames of {settings.folds} folds."


PAPER = Paper(
    describe_methods,
    {
        "table1": ("Frames and points", detector_table),
        "table2": ("Boxes", tables.variant_table),
        "figure1": ("One frame", one_frame),
        "figure2": ("Frame curves", frame_curves),
        "figure3": ("Ranked frames", ranked_frames),
        "figure4": ("Curves", score_figures.curves),
        "figure5": ("Projections", pixel_figures.projections_by_ratio),
        "figure6": ("Separability", relation_figure.separability),
    },
)
