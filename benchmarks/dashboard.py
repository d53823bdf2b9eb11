"""How long the dashboard takes to answer in Chromium, with its projections cached."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import flimboard
from analysis.projection.cache import Projection
from benchmarks.common import real_data, real_run, report, timed
from tests.browser import BIN, drag, launch, open_page, serving, settle, wait_for_view

REPEATS = 7
# From the pointer's release until the frame that follows is painted.
_TIME_THE_REDRAW = """() => { window.redrawn = new Promise((resolve) => addEventListener(
    "pointerup",
    ({ timeStamp }) => requestAnimationFrame(
        () => setTimeout(() => resolve(performance.now() - timeStamp))),
    { once: true })); }"""
_IS_SAVED = "document.querySelector('.fb-saved').textContent === 'Saved'"


def lasso_seconds(page: Page, turn: int) -> float:
    """Draw a lasso of 60 corners around about a third of a panel, and time the redraw."""
    angles = np.linspace(0, 2 * np.pi, 60)
    centre = 0.4 + 0.03 * turn
    before = page.locator(".fb-summary").inner_text()
    page.evaluate(_TIME_THE_REDRAW)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * 0.3 + centre
    drag(page, page.locator(".fb-projection canvas").first, ring)
    seconds = page.evaluate("window.redrawn") / 1000
    if page.locator(".fb-summary").inner_text() == before:
        raise RuntimeError("The lasso changed nothing.")
    page.wait_for_timeout(700)
    return seconds


def visit(browser: Browser, address: str) -> tuple[float, Page]:
    """Open the linked view as a new visitor, with an empty browser cache."""
    page = browser.new_page(viewport={"width": 1920, "height": 1200})
    return timed(lambda: (page.goto(address), wait_for_view(page)))[0], page


def change(page: Page, label: str, option: str, shown: str) -> float:
    """Pick an option, and time until the view shows it."""
    settle(page)
    page.get_by_role("combobox", name=label).click()
    choice = page.get_by_role("option", name=option, exact=True)
    choice.hover()
    return timed(lambda: (choice.click(force=True), wait_for_view(page, shown)))[0]


def open_fully(page: Page, name: str) -> None:
    """Open a page, and wait until it has a chart and its script has ended."""
    open_page(page, name)
    page.wait_for_selector(f".st-key-page_{name.lower()} .main-svg")
    settle(page)


def cache_projections(run: flimboard.Run, images: list[str]) -> None:
    """Make the final projections of some images, for the detached encoders."""
    shown = [variant.name for variant in run.manifest.settings.columns("detached")]
    for image in images:
        for space in run.spaces(run.manifest.datasets[0].name, image):
            if space.variant in shown:
                Projection(run, space).layout()


def measure(browser: Browser, run: flimboard.Run, query: str) -> Iterator[tuple[str, list[float]]]:
    """Yield each action's name and its times."""
    images = list(
        dict.fromkeys([*run.manifest.shown.values(), *run.manifest.trials[0].split.scored])
    )
    cache_projections(run, images[:4])
    with serving(BIN / "flimboard", "app", run.folder, "--port") as address:
        seconds, page = visit(browser, address + query)
        yield "first view, first visitor", [seconds]
        yield "lasso to redraw", [lasso_seconds(page, turn) for turn in range(REPEATS)]
        if not query:
            yield "change of layer", [change(page, "Layer", n, f"layer {n}") for n in "231"]
            for name in ("Overview", "Errors", "Pixels", "Encoder", "Compare"):
                yield f"opening {name}", [timed(open_fully, page, name)[0]]
        yield "change of image", [change(page, "Image", name, name) for name in images[1:4]]
        page.close()
        seconds, page = visit(browser, address + query)
        yield "first view, later visitor", [seconds]
        page.close()


def stroke_seconds(browser: Browser) -> list[float]:
    """Time strokes on a copy of schisto's five marked images, until the model has followed."""
    with TemporaryDirectory() as temporary:
        for folder in ("orig", "markers"):
            copy = shutil.copytree(real_data("schisto") / folder, Path(temporary, folder))
            copy.chmod(0o755)
        with serving(BIN / "flimboard", "app", temporary, "--port") as address:
            page = browser.new_page(viewport={"width": 1920, "height": 1200})
            page.goto(f"{address}/?page=draw&folder={temporary}")
            page.get_by_role("button", name="Background", exact=True).click()
            settle(page)
            seconds = []
            for row in np.linspace(0.05, 0.35, REPEATS):
                drag(page, page.locator(".fb-easel canvas"), [(0.1, row), (0.4, row)])
                seconds.append(timed(page.wait_for_function, _IS_SAVED)[0])
                settle(page)
            page.close()
    return seconds


def main() -> None:
    """Run the benchmark on 5 and on 15 panels of 40,000 pixels, and on a larger data set."""
    same_size = [{}, {"pool_stride": 1}, {"pool_stride": 1}]
    cases = {
        "schisto, 5 panels": (real_run("schisto"), ""),
        "schisto, 15 panels": (real_run("schisto", layers=same_size), "/?panels=both"),
        "bleeding, 5 panels of 160,000": (real_run("bleeding"), ""),
    }
    with sync_playwright() as playwright:
        browser = launch(playwright)
        rows = [
            {"case": case, "action": action, "median": median(seconds), "most": max(seconds)}
            for case, (run, query) in cases.items()
            for action, seconds in measure(browser, run, query)
        ]
        seconds = stroke_seconds(browser)
        rows.append(
            {
                "case": "schisto, 5 marked",
                "action": "stroke to saliency",
                "median": median(seconds),
                "most": max(seconds),
            }
        )
    report("Seconds to answer", rows)


if __name__ == "__main__":
    main()
