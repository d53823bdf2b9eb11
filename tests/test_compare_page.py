import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser import BIN, canvas_pixels, drag, serving, wait_for_view


@pytest.fixture(scope="module")
def address(schisto_run):
    with serving(BIN / "flimboard", "app", schisto_run.folder, "--port") as address:
        yield address


def test_a_lasso_lights_pixels_in_the_image(page, address):
    page.goto(address)
    wait_for_view(page)
    expect(page.locator(".fb-panel")).to_have_count(5)
    image = page.locator(".fb-picture canvas")
    before = canvas_pixels(image)
    drag(
        page,
        page.locator(".fb-projection canvas").first,
        [(0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99)],
    )
    darkened = (canvas_pixels(image) < before / 2).any(axis=2)
    assert 0.1 < darkened.mean() < 0.9
    page.get_by_role("button", name="Clear", exact=True).click()
    np.testing.assert_array_equal(canvas_pixels(image), before)


def test_choosing_a_curve_marks_its_panel(page, address):
    page.goto(address)
    wait_for_view(page)
    point = page.locator(".fb-chart").nth(1).locator(".trace").nth(2).locator(".point").first
    point.click(force=True)
    page.mouse.move(0, 0)
    expect(page.locator(".fb-panel.fb-marked")).to_have_attribute("data-panel", "1:1, layer 1")
