"""The Figures page and the HTML report, in a real browser."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from analysis.projection.cache import Projection
from analysis.run import Space
from tests.browser import BIN, download, drag, pick, serving, settle, wait_for_view
from tests.helpers import AWKWARD


@pytest.fixture(scope="module")
def app(paper_run, paper_folder):
    with serving(BIN / "flimboard", "app", paper_run.folder, "--port") as address:
        yield address


def button(page, name):
    settle(page)
    return page.get_by_role("button", name=name, exact=True)


def test_the_page_gives_the_commands_files(page, app, paper_folder):
    page.goto(f"{app}/?page=figures")
    expect(page.locator(".fb-table")).to_contain_text(AWKWARD)
    latex = download(page, button(page, "LaTeX"))
    assert latex == (paper_folder / "table1-best-layers.tex").read_bytes()
    archive = zipfile.ZipFile(io.BytesIO(download(page, button(page, "Zip of all exhibits"))))
    assert set(archive.namelist()) == {path.name for path in paper_folder.glob("[!.]*")}
    assert all(archive.read(n) == (paper_folder / n).read_bytes() for n in archive.namelist())


def test_the_page_follows_the_picks(page, app):
    page.goto(f"{app}/?page=figures&exhibit=figure11&datasets=eggs&ratios=1:10")
    pick(page, "Size", "Two columns")
    expect(page.get_by_text("about 164 mm wide")).to_be_visible()
    assert page.locator(".fb-paper img").evaluate("image => image.naturalWidth") > 600
    (sheet,) = PdfReader(io.BytesIO(download(page, button(page, "PDF")))).pages
    assert "eggs (synthetic): 1:10" in sheet.extract_text()
    assert len(sheet.images) == 3
    pick(page, "Layers", "2")
    expect(page.get_by_text("It needs two layers or more")).to_be_visible()


def test_compare_exports_its_panels_with_the_selection(page, app):
    page.goto(f"{app}/?layer=2")
    wait_for_view(page)

    def coloured():
        picture = Image.open(io.BytesIO(download(page, button(page, "Figure as PNG"))))
        return (np.ptp(np.asarray(picture)[..., :3], axis=2) > 30).sum()

    everything = coloured()
    drag(page, page.locator(".fb-picture canvas"), [(0.2, 0.5), (0.8, 0.5)])
    page.wait_for_url(re.compile("selection="))
    assert 0.02 * everything < coloured() < 0.3 * everything
    (sheet,) = PdfReader(io.BytesIO(download(page, button(page, "Figure as PDF")))).pages
    assert re.search("(?s)layer 2.*10:1 detached.*not selected", sheet.extract_text())


def test_the_report_keeps_the_linked_view_offline(browser, paper_run, paper_folder, tmp_path):
    (alone := tmp_path / "report.html").write_bytes((paper_folder / "report.html").read_bytes())
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("console", lambda note: note.type == "error" and faults.append(note.text))
    page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
    page.goto(alone.as_uri())
    wait_for_view(page)
    assert page.locator("section[id]").count() == 20
    assert page.locator("section img").evaluate_all("all => all.every(i => i.naturalWidth > 0)")
    assert AWKWARD in page.locator("h1").inner_text()
    page.get_by_label("Data set").select_option(AWKWARD)
    page.get_by_label("Side by side").select_option("Layers of 1:10 attached")
    wait_for_view(page, "1:10 attached, layer 3")
    left_half = [(0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99)]
    drag(page, page.locator(".fb-projection canvas").first, left_half)
    save = page.locator(".fb-toolbar").get_by_role("button", name="CSV")
    cells = pd.read_csv(io.BytesIO(download(page, save))).groupby("panel")["selected"]
    space = Space(AWKWARD, paper_run.manifest.shown[AWKWARD], "1:10 attached", 1)
    expected = Projection(paper_run, space).layout().in_square[:, 0] < 0.5
    assert (cells.get_group("1:10 attached, layer 1") == expected).mean() > 0.99
    assert 0 < cells.get_group("1:10 attached, layer 3").mean() < 1
    page.close()
    assert faults == []
