"""Every command, Python call and page, from a cold start, on a small set and one ten times larger.

Give `commands`, `calls` or `pages` to time only those.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import flimboard
from analysis.datasets.seeds import seeds_text
from benchmarks.common import report, timed
from benchmarks.dashboard import cache_projections
from benchmarks.sets import SIDE, eggs
from dashboard.pages import PAGES, pages_of
from tests.browser import BIN, launch, serving, settle

SIZES = (20, 200)
IMAGE = "images/00000.png"

# Each may use what those before it wrote. A tenth of the images are projected, or trained on.
COMMANDS = (
    "--help",
    "sample eggs --images {size} --out sample",
    "check {data}",
    "study {data} --out run",
    "project run --images {tenth}",
    f"features run {IMAGE} --out features.npz",
    "figures run --out figures",
    "relocate run {data}",
    "train {data} --out model.flim",
    "detect model.flim {data} --out found",
    "export run --out exported.onnx",
)
_ARRAYS = """
import cv2, glob
images, masks = (
    [cv2.imread(path, -1) for path in sorted(glob.glob({data!r} + pattern))[:{tenth}]]
    for pattern in ("/images/*", "/masks/*")
)
"""
_POINTS = "import numpy; points = numpy.load('../features.npy')[: 200 * {size}]"
CALLS = {
    "import": "",
    "sample": "flimboard.sample('eggs', 'sample', images={size})",
    "study": "flimboard.study({data!r}, out='run')",
    "open_run": "flimboard.open_run('run').metrics",
    "project_run": "flimboard.project_run('run', images={tenth})",
    "features": f"flimboard.features('run', {IMAGE!r})",
    "exhibit": "flimboard.exhibit('run', 'table1')",
    "figures": "flimboard.figures('run', 'figures')",
    "train": "flimboard.train({data!r}, 'model.flim')",
    "fit": _ARRAYS + "flimboard.fit(images, masks)",
    "detect": "flimboard.detect('model.flim', {data!r}, 'found')",
    "load_model, predict": _ARRAYS
    + "list(map(flimboard.load_model('model.flim').predict, images))",
    "model_of": "flimboard.model_of(flimboard.open_run('run'))",
    "project": _POINTS + "; flimboard.project(points)",
    "projection_quality": _POINTS + "; flimboard.projection_quality(points, points[:, :2])",
    "separability": _POINTS
    + "; cells = points.reshape({size}, 200, -1)"
    + "; flimboard.separability(cells, (cells[..., 0] > cells[..., 0].mean()).astype('int8'))",
}
# What shows that a page has drawn. The others have a chart.
_DRAWN = {
    "compare": '.fb-view[data-shown][data-waiting="0"]',
    "pixels": ".st-key-page_pixels",
    "figures": ".fb-table",
    "draw": ".fb-easel canvas",
    "new_study": "[data-testid=stTextInput]",
}


def seconds_of(folder: Path, *command: object) -> float:
    """Time a command in a folder."""
    folder.mkdir(exist_ok=True)
    words = list(map(str, command))
    return timed(subprocess.run, words, cwd=folder, check=True, stdout=subprocess.DEVNULL)[0]


def _values(size: int) -> dict[str, object]:
    return {"data": str(eggs(size)), "size": size, "tenth": size // 10}


def commands(work: Path, size: int) -> Iterator[tuple[str, float]]:
    """Time each command."""
    for line in COMMANDS:
        words = [word.format(**_values(size)) for word in line.split()]
        yield words[0], seconds_of(work / "commands", BIN / "flimboard", *words)


def calls(work: Path, size: int) -> Iterator[tuple[str, float]]:
    """Time each call, in a new interpreter."""
    found = flimboard.features(_run(work, SIZES[0]), IMAGE, layer=1)
    np.save(work / "features.npy", found.layers[1].features)
    for name, code in CALLS.items():
        program = f"import flimboard\n{code.format(**_values(size))}"
        yield name, seconds_of(work / "calls", sys.executable, "-c", program)


def pages(work: Path, size: int) -> Iterator[tuple[str, float]]:
    """Time each page as the first that a new server shows, and then for a second visitor."""
    run, data = _run(work, size), shutil.copytree(eggs(size), work / "drawn")
    flimboard.project_run(run, images=2)
    (data / "markers").mkdir()
    for name, markers in run.markers(run.manifest.datasets[0].name, "1:1").items():
        (data / f"markers/{Path(name).stem}-seeds.txt").write_text(
            seeds_text(markers.as_map((SIDE, SIDE)))
        )
    cache_projections(run, list(run.manifest.shown.values()))
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for name in pages_of("flim"):
            title = PAGES[name]
            start = time.perf_counter()
            with serving(BIN / "flimboard", "app", work, "--port") as address:
                for label in (title, f"{title}, again"):
                    page = browser.new_page(viewport={"width": 1920, "height": 1200})
                    page.goto(f"{address}/?{urlencode({'page': name, 'folder': data})}")
                    page.wait_for_selector(_DRAWN.get(name, ".main-svg"))
                    settle(page)
                    yield label, time.perf_counter() - start
                    page.close()
                    start = time.perf_counter()


def _run(work: Path, size: int) -> flimboard.Run:
    return flimboard.study(eggs(size), out=work / "run")


def main(kinds: list[str]) -> None:
    """Print a table for each kind of interface."""
    for measure in (commands, calls, pages):
        if measure.__name__ in kinds or not kinds:
            by_size = {}
            for size in SIZES:
                with TemporaryDirectory() as work:
                    by_size[f"{size} images"] = dict(measure(Path(work), size))
            report(f"Seconds of {measure.__name__}", pd.DataFrame(by_size).reset_index(names=""))


if __name__ == "__main__":
    main(sys.argv[1:])
