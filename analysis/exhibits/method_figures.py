"""Figures 1 to 5: activations, patches and markers, from the run's own encoders and images."""

from itertools import islice

import cv2
import numpy as np
import pandas as pd
from matplotlib.patches import Circle

from analysis import palette
from analysis.datasets.dataset import Dataset
from analysis.drilldown import pictures
from analysis.drilldown.result import Result
from analysis.drilldown.selection import channel_contrasts
from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import LeftOutError, require
from analysis.exhibits.marks import TRUE_BOX, dot_key, outline
from analysis.exhibits.panels import PICTURES, Group, Panels
from analysis.exhibits.style import INK, MUTED
from analysis.fitting import bot_disks
from analysis.variants import BALANCED, format_ratio
from analysis.words import listing
from flimcore import BACKGROUND, OBJECT, Array
from flimcore.disks import Contest
from flimcore.markers import achieved_ratio

_CLASSES = {palette.CLASS_NAMES[c]: palette.CLASS_COLOURS[c] for c in (OBJECT, BACKGROUND)}
_HISTOGRAMS = Panels(least=17, ideal=30, most=50, left=1, below=7.5, right=3)
_MOST_DISKS = 5


def activations(draft: Draft) -> Exhibit:
    """Figure 1: an image, with an object kernel's activation and a background kernel's."""
    results = [draft.best_result(dataset, layer=draft.layers[0]) for dataset in draft.datasets]
    tables = [_telling_kernels(result) for result in results]
    groups = [
        Group(
            dataset.label,
            ["Image", *(kind.capitalize() for kind in table["class"])],
            _aspect(result.picture),
        )
        for dataset, result, table in zip(draft.datasets, results, tables, strict=True)
    ]
    with draft.sheet(wide=False) as sheet:
        for axes, result, table in zip(
            sheet.groups(groups, PICTURES), results, tables, strict=True
        ):
            sheet.picture(axes[0], result.picture)
            for box in result.entry.boxes:
                outline(axes[0], box, TRUE_BOX)
            for panel, channel in zip(axes[1:], table["channel"], strict=True):
                sheet.picture(panel, pictures.heat(result.layer.features[..., channel]))
    encoders = [
        f"{r.space.variant} on {d.label}" for r, d in zip(results, draft.datasets, strict=True)
    ]
    caption = (
        f"Activations at layer {draft.layers[0]} of the best encoder "
        f"({listing(encoders)}): the object kernel that "
        "most favours the object, and the background kernel that most favours the background. "
        "Each runs from 0 (dark) to its own maximum (bright). True boxes are white. "
        + draft.shown()
    )
    return Exhibit(caption, pd.concat(tables, ignore_index=True), sheet.figure)


def patch_clusters(draft: Draft) -> Exhibit:
    """Figure 2: the disks' patches under each kind of normalization."""
    clouds = [draft.patch_clouds[dataset.name] for dataset in draft.datasets]
    groups = _normalization_groups(draft, 1)
    with draft.sheet(wide=False) as sheet:
        for axes, own in zip(sheet.groups(groups, PICTURES), clouds, strict=True):
            for panel, cloud in zip(axes, own.values(), strict=True):
                points = cloud.points
                ends = np.vstack([points[["x", "y"]], [0, 0]])
                centre, reach = (ends.min(0) + ends.max(0)) / 2, 0.56 * np.ptp(ends, 0).max() or 1
                x, y = centre[:, None] + [-reach, reach]
                panel.set(xlim=x, ylim=y, xticks=[], yticks=[])
                panel.spines[:].set(visible=True, color="#b9c0c4", linewidth=0.4)
                panel.axhline(0, color=MUTED, linewidth=0.4)
                panel.axvline(0, color=MUTED, linewidth=0.4)
                colours = points["class"].map(_CLASSES).tolist()
                panel.scatter(points["x"], points["y"], 1.6, colours, lw=0, rasterized=True)
        sheet.key(dot_key(_CLASSES))
    caption = (
        f"The marked patches at the input of layer {draft.layers[0]}: as they are, z-scored by all "
        "pixels, and normalized by the best encoder's markers. Each cloud lies in the plane "
        "through the origin that keeps most of it, and the lines cross at the origin. A "
        "convolution tells patches apart by their direction from there."
    )
    return Exhibit(caption, _by_normalization(draft, "points"), sheet.figure)


def patch_angles(draft: Draft) -> Exhibit:
    """Figure 3: the angles between patches under each kind of normalization."""
    clouds = [draft.patch_clouds[dataset.name] for dataset in draft.datasets]
    groups = _normalization_groups(draft, 1.4)
    with draft.sheet(wide=False) as sheet:
        for axes, own in zip(sheet.groups(groups, _HISTOGRAMS), clouds, strict=True):
            for panel, cloud in zip(axes, own.values(), strict=True):
                edges = np.linspace(0, 180, len(cloud.spread) + 1)
                panel.stairs(cloud.spread["between"], edges, fill=True, color=palette.SEQUENTIAL[2])
                panel.stairs(cloud.spread["within"], edges, color=INK, linewidth=0.6)
                mean = "Angle" if np.isnan(cloud.angle) else f"Mean {cloud.angle:.0f}°"
                panel.set(xlim=(0, 180), xticks=[0, 90, 180], yticks=[], xlabel=mean)
                panel.spines["left"].set_visible(False)
        between = dot_key({"between classes": palette.SEQUENTIAL[2]}, "s")
        sheet.key({**between, "within a class": {"color": INK, "linewidth": 0.6}})
    caption = (
        f"Angles in degrees between pairs of marked patches at the input of layer "
        f"{draft.layers[0]}, as shares of the pairs, each panel to its own height. The mean is "
        "that between object and background patches. Kernels are patches at unit norm, so only "
        "a wide angle lets one respond to its own class alone."
    )
    return Exhibit(caption, _by_normalization(draft, "spread"), sheet.figure)


def disk_priorities(draft: Draft) -> Exhibit:
    """Figure 4: how the bot places the object's disks, one after another."""
    require(not draft.run.manifest.flim.drawn, "The markers were drawn, not placed by the bot.")
    cases = [_explained_disks(draft, dataset) for dataset in draft.datasets]
    groups = [
        Group(dataset.label, [f"Disk {n + 1}" for n in range(len(contests))])
        for dataset, (_, _, contests) in zip(draft.datasets, cases, strict=True)
    ]
    backdrops = [
        draft.run.picture(dataset.name, name)
        for dataset, (name, _, _) in zip(draft.datasets, cases, strict=True)
    ]
    rows = []
    with draft.sheet(wide=True) as sheet:
        panels = sheet.groups(groups, PICTURES)
        for dataset, axes, backdrop, case in zip(
            draft.datasets, panels, backdrops, cases, strict=True
        ):
            name, radius, contests = case
            window = _around(np.vstack([c.candidates for c in contests]), 3 * radius + 4, backdrop)
            rim = _rim(draft.run.classes(dataset.name, name) == OBJECT)
            centres = [contest.winner[::-1] for contest in contests]
            corner = np.array([window[1].start, window[0].start]) - 0.5
            for number, (panel, contest) in enumerate(zip(axes, contests, strict=True), 1):
                sheet.picture(panel, _priority_picture(backdrop, contest)[window])
                panel.plot(*(rim - corner).T, color=palette.OBJECT_COLOUR, linewidth=0.5)
                for count, centre in enumerate(centres[:number], 1):
                    fill = palette.OBJECT_COLOUR if count < number else "none"
                    edge = "white" if count < number else INK
                    x, y = centre - corner
                    panel.add_patch(Circle((x, y), radius, fc=fill, ec=edge, lw=0.7))
                rows.append((dataset.name, name, number, *centres[number - 1], radius))
    data = pd.DataFrame(rows, columns=["dataset", "image", "disk", "x", "y", "radius"])
    caption = (
        "The marker bot places the object's disks in a training image, inside the red outline. "
        "Each disk has a region of like pixel values,"
        " and the pixels that can centre it are coloured from low priority "
        "(dark) to high (bright): high near the region's centre, and low near the region's "
        "earlier disks. The ring is the new disk, and the filled disks are the earlier ones."
        + draft.estimate_note()
    )
    return Exhibit(caption, data, sheet.figure)


def scribbles(draft: Draft) -> Exhibit:
    """Figure 5: a training image's disks, and its scribbles at each ratio."""
    run, seed = draft.run, draft.picks.seed
    grown = [] if run.manifest.flim.weighted else draft.ratios
    name_of_markers = run.manifest.flim.kernel_markers
    ratios = [BALANCED, *(ratio for ratio in grown if ratio != BALANCED)]
    groups, painted, rows = [], [], []
    for dataset in draft.datasets:
        name = _training_image(draft, dataset)
        picture = _grey(run.picture(dataset.name, name))
        markers = [run.markers(dataset.name, ratio, seed)[name] for ratio in ratios]
        painted.append([pictures.with_markers(picture, markers[0], own) for own in markers])
        achieved = [achieved_ratio([own]) for own in markers]
        titles = [f"{r}\nat {format_ratio(a)}" for r, a in zip(ratios, achieved, strict=True)]
        groups.append(
            Group(
                dataset.label,
                [name_of_markers.capitalize() + "\nat 1:1" * (len(ratios) > 1), *titles[1:]],
                _aspect(picture),
            )
        )
        rows += [
            (dataset.name, name, ratio, value, own.is_object.sum(), (~own.is_object).sum())
            for ratio, value, own in zip(ratios, achieved, markers, strict=True)
        ]
    with draft.sheet(wide=len(ratios) > 3) as sheet:
        for axes, own in zip(sheet.groups(groups, PICTURES), painted, strict=True):
            for panel, picture in zip(axes, own, strict=True):
                sheet.picture(panel, picture)
        sheet.key(dot_key(_CLASSES))
    columns = ["dataset", "image", "ratio", "achieved_ratio", "object_pixels", "background_pixels"]
    caption = f"A training image in grey, with its {name_of_markers} rimmed in white. " + (
        "For each ratio, those of the oversampled class grow into scribbles. Below the ratio "
        "asked for stands the one achieved in this image."
        if len(ratios) > 1
        else ""
    )
    return Exhibit(caption, pd.DataFrame(rows, columns=columns), sheet.figure)


def _aspect(picture: Array) -> float:
    return picture.shape[1] / picture.shape[0]


def _grey(picture: Array) -> Array:
    """Make a picture pale grey, so that marks stand out on it."""
    return np.dstack([255 - (255 - cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)) // 2] * 3)


def _telling_kernels(result: Result) -> pd.DataFrame:
    """Return, for each class, its kernel whose activation most favours that class."""
    space, objects = result.space, result.at_cells(result.classes == OBJECT)
    require(objects.any() and not objects.all(), f"{space.image} lacks cells of one class.")
    table = channel_contrasts(result.layer, objects).sort_values("contrast", kind="stable")
    is_object = result.block.is_object[table["channel"]]
    table = table.assign(**{"class": np.where(is_object, "object", "background")})
    table = pd.concat([table[is_object][-1:], table[~is_object][:1]])
    names = {"selected_mean": "object_mean", "other_mean": "background_mean"}
    return pd.DataFrame(vars(space) | table.rename(columns=names).to_dict("list"))


def _normalization_groups(draft: Draft, aspect: float) -> list[Group]:
    titles = ["As they are", "By all pixels", "By markers"]
    return [
        Group(f"{dataset.label}: {draft.best_result(dataset).space.variant}", titles, aspect)
        for dataset in draft.datasets
    ]


def _by_normalization(draft: Draft, part: str) -> pd.DataFrame:
    tables = {
        (dataset, name): getattr(cloud, part)
        for dataset, clouds in draft.patch_clouds.items()
        for name, cloud in clouds.items()
    }
    return pd.concat(tables, names=["dataset", "normalization", None]).droplevel(2).reset_index()


def _training_image(draft: Draft, dataset: Dataset) -> str:
    """Return the first training image that has markers of both classes."""
    for name, disks in draft.run.markers(dataset.name, BALANCED, draft.picks.seed).items():
        if disks.is_object.any() and not disks.is_object.all():
            return name
    raise LeftOutError(f"No training image of {dataset.label} has both classes.")


def _explained_disks(draft: Draft, dataset: Dataset) -> tuple[str, int, list[Contest]]:
    """Replay the bot; return an image's name, its disks' radius, and its object's contests."""
    name, seed = _training_image(draft, dataset), draft.picks.seed
    names = draft.run.manifest.trial(dataset.name, seed).split.training
    replay = bot_disks(map(dataset.load, names), dataset.settings, seed, explain=True)
    disks, _ = next(islice(replay, names.index(name), None))
    contests = [c for c, own in zip(disks.contests, disks.is_object, strict=True) if own]
    return name, disks.radius, contests[:_MOST_DISKS]


def _around(pixels: Array, margin: int, picture: Array) -> tuple[slice, slice]:
    """Return a square window within a picture, around some ``(row, column)`` pixels."""
    side = min(np.ptp(pixels, axis=0).max() + 2 * margin, *picture.shape[:2])
    start = (pixels.min(axis=0) + pixels.max(axis=0) - side) // 2
    top, left = np.clip(start, 0, np.array(picture.shape[:2]) - side)
    return slice(top, top + side), slice(left, left + side)


def _rim(mask: Array) -> Array:
    """Return a mask's outlines as one line of ``(x, y)``, broken by NaN between them."""
    loops = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.vstack([part for loop in loops for part in (loop[:, 0], loop[0], [np.nan] * 2)])


def _priority_picture(picture: Array, contest: Contest) -> Array:
    painted = _grey(picture)
    above_least = contest.priorities - contest.priorities.min() * (len(contest.priorities) > 1)
    painted[tuple(contest.candidates.T)] = pictures.heat(above_least[None])[0]
    return painted
