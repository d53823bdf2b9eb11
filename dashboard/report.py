"""One HTML file with every exhibit and the linked view, which needs no network and no Python."""

import base64
import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import jinja2
from pydantic_core import to_json

from analysis.errors import MissingImagesError
from analysis.exhibits.catalogue import Collection, collect, paper_of
from analysis.exhibits.citing import Methods
from analysis.exhibits.draft import Draft
from analysis.exhibits.export import article_files, exhibit_files
from analysis.exhibits.manuscript import LeftOutError, Manuscript
from analysis.projection.cache import Projection
from dashboard import assets
from dashboard.components.linked import MOST_PANELS, Panel, view_data

REPORT = "report.html"

_COLOURINGS = ("truth", "saliency", "error")


def all_files(draft: Manuscript, only: Sequence[str] = ()) -> tuple[dict[str, bytes], Collection]:
    """Return by name the files of ``only`` some exhibits, or all with the article and report."""
    views = _views(draft) if isinstance(draft, Draft) and not only else []
    collection = collect(draft, only)
    files = exhibit_files(collection, draft.workers)
    if not only:
        methods = paper_of(draft).methods(draft)
        files |= article_files(collection, methods)
        files[REPORT] = _report(draft, collection, methods, files, views).encode()
    return files, collection


def _report(
    draft: Manuscript,
    collection: Collection,
    methods: Methods,
    files: Mapping[str, bytes],
    views: list[dict[str, Any]],
) -> str:
    heading = paper_of(draft).heading
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(assets.read("report.html")).render(
        names=list(draft.answers),
        answers=draft.answers.items(),
        exhibits=[
            {
                "key": key,
                "name": exhibit.name,
                "heading": heading(key),
                "body": exhibit.html(files.get(f"{exhibit.name}.svg")),
                "caption": exhibit.caption,
                "csv": base64.b64encode(files[f"{exhibit.name}.csv"]).decode(),
            }
            for key, exhibit in collection.exhibits.items()
        ],
        left_out={heading(key): reason for key, reason in collection.left_out.items()},
        methods=methods,
        style=assets.read("style.css"),
        script=assets.read("scripts/report.js"),
        payload=_packed(views) if views else "",
    )


def _views(draft: Draft) -> list[dict[str, Any]]:
    """Return what the linked view needs for each choice that the report offers."""
    views = []
    for dataset in draft.datasets:
        with suppress(LeftOutError, MissingImagesError):
            results = {
                (variant.name, layer): draft.result(dataset, variant.name, layer)
                for variant in draft.variants
                for layer in draft.layers
            }
            layouts = draft.layouts(list(results.values()))
            panels = {
                cell: Panel(result, Projection(draft.run, result.space), layout)
                for (cell, result), layout in zip(results.items(), layouts, strict=True)
            }
            views += [
                {"choice": [dataset.label, name, colouring.capitalize()]}
                | view_data([panels[cell] for cell in cells], columns, colouring, 0)
                for colouring in _COLOURINGS
                for name, cells, columns in _arrangements(draft)
            ]
    return views


def _arrangements(draft: Draft) -> Iterator[tuple[str, list[tuple[str, int]], int]]:
    """Yield each way to set panels side by side: its name, its cells, and how many in a row."""
    halves = {tuple(draft.columns(name)): name for name in ("attached", "detached")}
    for variants, name in reversed(halves.items()):
        kind = f", {name}" * (len(halves) > 1)
        for layer in draft.layers:
            yield (
                f"{draft.noun.capitalize()}s at layer {layer}{kind}",
                [(v.name, layer) for v in variants],
                len(variants),
            )
        if len(draft.layers) > 1 and len(variants) > 1:
            cells = [(variant.name, layer) for layer in draft.layers for variant in variants]
            some = f" (the first {MOST_PANELS} of {len(cells)})" * (len(cells) > MOST_PANELS)
            yield f"Ratios × layers{kind}{some}", cells[:MOST_PANELS], len(variants)
    for variant in draft.variants if len(draft.layers) > 1 else ():
        yield (
            f"Layers of {variant.name}",
            [(variant.name, n) for n in draft.layers],
            len(draft.layers),
        )


def _packed(views: list[dict[str, Any]]) -> str:
    """Return the scripts and the views, gzipped. Views share most parts, which are kept once."""
    parts: dict[str, int] = {}

    def place(value: Any) -> int:
        return parts.setdefault(to_json(value).decode(), len(parts))

    packed = [
        {
            "choice": view["choice"],
            "shared": {k: place(v) for k, v in view.items() if k not in ("choice", "panels")},
            "panels": [{k: place(v) for k, v in panel.items()} for panel in view["panels"]],
        }
        for view in views
    ]
    text = json.dumps({"library": assets.library(), "parts": list(parts), "views": packed})
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()
