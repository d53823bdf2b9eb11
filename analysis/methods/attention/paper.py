"""An attention study's exhibits, and its methods paragraph."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from analysis.drilldown.pictures import heat
from analysis.drilldown.result import FALSE_ALARM, HIT, Result
from analysis.exhibits import pixel_figures, relation_figure, score_figures, tables
from analysis.exhibits.catalogue import Paper
from analysis.exhibits.citing import Cite, Methods
from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.marks import OUTCOMES, TRUE_BOX, outline
from analysis.exhibits.methods_text import on_dataset, on_tools
from analysis.exhibits.panels import CHARTS, PICTURES, Group
from analysis.exhibits.typesetting import Cell, Table
from analysis.methods.attention import scores
from analysis.methods.attention.search import PATIENCE, radius_for
from analysis.methods.attention.settings import AttentionSettings
from analysis.scoring import where
from analysis.words import count, listing
from flimcore.layers import Grid


def search_table(draft: Draft) -> Exhibit:
    """Table 1: the paper's table, for every fusion."""
    data = _picked(draft, scores.summary(draft.run))
    blocks = {
        d.label: [list(map(Cell, row)) for row in scores.as_text(where(data, dataset=d.name))]
        for d in draft.datasets
    }
    searched = [
        f"{count(where(data, dataset=d.name)['images'].iloc[0], 'image')} of {d.label}"
        for d in draft.datasets
    ]
    spread = f" Values are the mean ± sample sd over {draft.seeds} seeds." * (draft.seeds > 1)
    caption = f"The search for a target in {listing(searched)}. {scores.LEGEND}{spread}"
    return Exhibit(caption, data, table=Table(["Fusion", *scores.HEADINGS.values()], blocks))


def scan_paths(draft: Draft) -> Exhibit:
    """Figure 1: each fusion's fixations in one image, above its saliency."""
    results = [
        [draft.result(d, name, draft.layers[0]) for name in draft.rivals] for d in draft.datasets
    ]
    groups = [
        Group(heading, draft.rivals, own[0].entry.width / own[0].entry.height)
        for dataset, own in zip(draft.datasets, results, strict=True)
        for heading in (f"{dataset.label}: fixations", f"{dataset.label}: saliency")
    ]
    paths = []
    with draft.sheet(wide=len(draft.rivals) > 2) as sheet:
        axes = sheet.groups(groups, PICTURES)
        for own, above, below in zip(results, axes[::2], axes[1::2], strict=True):
            for result, scene, saliency in zip(own, above, below, strict=True):
                sheet.picture(scene, result.picture)
                paths.append(_draw_path(scene, result))
                decoded = result.decoded
                sheet.picture(
                    saliency, heat(Grid().sample(decoded.values, result.entry.size, decoded.grid))
                )
        sheet.key(
            {"hit": OUTCOMES[HIT], "false fixation": OUTCOMES[FALSE_ALARM], "target": TRUE_BOX}
        )
    caption = (
        f"Fixations in their order, up to the first hit or else the first {PATIENCE}. A circle is "
        "the focus of attention, which is inhibited afterwards. Saliency runs from 0 (dark) to "
        f"each map's peak. {draft.shown()}"
    )
    return Exhibit(caption, pd.concat(paths, ignore_index=True), sheet.figure)


def targets_found(draft: Draft) -> Exhibit:
    """Figure 2: the share of targets found, against the fixations allowed."""
    data, rules = _picked(draft, scores.found_curves(draft.run)), list(scores.RULE_NAMES.values())
    groups = [Group(dataset.label, rules, 1.3) for dataset in draft.datasets]
    with draft.sheet(wide=len(groups) > 1) as sheet:
        panels = replace(CHARTS, ideal=28, most=50)
        for dataset, axes in zip(draft.datasets, sheet.groups(groups, panels), strict=True):
            for rule, panel in zip(rules, axes, strict=True):
                for name, style in draft.styles.items():
                    rows = where(data, dataset=dataset.name, rule=rule, fusion=name)
                    panel.plot(rows["fixations"], rows["found"], clip_on=False, **style)
                panel.set(xlabel="Fixations", xticks=[1, PATIENCE, data["fixations"].max()])
                panel.set(ylabel="Found", ylim=(0, 1.02), yticks=[0, 0.5, 1])
                panel.grid()
        sheet.key(draft.styles)
    caption = (
        "The share of searches that have hit a target within a number of fixations, under each "
        f"rule, over the scored images of {count(draft.seeds, 'seed')}."
    )
    return Exhibit(caption, data, sheet.figure)


def describe_methods(draft: Draft) -> Methods:
    """Return the methods paragraph for the picked part of a run."""
    datasets = [part for dataset in draft.datasets for part in on_dataset(draft, dataset)]
    return Methods((*_fusions(draft), *datasets, *on_tools(draft)))


def _fusions(draft: Draft) -> Iterator[str | Cite]:
    settings = draft.run.manifest.settings_as(AttentionSettings)
    yield from ("We computed 42 centre-surround feature maps", Cite("itti1998"))
    yield "at about 30×40 cells, faded over the two outermost, and compared the fusions"
    yield from (listing(draft.rivals), Cite("kouchaki2012"), ".")
    if "variadic" in draft.rivals:
        interactions = f"{settings.interaction_decay:g} on the interaction weights"
        yield (
            f"The variadic network had six hidden neurons and was trained by RPROP for up to "
            f"{count(settings.epochs, 'epoch')}, with an image's targets weighing "
            f"{settings.target_weight:g} of its background, a decay of {settings.decay:g} on the "
            f"weights, and {interactions if settings.interactions else 'no interaction weights'}."
        )
    blurred = f", blurred with σ = {settings.blur:g} in cells" * bool(settings.blur)
    yield (
        f"Each fixation was at the maximum of the saliency{blurred}, and then inhibited a disc "
        "whose radius was a sixth of the image's shorter side. The cut of saliency into boxes was "
        f"chosen on the training images. Scores are over {count(draft.seeds, 'seed')}."
    )


def _picked(draft: Draft, table: pd.DataFrame) -> pd.DataFrame:
    table = table[table["fusion"].isin([*draft.rivals, scores.CENTRE])]
    return pd.concat(where(table, dataset=dataset.name) for dataset in draft.datasets)


def _draw_path(panel: Axes, result: Result) -> pd.DataFrame:
    path, found = scores.scan_path(result)
    table = pd.DataFrame(path, columns=["x", "y"]).assign(fixation=range(1, len(path) + 1))
    table["hit"] = (table["fixation"] == len(path)) & found
    for box in result.entry.boxes:
        outline(panel, box, TRUE_BOX)
    panel.plot(*path.T, color=OUTCOMES[FALSE_ALARM]["color"], linewidth=0.6)
    for x, y, number, hit in table.itertuples(index=False):
        style = OUTCOMES[HIT if hit else FALSE_ALARM]
        panel.add_patch(Circle((x, y), radius_for(result.entry.size), fill=False, **style))
        badge = {"boxstyle": "circle,pad=0.1", "color": style["color"]}
        panel.text(x, y, str(number), ha="center", va="center", bbox=badge, clip_on=True)
    return pd.DataFrame(vars(result.space), table.index).join(table)


PAPER = Paper(
    describe_methods,
    {
        "table1": ("Search", search_table),
        "table2": ("Boxes", tables.variant_table),
        "figure1": ("Scan paths", scan_paths),
        "figure2": ("Targets found", targets_found),
        "figure3": ("Detections", pixel_figures.detections),
        "figure4": ("Curves", score_figures.curves),
        "figure5": ("Projections", pixel_figures.projections_by_ratio),
        "figure6": ("Separability", relation_figure.separability),
    },
)
