"""The linked view, in a real browser on a real run."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage.measure import points_in_poly

from analysis.drilldown.selection import Selection
from analysis.projection.cache import Projection
from analysis.run import Space
from tests.browser import canvas_pixels, click_at, download, drag, pick, query, wait_for_view

TRIANGLE = np.array([(0.05, 0.4), (0.7, 0.45), (0.3, 0.95)])


@pytest.fixture
def compare(page, address):
    page.goto(f"{address}/?run=schisto")
    wait_for_view(page)
    return page


def projection(page, index):
    return page.locator(".fb-projection canvas").nth(index)


def toolbar(page, name):
    return page.locator(".fb-toolbar").get_by_role("button", name=name, exact=True)


def points(page):
    return pd.read_csv(io.BytesIO(download(page, toolbar(page, "CSV"))))


def lasso(page, index=1):
    drag(page, projection(page, index), TRIANGLE)
    page.wait_for_url(re.compile("selection="))


def as_shown(layout):
    """Return where points lie in a panel, as shares of its side."""
    centred = layout - (layout.min(axis=0) + layout.max(axis=0)) / 2
    return 0.5 + centred / np.ptp(centred) / 1.08


def coloured(canvas):
    pixels = canvas_pixels(canvas)
    return np.ptp(pixels[..., :3], axis=2) > 30


def test_a_lasso_lights_the_same_pixels_in_every_panel_and_the_image(compare, schisto_run):
    image = compare.locator(".fb-picture canvas")
    before = canvas_pixels(image)[..., :3].sum(axis=2)
    lasso(compare)
    spaces = [
        Space("schisto", schisto_run.manifest.shown["schisto"], v, 1)
        for v in ("10:1 detached", "1:1")
    ]
    lassoed, beside = (as_shown(Projection(schisto_run, s).layout().points) for s in spaces)
    expected = points_in_poly(lassoed, TRIANGLE)
    assert 0.05 < expected.mean() < 0.9
    selected = [own["selected"].to_numpy(bool) for _, own in points(compare).groupby("panel")]
    assert len(selected) == 5
    assert all((each == selected[0]).all() for each in selected)
    assert (selected[0] == expected).mean() > 0.99
    np.testing.assert_array_equal(
        Selection.from_text(query(compare)["selection"]).cells.ravel(), selected[0]
    )

    drawn = coloured(projection(compare, 2))
    columns, rows = (beside * len(drawn)).astype(int).T
    assert drawn[rows, columns][selected[0]].mean() > 0.98
    assert drawn[rows, columns][~selected[0]].mean() < 0.2
    kept = canvas_pixels(image)[..., :3].sum(axis=2) > 0.6 * before
    assert (
        np.asarray(Image.fromarray(expected.reshape(200, 200)).resize(kept.shape)) == kept
    ).mean() > 0.9

    toolbar(compare, "Clear").click()
    np.testing.assert_array_equal(canvas_pixels(image)[..., :3].sum(axis=2), before)


def test_a_brush_lights_the_cells_under_it_in_layers_of_any_size(page, address):
    page.goto(f"{address}/?run=schisto&panels=layers")
    wait_for_view(page, "layer 3")
    drag(page, page.locator(".fb-picture canvas"), [(0.2, 0.3), (0.7, 0.3)])
    table = points(page)
    assert table.groupby("panel").size().tolist() == [40_000, 10_000, 2500]
    distance = np.hypot(table["x"] - table["x"].clip(80, 280), table["y"] - 120)
    assert table["selected"][distance < 7].all()
    assert not table["selected"][distance > 13].any()


def test_a_lasso_in_a_coarse_layer_lights_whole_blocks_of_a_fine_one(page, address):
    page.goto(f"{address}/?run=schisto&panels=layers")
    wait_for_view(page, "layer 3")
    lasso(page, 2)
    fine, _, coarse = (own["selected"].to_numpy() for _, own in points(page).groupby("panel"))
    nearest = np.minimum((np.arange(200) + 1) // 4, 49)
    assert coarse.any()
    np.testing.assert_array_equal(
        fine.reshape(200, 200), coarse.reshape(50, 50)[np.ix_(nearest, nearest)]
    )


def test_shift_adds_to_the_selection(compare):
    image = compare.locator(".fb-picture canvas")
    drag(compare, image, [(0.1, 0.1), (0.2, 0.1)])
    compare.keyboard.down("Shift")
    drag(compare, image, [(0.1, 0.9), (0.2, 0.9)])
    compare.keyboard.up("Shift")
    assert set(points(compare).query("selected == 1")["y"] // 200) == {0, 1}


def test_curves_and_panels_mark_each_other(compare):
    chart = compare.locator(".fb-chart").nth(1)
    click_at(compare, chart.locator(".trace").nth(2).locator(".point").first)
    compare.mouse.move(0, 0)
    expect(compare.locator(".fb-panel.fb-marked")).to_have_attribute("data-panel", "1:1, layer 1")
    compare.locator(".fb-panel").nth(4).hover()
    expect(chart.locator(".trace").nth(4)).to_have_class(re.compile("fb-marked"))
    expect(chart.locator(".trace.fb-faded")).to_have_count(4)


def test_zoom_and_selection_survive_reruns_links_and_the_back_button(compare, browser):
    lasso(compare)
    toolbar(compare, "+").click()
    compare.wait_for_url(re.compile("zoom="))
    shown, link = canvas_pixels(projection(compare, 0)), compare.url
    summary = compare.locator(".fb-summary").inner_text()
    pick(compare, "Layer", "3")
    wait_for_view(compare, "layer 3")
    expect(compare.locator(".fb-summary")).to_have_text(summary)
    compare.go_back()
    wait_for_view(compare, "layer 1")
    np.testing.assert_array_equal(canvas_pixels(projection(compare, 0)), shown)

    other = browser.new_page(viewport=compare.viewport_size)
    other.goto(link)
    wait_for_view(other)
    np.testing.assert_array_equal(canvas_pixels(projection(other, 0)), shown)
    toolbar(other, "Clear").click()
    pick(other, "Layer", "2")
    wait_for_view(other, "layer 2")
    pick(compare, "Colour by", "Error")
    expect(compare.locator(".fb-legend")).to_contain_text("false positive")
    expect(compare.locator(".fb-summary")).to_have_text(summary)
    wait_for_view(compare, "layer 1")
    other.close()


def test_a_new_image_clears_the_selection_and_a_preview_gives_way_to_the_final(page, address):
    page.goto(f"{address}/?run=schisto&layer=2")
    wait_for_view(page)
    lasso(page)
    pick(page, "Image", "orig/000397.png")
    wait_for_view(page, "000397", final=False)
    expect(page.locator(".fb-status").last).to_have_text("preview")
    assert toolbar(page, "Clear").is_disabled()
    drag(page, projection(page, 4), TRIANGLE)
    summary = page.locator(".fb-summary").inner_text()
    assert "pixels selected" in summary
    wait_for_view(page, "000397")
    assert page.locator(".fb-summary").inner_text() == summary


def test_each_colouring_and_method_draws_another_picture(page, address):
    page.goto(f"{address}/?run=schisto&layer=3")
    wait_for_view(page)
    canvas = projection(page, 0).element_handle()
    drawn = [canvas.evaluate("c => c.toDataURL()")]
    colourings = [("Colour by", name) for name in ("Saliency", "Error", "Image colour", "Channel")]
    for choice in [*colourings, ("Channel", "2"), ("Projection", "PCA")]:
        pick(page, *choice)
        page.wait_for_function("([c, seen]) => !seen.includes(c.toDataURL())", arg=[canvas, drawn])
        wait_for_view(page)
        drawn.append(canvas.evaluate("c => c.toDataURL()"))
    assert len(set(drawn)) == 7
    assert coloured(projection(page, 0)).any()


def test_charts_and_panels_download_with_their_data(compare, schisto_run):
    chart = compare.locator(".fb-chart").nth(1)
    table = pd.read_csv(io.BytesIO(download(compare, chart.get_by_role("button", name="CSV"))))
    both = table.query("iou == 0.5").merge(schisto_run.metrics)
    assert len(both) == 5
    np.testing.assert_allclose(both["f2"], both["f2_50"])
    assert b"IoU threshold" in download(compare, chart.get_by_role("button", name="SVG"))
    assert Image.open(io.BytesIO(download(compare, toolbar(compare, "PNG")))).width == 3500


def test_a_mangled_link_opens_the_default_view(page, address):
    page.goto(f"{address}/?run=schisto&layer=9&image=../x&selection=1~2~x&zoom=a_b&page=no&seed=-1")
    wait_for_view(page, "layer 1")
    assert toolbar(page, "Clear").is_disabled()
