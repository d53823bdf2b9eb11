"""Serving the app, and driving it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np

BIN = Path(sys.executable).parent
CHECKOUT = Path(__file__).parents[1]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# Emulating a graphics card takes longer than drawing without one.
FLAGS = [*QUIET, "--disable-gpu"]


@contextmanager
def serving(*command, cwd=None, host="localhost"):
    """Run a command whose last word asks for a port, and yield the app's address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    server = subprocess.Popen([*map(str, command), str(port)], cwd=cwd, env=environment)
    address = f"http://{host}:{port}"
    try:
        for _ in range(600):
            assert server.poll() is None, "the app stopped"
            with suppress(OSError), urllib.request.urlopen(f"{address}/_stcore/health", timeout=5):
                break
            time.sleep(0.1)
        yield address
    finally:
        server.terminate()
        server.wait(30)


def chromium_path(playwright):
    """The headless shell opens a page with a third less work than the whole browser."""
    installed = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return installed or playwright.chromium.executable_path


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium_path(playwright), args=FLAGS)


def wait_for_view(page, text=" | ", *, final=True):
    """Wait for the linked view to show an image or panel, by default with final projections."""
    page.wait_for_selector(f'.fb-view[data-shown*="{text}"]' + '[data-waiting="0"]' * final)


def settle(page):
    """Wait for the page's script to finish."""
    page.wait_for_selector('[data-test-script-state="notRunning"] .fb-brand')


def pick(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def open_page(page, name):
    page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def download(page, button):
    with page.expect_download() as event:
        button.click()
    return Path(event.value.path()).read_bytes()


def click_at(page, locator):
    """Click where an element lies, even under Plotly's layer that takes the mouse."""
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def canvas_pixels(locator):
    """Return what a canvas shows, as RGBA."""
    width, values = locator.evaluate(
        """c => [c.width, c.getContext('2d').getImageData(0, 0, c.width, c.height).data.join()]"""
    )
    return np.array(values.split(","), int).reshape(-1, width, 4)


def drag(page, locator, path):
    """Drag through positions given as shares of an element."""
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    first, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in path]
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()
