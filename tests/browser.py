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

import numpy as np

BIN = Path(sys.executable).parent
CHECKOUT = Path(__file__).parents[1]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def serving(*command, cwd=None):
    """Run a command whose last word asks for a port, and yield the app's address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    server = subprocess.Popen([*map(str, command), str(port)], cwd=cwd, env=environment)
    address = f"http://localhost:{port}"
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
    return shutil.which("chromium") or playwright.chromium.executable_path


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium_path(playwright), args=QUIET)


def wait_for_view(page, text=""):
    page.wait_for_selector(f'.fb-view[data-shown*="{text}"]' if text else ".fb-view[data-shown]")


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
