"""Retrieval, bags and cars on real data, and how long a user waits for each."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import flimboard
from analysis.methods.scenes import scores
from analysis.methods.scenes.album import Album
from analysis.methods.scenes.hypotheses import HYPOTHESES
from analysis.methods.scenes.retrieval import first_examples, learn, nearest
from analysis.methods.scenes.run import ScenesRun
from benchmarks.common import real_data, report, timed
from tests.browser import BIN, launch, serving, settle


def retrieval(run: ScenesRun) -> None:
    """Print AP by concept and by scheme, and the seconds to learn and to rank 10,000 bags."""
    means = scores.mean_ap(run)
    for column, rows in (("concept", means.query("scheme == '5fp'")), ("scheme", means)):
        table = rows.pivot_table("ap", "method", column, sort=False).round(2)
        report(f"AP by {column}", table.reset_index())
    many = Album(run.album.table.sample(10_000, replace=True, random_state=0))
    examples, rows = first_examples(many, "forest", 10, 0), []
    for name in HYPOTHESES:
        learning, concept = timed(learn, many, name, examples, repeats=3)
        ranking = timed(nearest, many, name, concept, repeats=3)[0]
        rows.append({"class": name, "learn from 20": learning, "rank 10,000": ranking})
    report("Seconds", rows)


def retraining(run: ScenesRun) -> None:
    """Print the seconds from a click on Retrain until the page is drawn anew, projection too."""
    rows = []
    with serving(BIN / "flimboard", "app", run.folder, "--port") as address, sync_playwright() as p:
        page = launch(p).new_page()
        for name in ("flim", "two-blobs-neighbours"):
            page.goto(f"{address}/?by={name}")
            for marks in range(6, 9):
                page.get_by_text("are bright").wait_for()
                page.locator(".fb-gallery").nth(1).locator("button").first.click()
                page.get_by_text(f"{marks} negatives").wait_for()
                settle(page)
                shown = page.locator(".fb-plot").last.evaluate_handle("plot => [plot, plot.data]")

                def retrain(old: object = shown) -> None:
                    page.get_by_role("button", name="Retrain").click()
                    page.wait_for_function("([plot, old]) => plot.data !== old", arg=old)

                rows.append({"class": name, "seconds": timed(retrain)[0]})
    report("Retraining in the browser", rows)


def main(work: Path) -> None:
    """Print the three experiments' tables and timings."""
    seconds, run = timed(flimboard.scenes, real_data("scenes"), work / "scenes")
    print(f"{scores.legend(run)} In {seconds:.0f} s.")
    retrieval(run)
    retraining(run)
    for name in ("musk1", "cars"):
        seconds, own = timed(flimboard.scenes, real_data(name), work / name)
        report(f"{name}, in {seconds:.0f} s", pd.DataFrame(own.rows, columns=own.headings))
    model = flimboard.load_model(work / "cars/cars.flim")
    times = [timed(model.predict, real_data("cars") / name)[0] for name in own.scenes.index]
    report("Seconds for a car scene", [{"median": np.median(times), "slowest": max(times)}])


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
