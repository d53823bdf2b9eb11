"""Starting the app in each way that the README gives."""

import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import BIN, CHECKOUT, serving, wait_for_view
from tests.helpers import write


def test_a_checkout_and_the_command_have_the_same_settings():
    checkout, packaged = CHECKOUT / ".streamlit/config.toml", CHECKOUT / "dashboard/streamlit.toml"
    assert checkout.read_text() == packaged.read_text()


def assert_private(address):
    """A server on all interfaces would answer at any loopback address, not only localhost's."""
    with pytest.raises((ConnectionRefusedError, TimeoutError)):
        socket.create_connection(("127.0.0.2", int(address.rpartition(":")[2])), timeout=2)


def test_with_no_runs_the_app_builds_the_example(page, tmp_path):
    script = CHECKOUT / "streamlit_app.py"
    with serving(BIN / "streamlit", "run", script, "--server.port", cwd=tmp_path) as address:
        assert_private(address)
        page.goto(address)
        page.get_by_role("button", name="Build the synthetic example").click()
        wait_for_view(page, final=False)
        expect(page.get_by_text("eggs (synthetic)").first).to_be_visible()
    assert (tmp_path / "data/runs/example/metrics.csv").exists()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The programs of an environment that has the built wheel, and borrows only its libraries."""
    root = tmp_path_factory.mktemp("installed")
    ignored = shutil.ignore_patterns(".*", "data", "build", "*.egg-info")
    source = shutil.copytree(CHECKOUT, root / "source", ignore=ignored)
    subprocess.run([sys.executable, "-m", "build", "--outdir", root, source], check=True)
    venv.create(root / "env")
    python = root / "env/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--no-deps", *root.glob("*.whl")], check=True)
    (libraries,) = (root / "env").glob("lib/*/site-packages")
    write(libraries / "borrowed.pth", sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    return python.parent


def test_the_wheel_works_beside_a_users_analysis_py(page, installed, tmp_path):
    write(tmp_path / "analysis.py", "raise SystemExit('the wrong analysis')")
    write(tmp_path / ".streamlit/config.toml", "[server]\naddress = '0.0.0.0'")
    program, module = [installed / "flimboard"], [installed / "python", "-m", "flimboard"]
    for arguments in (
        [*module, "sample", "ships", "--out", "ships", "--images", "4"],
        [*program, "study", "ships", "--out", "data/runs/first", "--ratios", "10:1,1:1"],
    ):
        subprocess.run(arguments, cwd=tmp_path, check=True)
    with serving(*program, "app", "--port", cwd=tmp_path) as address:
        assert_private(address)
        page.goto(address)
        wait_for_view(page, final=False)
        expect(page.locator(".fb-panel")).to_have_count(2)
    where = [installed / "python", "-P", "-c", "import dashboard; print(dashboard.__file__)"]
    assert Path(subprocess.check_output(where, text=True)).is_relative_to(installed.parent)
