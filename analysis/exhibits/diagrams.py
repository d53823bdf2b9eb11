"""Figures 6 and 7: the pipeline and the architecture, drawn from the run's settings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from analysis.datasets.dataset import Dataset
from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.lettering import LINE, wrapped
from analysis.exhibits.sheet import Sheet
from analysis.exhibits.style import INK, MUTED
from analysis.palette import SEQUENTIAL
from analysis.variants import detachments
from analysis.words import count, listing, span
from flimcore.architecture import BlockShape
from flimcore.decoders import FITTED

_PADDING, _ARROW, _NARROWEST = 1.3, 5, 26
_ATTACHED = {"linestyle": (0, (1, 1.2))}
_DETACHED = {"linestyle": (0, (3.5, 1.5))}


@dataclass(frozen=True)
class Step:
    """A box at a ``stage`` of the flow, in one of its two ``lanes`` or across both."""

    stage: int
    lanes: tuple[int, ...]
    title: str
    text: str
    learned: bool = False


# From a step's title to another's, in a line style.
Link = tuple[str, str, Mapping[str, Any]]


def pipeline(draft: Draft) -> Exhibit:
    """Figure 6: from training images to scores."""
    settings, trials = draft.run.manifest.flim, draft.run.manifest.trials

    def over_datasets(values: Callable[[Dataset], Iterable[int]]) -> str:
        return span([value for dataset in draft.datasets for value in values(dataset)])

    images = over_datasets(lambda d: [len(t.split.training) for t in trials if t.dataset == d.name])
    disks, radius = (
        over_datasets(lambda d: [d.settings.disks]),
        over_datasets(lambda d: [d.settings.radius]),
    )
    first = settings.kernel_markers.capitalize()
    placed = f"{disks} in each class, of radius up to {radius}"
    grown, how = ("Weights", "For") if settings.weighted else ("Scribbles", "Grown towards")
    seeds = f" for each of {draft.seeds} seeds" * (draft.seeds > 1)
    steps = [
        Step(0, (0, 1), "Training images", f"{images} for each data set"),
        Step(1, (0,), first, "In both classes" if settings.drawn else placed),
        Step(1, (1,), grown, f"{how} {listing(draft.ratios)}"),
        Step(2, (0,), "Kernels", "k-means of the marked patches", learned=True),
        Step(2, (1,), "Normalization", "Mean and sd of the marked pixels", learned=True),
        Step(
            3,
            (0, 1),
            "Encoders",
            f"{len(draft.variants)}{seeds}, of {count(len(settings.layers), 'layer')}",
            learned=True,
        ),
        Step(
            4,
            (0, 1),
            "Detection",
            f"The {draft.decoder} decoder, a cut at {draft.threshold}, boxes and their scores",
        ),
    ]
    kinds = detachments(draft.variants) or {True}
    both = len(kinds) > 1
    links: list[Link] = [
        ("Training images", first, {}),
        (first, grown, {}),
        (grown, "Normalization", {}),
        ("Normalization", "Kernels", {}),
        *[(first, "Kernels", _DETACHED if both else {})] * (True in kinds),
        *[(grown, "Kernels", _ATTACHED if both else {})] * (False in kinds),
        ("Kernels", "Encoders", {}),
        ("Normalization", "Encoders", {}),
        ("Encoders", "Detection", {}),
    ]
    with draft.sheet(wide=False) as sheet:
        _flow(sheet, steps, links)
        if both:
            line = {"color": INK, "linewidth": 0.7}
            sheet.key({"attached": line | _ATTACHED, "detached": line | _DETACHED})
    caption = (
        "The study's pipeline. Shaded steps are learned from the markers, layer by layer."
        + (
            " An attached encoder takes its kernels from the scribbles, and a detached one from "
            "the disks; at 1:1 they are the same."
        )
        * both
    )
    data = pd.DataFrame({"step": step.title, "settings": step.text} for step in steps)
    return Exhibit(caption, data, sheet.figure)


def architecture(draft: Draft) -> Exhibit:
    """Figure 7: the encoder's blocks, and the decoder after each."""
    run = draft.run
    encoders = [
        run.encoder(dataset.name, variant.name, draft.picks.seed)
        for dataset in draft.datasets
        for variant in draft.variants
    ]
    channels = span([encoder.blocks[0].kernels.shape[3] for encoder in encoders])
    steps = [Step(0, (0,), "Image", f"{channels} channel{'s' * (channels != '1')}")]
    links: list[Link] = []
    rows = []
    sizes = zip(run.manifest.flim.layers, encoders[0].grids, encoders[0].fields, strict=True)
    for number, (shape, grid, field) in enumerate(sizes, 1):
        kernels = [len(encoder.blocks[number - 1].kernels) for encoder in encoders]
        title, output = f"Block {number}", f"Layer {number}"
        links += [
            (f"Block {number - 1}" if number > 1 else "Image", title, {}),
            (title, output, {}),
        ]
        text = f"Stride {grid.stride}, field {field}×{field}\nDecoded to boxes"
        steps += [
            Step(number, (0,), title, _block_text(shape, span(kernels)), learned=True),
            Step(number, (1,), output, text),
        ]
        found = {"fewest_kernels": min(kernels), "most_kernels": max(kernels)}
        rows.append(
            {"layer": number} | vars(shape) | found | {"stride": grid.stride, "field": field}
        )
    with draft.sheet(wide=False) as sheet:
        _flow(sheet, steps, links)
    reads = "with all those before it" if draft.decoder == FITTED else "on its own"
    caption = (
        f"The architecture. The {draft.decoder} decoder reads each block's output {reads}. A "
        "layer's stride and field are in pixels of the image: the step between its cells, and "
        "the square that one cell depends on."
    )
    return Exhibit(caption, pd.DataFrame(rows), sheet.figure)


def _block_text(shape: BlockShape, kernels: str) -> str:
    size, pool = shape.kernel_size, shape.pool_size
    dilation = f", dilation {shape.dilation}" * (shape.dilation > 1)
    return f"{shape.shrink}×{shape.shrink} averaging\n" * (shape.shrink > 1) + (
        f"Normalization\n{kernels} kernels of {size}×{size}{dilation}, ReLU\n"
        f"{pool}×{pool} {shape.pooling} pooling, stride {shape.pool_stride}"
    )


def _flow(sheet: Sheet, steps: Sequence[Step], links: Sequence[Link]) -> None:
    """Draw steps from left to right where the sheet is wide enough, and else downwards."""
    stages, room = 1 + max(step.stage for step in steps), sheet.width - 1
    across = (room + _ARROW) / stages - _ARROW >= _NARROWEST and sheet.width > 120
    pitch = (room + _ARROW) / (stages if across else 2)
    cells = {s.title: ((s.stage,), s.lanes) if across else (s.lanes, (s.stage,)) for s in steps}
    texts = {}
    heights = [0.0] * (2 if across else stages)
    for step in steps:
        columns, rows = cells[step.title]
        inner = len(columns) * pitch - _ARROW - 2 * _PADDING
        texts[step.title] = lines = wrapped(step.text, inner, sheet.font)
        for row in rows:
            need = ((1 + len(lines)) * LINE + 2 * _PADDING + _ARROW) / len(rows) - _ARROW
            heights[row] = max(heights[row], need)
    tops = [sheet.top + sum(heights[:row]) + row * _ARROW for row in range(len(heights))]
    frames = {}
    for step in steps:
        columns, rows = cells[step.title]
        x0, x1 = 0.5 + columns[0] * pitch, 0.5 + (columns[-1] + 1) * pitch - _ARROW
        y0, y1 = tops[rows[0]], tops[rows[-1]] + heights[rows[-1]]
        frames[step.title] = ((x0, x1), (y0, y1))
        fill = SEQUENTIAL[1] if step.learned else "white"
        box = FancyBboxPatch((x0, y0), x1 - x0, y1 - y0, "round,pad=0,rounding_size=1")
        sheet.page.add_patch(box).set(facecolor=fill, edgecolor=MUTED, linewidth=0.5)
        lines = [step.title, *texts[step.title]]
        for number, line in enumerate(lines):
            top = (y0 + y1) / 2 + (number - len(lines) / 2) * LINE
            sheet.write(
                (x0 + x1) / 2, top, line, ha="center", weight="normal" if number else "bold"
            )
    for source, target, style in links:
        start, end = zip(*map(_ends, frames[source], frames[target], strict=True), strict=True)
        arrow = FancyArrowPatch(start, end, arrowstyle="-", shrinkA=0, shrinkB=3, **style)
        head = FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=7, shrinkB=0.5)
        sheet.page.add_patch(arrow).set(color=INK, linewidth=0.7)
        sheet.page.add_patch(head).set(color=INK, linewidth=0)
    sheet.top = tops[-1] + heights[-1] + 1.5


def _ends(source: tuple[float, float], target: tuple[float, float]) -> tuple[float, float]:
    """Along one axis, return where an arrow leaves one box and reaches another."""
    low, high = max(source[0], target[0]), min(source[1], target[1])
    if low < high:
        return (low + high) / 2, (low + high) / 2
    return (source[1], target[0]) if source[1] < target[0] else (source[0], target[1])
