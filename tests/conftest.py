import os
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import flimboard
from tests.browser import BIN, chromium_path, launch, serving
from tests.helpers import AWKWARD, blob_image, save

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
expect.set_options(timeout=60_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a slow fixture, or else a file, run in one process."""
    for item in items:
        shared = [name for name in ("paper_run", "address") if name in item.fixturenames]
        item.add_marker(pytest.mark.xdist_group([*shared, item.path.stem][0]))


def missing(reason):
    """Skip for want of data or a program, except in CI, where nothing may skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("FLIMBOARD_TEST_DATA")
    if not folder:
        missing("needs real data: set FLIMBOARD_TEST_DATA (see docs/development.md)")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def schisto_run(real_data, tmp_path_factory):
    return flimboard.study(real_data / "schisto", out=tmp_path_factory.mktemp("runs") / "schisto")


@pytest.fixture(scope="session")
def planes_run(real_data, schisto_run):
    settings = {"ratios": "10:1,1:1", "layers": 2, "seeds": 2}
    return flimboard.study(
        real_data / "planes", out=schisto_run.folder.parent / "planes", **settings
    )


@pytest.fixture(scope="session")
def paper_run(tmp_path_factory):
    """Two small data sets with awkward names, one of them of patients, at two seeds."""
    root = tmp_path_factory.mktemp("paper")
    eggs = flimboard.sample("eggs", root / "eggs", images=12)
    for path in eggs.rglob("*.png"):
        with Image.open(path) as image:
            small = image.resize((96, 96), Image.Resampling.NEAREST)
        small.save(path)
    blobs = root / AWKWARD
    for number in range(18):
        pixels, mask, _ = blob_image(number, empty=number % 6 == 5)
        save(blobs / f"p{number // 2}/é_{number}%.png", pixels)
        save(blobs / f"p{number // 2}/é_{number}%_mask.png", mask)
    settings = {"ratios": "10:1,1:1,1:10", "seeds": 2, "training_images": 2, "baselines": "none"}
    return flimboard.study(eggs, blobs, out=root / "run", **settings)


@pytest.fixture(scope="session")
def paper_folder(paper_run):
    flimboard.figures(paper_run, paper_run.folder.parent / "figures")
    return paper_run.folder.parent / "figures"


@pytest.fixture(scope="session")
def address(planes_run):
    """The app, on the folder of both real runs."""
    with serving(BIN / "flimboard", "app", planes_run.folder.parent, "--port") as address:
        yield address


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    """A folder for the companion methods' runs, so that their pages can share one app."""
    return tmp_path_factory.mktemp("shelf")


@pytest.fixture(scope="session")
def shelf_address(shelf):
    with serving(BIN / "flimboard", "app", shelf, "--port") as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    """The Chromium on the PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        if not Path(chromium_path(playwright)).exists():
            missing("needs Chromium: make test installs it")
        yield launch(playwright)


@pytest.fixture
def page(browser):
    """A new visitor, whose page must raise no error and ask nothing of another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 1100})
    context.set_default_timeout(60_000)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    local = ("http://localhost:", "http://127.0.0.2:", "data:", "blob:")
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    yield page
    exceptions = page.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert faults + exceptions == []
