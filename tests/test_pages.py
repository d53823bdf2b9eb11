"""The pages around Compare, and the links between them, in a real browser."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

import flimboard
from analysis.drilldown.selection import Selection
from dashboard.pages import PAGES, WITHOUT_A_RUN, pages_of
from flimcore.layers import Grid
from tests.browser import (
    BIN,
    click_at,
    download,
    drag,
    open_page,
    pick,
    query,
    serving,
    settle,
    wait_for_view,
)
from tests.helpers import QUICK, blob_set


def marked_panel(page):
    wait_for_view(page, final=False)
    page.mouse.move(0, 0)
    return page.locator(".fb-panel.fb-marked").get_attribute("data-panel")


def test_overview_names_the_best_result_and_a_cell_opens_it(page, address, schisto_run):
    page.goto(f"{address}/?run=schisto&page=overview&metric=mean_ap")
    best = schisto_run.metrics.loc[schisto_run.metrics["mean_ap"].idxmax()]
    sentence = page.get_by_role("heading").first
    expect(sentence).to_contain_text(
        re.compile(f"at layer {best['layer']} has the best µAP, {best['mean_ap']:.2f}")
    )
    cell = page.locator(".fb-chart").first.locator(".heatmap-label").nth(5 + 3)
    score = schisto_run.metrics.query("variant == '1:10 attached' and layer == 2")["mean_ap"].item()
    expect(cell).to_contain_text(f"{score:.2f}")
    click_at(page, cell)
    assert marked_panel(page) == "1:10 attached, layer 2"


def test_overview_sets_decoders_side_by_side_and_each_opens_on_the_other_pages(page, tmp_path):
    settings = {"decoders": "label,mean,fitted", "compare": {"mine": {"ratio": "3:1"}}}
    run = flimboard.study(blob_set(tmp_path / "set", 6), out=tmp_path / "run", **QUICK, **settings)
    best = run.metrics.query("variant == 'mine' and decoder == 'fitted'")["dice"].max()
    with serving(BIN / "flimboard", "app", run.folder, "--port") as address:
        page.goto(f"{address}/?page=overview&metric=dice")
        cell = page.locator(".fb-chart", has_text="Each decoder").locator(".heatmap-label").last
        expect(cell).to_contain_text(f"{best:.2f}")
        click_at(page, cell)
        assert marked_panel(page).startswith("mine, layer")
        assert query(page)["decoder"] == "fitted"
        wait_for_view(page)
        settle(page)
        open_page(page, "Encoder")
        expect(page.get_by_text("its sign in the fitted decoder")).to_be_visible()
        expect(page.get_by_text(re.compile("3.:.1 asked for, 3.:.1 achieved"))).to_be_visible()
        pick(page, "Decoder", "mean")
        expect(page.get_by_text("its sign in the mean decoder")).to_be_visible()


def listen(page):
    """Return the page's sockets and what it sends on them, so that a test can send it again."""
    sockets, reruns = [], []

    def relay(socket):
        sockets.append(server := socket.connect_to_server())
        socket.on_message(lambda sent: (reruns.append(BackMsg.FromString(sent)), server.send(sent)))

    page.route_web_socket("**/stream", relay)
    return sockets, reruns


def test_a_late_report_of_a_widget_that_has_gone_keeps_the_selection(page, address):
    sockets, reruns = listen(page)
    selection = Selection(Grid(), np.eye(400, dtype=bool)).to_text()
    page.goto(f"{address}/?run=schisto&page=pixels&selection={selection}")
    expect(page.get_by_text("400 pixels selected")).to_be_visible()
    settle(page)
    open_page(page, "Overview")
    expect(page.locator(".st-key-page_overview .fb-chart").first).to_be_visible()
    settle(page)
    late = [each for each in reruns if each.HasField("rerun_script")][-1]
    late.rerun_script.query_string = f"run=schisto&page=pixels&selection={selection}"
    sockets[0].send(late.SerializeToString())
    expect(page.get_by_text("400 pixels selected")).to_be_visible()


def test_a_late_report_of_the_old_choices_does_not_undo_a_step(page, address):
    """A rerun on a timer reports what the widgets hold, which may lag behind the address."""
    sockets, reruns = listen(page)
    page.goto(f"{address}/?run=schisto&page=overview")
    pick(page, "Metric", "µAP")
    expect(page.get_by_role("heading").first).to_contain_text("µAP")
    settle(page)
    late = [each for each in reruns if each.HasField("rerun_script")][-1]
    page.go_back()
    expect(page.get_by_role("heading").first).to_contain_text("F2")
    settle(page)
    late.rerun_script.query_string = "run=schisto&page=overview&beside=planes+in+planes"
    sockets[0].send(late.SerializeToString())
    expect(page.locator(".fb-chart")).to_have_count(6)
    assert "F2" in page.get_by_role("heading").first.inner_text()


def test_overview_sets_another_run_beside(page, address):
    page.goto(f"{address}/?run=schisto&page=overview")
    pick(page, "Compare with", "planes in planes")
    page.keyboard.press("Escape")
    expect(page.locator(".fb-chart")).to_have_count(6)
    cell = page.locator(".fb-chart").nth(3).locator(".heatmap-label").first
    expect(cell).to_contain_text("±")
    click_at(page, cell)
    assert marked_panel(page) == "10:1 detached, layer 1"
    assert query(page)["run"] == "planes"


def test_a_point_sets_the_threshold_and_a_card_opens_its_box(page, address, planes_run):
    boxes = planes_run.detections(seed=0, variant="1:1", layer=1).sort_values(
        "score", ascending=False
    )
    page.goto(f"{address}/?run=planes&page=errors&method=pca")
    expect(page.get_by_text(f"False alarms ({(boxes['match_50'] < 0).sum()})")).to_be_visible()
    click_at(page, page.locator(".trace").first.locator(".point").nth(80))
    page.wait_for_url(re.compile("threshold="))
    kept = boxes[boxes["score"] >= float(query(page)["threshold"])]
    assert abs(len(kept) - 81) <= 3
    alarms, hits = kept[kept["match_50"] < 0], (kept["match_50"] >= 0).sum()
    misses = planes_run.metrics["objects"][0] - hits
    for heading in (f"False alarms ({len(alarms)})", f"Hits ({hits})", f"Misses ({misses})"):
        expect(page.get_by_text(heading)).to_be_visible()
    settle(page)
    page.locator("button.fb-card").first.click()
    assert marked_panel(page) == "1:1, layer 1"
    worst = alarms.iloc[0]
    assert query(page)["image"] == worst["image"]
    wait_for_view(page)
    save = page.locator(".fb-toolbar").get_by_role("button", name="CSV")
    cells = pd.read_csv(io.BytesIO(download(page, save)))
    inside = cells["x"].between(worst["x0"], worst["x1"] - 1) & cells["y"].between(
        worst["y0"], worst["y1"] - 1
    )
    assert inside.any()
    assert (cells["selected"] == inside).all()


def test_disagreements_open_the_encoder_that_they_belong_to(page, address):
    page.goto(f"{address}/?run=planes&page=errors&variant=10:1+attached")
    pick(page, "Disagreements with", "1:1, layer 2")
    expect(page.get_by_text(re.compile("Only in"))).to_have_count(2)
    settle(page)
    card = page.locator(".fb-gallery").nth(1).locator("button").first
    expect(card).to_contain_text("hit")
    card.click()
    assert marked_panel(page) == "1:1, layer 2"


def test_pixels_describes_and_exports_a_brushed_selection(page, address, schisto_run):
    page.goto(f"{address}/?run=schisto&layer=2")
    wait_for_view(page, final=False)
    drag(page, page.locator(".fb-picture canvas"), [(0.4, 0.5), (0.7, 0.5)])
    page.wait_for_url(re.compile("selection="))
    open_page(page, "Pixels")
    mask = (
        np.asarray(
            Image.open(io.BytesIO(download(page, page.get_by_role("button", name="Mask as PNG"))))
        )
        > 0
    )
    assert mask[200, 165:275].all()
    assert 2400 < mask.sum() < 3000
    expect(page.get_by_role("heading").first).to_contain_text(f"{mask.sum():,} pixels")
    image = schisto_run.manifest.shown["schisto"]
    share = (schisto_run.classes("schisto", image)[mask] == 1).mean()
    expect(page.get_by_text(f"object {share:.0%}")).to_be_visible()
    table = pd.read_csv(io.BytesIO(download(page, page.get_by_role("button", name="Cells as CSV"))))
    cells = flimboard.features(schisto_run, image, layer=2).to_frame()
    np.testing.assert_allclose(table, cells[mask[cells["y"], cells["x"]]], atol=1e-5)
    card = page.locator("button.fb-card").first
    channel = re.search(r"channel (\d+)", card.inner_text())[1]
    card.click()
    wait_for_view(page, final=False)
    assert (query(page)["colour"], query(page)["channel"]) == ("channel", channel)


def test_pixels_with_no_selection_says_what_to_do(page, address, schisto_run):
    page.goto(f"{address}/?run=schisto&page=pixels")
    page.get_by_role("button", name="Select the object").click()
    expect(page.get_by_text("object 100%")).to_be_visible()


def test_encoder_shows_markers_patches_and_signed_kernels(page, address):
    page.goto(f"{address}/?run=schisto&page=encoder&variant=1:10+detached&layer=2")
    expect(page.get_by_text(re.compile(r"245 object, 2,4\d\d background"))).to_have_count(5)
    expect(page.locator(".fb-chart .point")).not_to_have_count(0)
    expect(page.locator("button.fb-card")).to_have_count(32)
    expect(page.locator("button.fb-card").first).to_contain_text("+ added")
    expect(page.locator("button.fb-card").last).to_contain_text("− subtracted")


def test_correlation_measures_on_request_and_a_point_opens_its_result(page, tmp_path):
    run = flimboard.study(blob_set(tmp_path / "blobs", 6), out=tmp_path / "run", seeds=2, **QUICK)
    with serving(BIN / "flimboard", "app", run.folder, "--port") as address:
        page.goto(f"{address}/?page=correlation&measure=kernel_angle&metric=dice")
        page.get_by_role("button", name="Measure separability").click()
        expect(page.get_by_text("exploratory")).to_be_visible()
        table = pd.read_csv(run.folder / "correlation.csv")
        rho = table.query("layer == 'all' and measure == 'kernel_angle' and metric == 'dice'")[
            "rho"
        ]
        expect(page.get_by_role("heading").first).to_contain_text(f"ρ = {rho.item():+.2f}")
        points = page.locator(".fb-chart").first.locator(".trace").first.locator(".point")
        expect(points).to_have_count(12)
        click_at(page, points.nth(7))
        result = run.metrics.iloc[7]
        assert marked_panel(page) == f"{result['variant']}, layer {result['layer']}"
        assert query(page)["seed"] == "1"


def test_a_new_study_survives_a_reload_can_be_cancelled_and_carries_on(page, real_data, tmp_path):
    with serving(BIN / "flimboard", "app", tmp_path, "--port") as address:
        page.goto(f"{address}/?page=new_study")
        folders = page.get_by_role("textbox", name="Folders of images")
        folders.fill(str(tmp_path / "absent"))
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_text("does not exist")).to_be_visible()
        folders.fill(str(real_data / "schisto"))
        page.get_by_role("spinbutton", name="Seeds").fill("3")
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.reload()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Cancelled")).to_be_visible()
        assert not (tmp_path / "my-study/metrics.csv").exists()
        page.get_by_role("button", name="Carry on").click()
        page.get_by_role("button", name="See the results").click()
        expect(page.get_by_role("heading").first).to_contain_text("5 objects and 3 seeds")


def test_a_run_whose_images_moved_opens_and_asks_where_they_are(page, tmp_path):
    data = blob_set(tmp_path / "blobs", 6)
    run = flimboard.study(data, out=tmp_path / "run", **QUICK)
    data.rename(tmp_path / "elsewhere")
    with serving(BIN / "flimboard", "app", run.folder, "--port") as address:
        page.goto(address)
        wait_for_view(page)
        open_page(page, "Encoder")
        expect(page.get_by_text("This view needs the images")).to_be_visible()
        for folder, text in (
            (tmp_path, "does not hold"),
            (tmp_path / "elsewhere", "kernels come from"),
        ):
            page.get_by_role("textbox", name="Their folder now").fill(str(folder))
            page.get_by_role("button", name="Use this folder").click()
            expect(page.get_by_text(text)).to_be_visible()
        expect(page.get_by_text("Where are the images")).to_have_count(0)


NAME = "**b** <u>u<img src=x> [l](y) :red[r] :smile: $x$ www.a.org a@b.org -> `c`"


@pytest.fixture(scope="module")
def odd_names(tmp_path_factory):
    root = tmp_path_factory.mktemp("odd")
    data = blob_set(root / NAME, 6, image=f"images/{NAME} {{}}.png", mask=f"masks/{NAME} {{}}.png")
    run = flimboard.study(data, out=root / "runs" / NAME, baselines=["none"], **QUICK)
    flimboard.project_run(run, images=1)
    shutil.copytree(run.folder, root / "runs/copy")
    with serving(BIN / "flimboard", "app", root / "runs", "--port") as address:
        yield address


def test_names_with_markup_show_as_text(page, odd_names):
    selection = Selection(Grid(), np.eye(64, 80, dtype=bool)).to_text()
    page.goto(f"{odd_names}/?page=overview&run=copy&beside={NAME} in {NAME}&selection={selection}")
    for name in (name for name in pages_of("flim") if name not in WITHOUT_A_RUN):
        if name != "overview":
            open_page(page, PAGES[name])
        drawn = page.locator(f".st-key-page_{name}").locator(".fb-plot .main-svg, .fb-table")
        expect(drawn.first).to_be_visible()
        settle(page)
        main = page.get_by_test_id("stMain")
        assert (
            main.locator("u, a[href], img[src='x'], :not(pre, pre *) > code, .katex").count() == 0
        )
        assert page.get_by_role("combobox", name="Data set").input_value() == NAME
        text = main.inner_text().replace("\u2060", "")
        assert text.count("[l](y)") == text.count(NAME) >= (name != "pixels")
