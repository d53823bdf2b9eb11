"""``flimboard scenes``: its three tasks, with their models, figures and pages."""

import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import average_precision_score

import flimboard
from tests.browser import click_at, query, settle
from tests.helpers import command, write
from tests.legibility import assert_legible
from tests.test_scenes import planted

SMALL = {"seeds": 1, "schemes": "initial,5fp", "hypotheses": "blob-neighbours,flim", "examples": 3}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = flimboard.sample("landscapes", tmp_path_factory.mktemp("scenes") / "land", images=64)
    (root / "lake").rename(root / "=lake")
    for number in range(3):
        cv2.imwrite(root / f"field/copy{number}.jpg", cv2.imread(root / "field/0001.png"))
    (root / "test/mountain").mkdir(parents=True)
    (root / "mountain").rename(root / "test/mountain/2024")
    write(root.parent / "dark.txt", "patch all at 0 0 size 8 8\nall.brightness < 0.4")
    return root


@pytest.fixture(scope="module")
def run(data, shelf):
    options = [word for key, value in SMALL.items() for word in (f"--{key}", value)]
    own = ["--templates", data.parent / "dark.txt"]
    done = command("scenes", data, "--out", shelf / "scenes", *options, *own)
    assert (done.returncode, done.stderr) == (0, "")
    assert "template-dark" in done.stdout
    return flimboard.open_run(shelf / "scenes")


@pytest.fixture(scope="module")
def cars(real_data, tmp_path_factory, shelf):
    root = tmp_path_factory.mktemp("cars")
    for number in range(0, 500, 5):
        for kind in ("pos", "neg"):
            shutil.copy(real_data / f"cars/TrainImages/{kind}-{number}.pgm", root)
    lines = (real_data / "cars/trueLocations.txt").read_text().splitlines()[:20]
    write(root / "trueLocations.txt", "\r\n".join(lines))
    for number in range(20):
        shutil.copy(real_data / f"cars/TestImages/test-{number}.pgm", root)
    return flimboard.scenes(root, shelf / "cars"), root


def test_ap_is_of_images_that_nothing_was_learned_from_or_chosen_on(run):
    album, table = run.album, pd.read_csv(run.folder / "retrieval.csv")
    assert list(table)[:5] == ["seed", "concept", "method", "scheme", "ap"]
    assert set(table["concept"]) == {"'=lake", "field", "mountain", "waterfall"}
    copies = [n for n, name in enumerate(album.names) if "copy" in name or "0001" in name]
    assert len(set(album.pool[copies])) == 1
    for row in run.rankings.itertuples():
        truth = album.shows(row.concept)
        assert album.pool[[*row.positives, *row.negatives]].all()
        assert truth[row.positives].all() > truth[row.negatives].any()
        assert row.ap == pytest.approx(average_precision_score(truth[~album.pool], row.scores))
    for _, rows in table.groupby(["concept", "scheme"]):
        own = rows.set_index("method")
        best = own.loc[["blob-neighbours", "flim"], "pool_ap"].idxmax()
        assert own.loc["diverse-density", "ap"] == own.loc[best, "ap"]
    assert table.query("method == 'diverse-density'")["ap"].mean() > 0.8


def test_a_concepts_nearness_is_a_saliency_map(run, data, tmp_path):
    found = flimboard.detect(run.model_path("field"), data / "field", tmp_path, extras=["saliency"])
    best = found.groupby("image").first()
    assert ((best["y0"] + best["y1"]) / 2 > 64).mean() > 0.8
    model, wide = run.model("field"), cv2.resize(run.album.picture(0), (300, 100))
    assert model.predict(wide).saliency.shape == (100, 300)


def test_mistakes_are_named(run, data, tmp_path):
    for arguments, message in [
        ({"data": data / "field"}, "in no class"),
        ({"concepts": "sea"}, "no class 'sea'"),
        ({"examples": 20}, "too few images of"),
        ({"folds": 3}, "folds: no such setting"),
        ({"task": "cars"}, "no car set"),
        ({"task": "bags"}, "0 tables"),
        ({"out": run.folder, **SMALL}, "other data"),
    ]:
        with pytest.raises(flimboard.InputError, match=message):
            flimboard.scenes(**{"data": data, "out": tmp_path / "run"} | arguments)
    assert not (tmp_path / "run").exists()


def test_the_exhibits_are_legible(run, cars, tmp_path, monkeypatch):
    assert len(flimboard.figures(run, tmp_path, concepts="=lake,field").exhibits) == 4
    assert "maron1998" in (tmp_path / "references.bib").read_text()
    for own, name in ((run, "figure1"), (run, "figure3"), (cars[0], "figure2")):
        assert_legible(flimboard.exhibit(own, name).figure, monkeypatch)


def test_the_page_learns_from_clicks_and_links_its_charts(page, shelf_address, run):
    page.goto(f"{shelf_address}/?run=scenes&concept=field&method=pca&trained=none&mark=positive")
    ranking, retrain = (
        page.locator(".fb-gallery").nth(1),
        page.get_by_role("button", name="Retrain"),
    )
    expect(retrain).to_be_disabled()
    ranking.locator("[title^='field/']").first.click()
    expect(page.get_by_text("1 positive, 0 negatives")).to_be_visible()
    page.goto(page.url.replace("mark=positive", "mark=negative"))
    ranking.locator("[title^='waterfall/']").first.click()
    expect(page.get_by_text("1 positive, 1 negative")).to_be_visible()
    retrain.click()
    expect(page.get_by_text("the first 24 are bright")).to_be_visible()
    assert query(page)["trained"] == query(page)["marks"]
    settle(page)
    click_at(page, page.locator(".fb-chart").first.locator(".trace").nth(3).locator(".point").last)
    expect(page.get_by_text("Ranks 49 to")).to_be_visible()
    expect(page.get_by_text(f"the first {query(page)['cut']} are bright")).to_be_visible()


def test_a_table_of_bags_is_cross_validated(page, shelf, shelf_address, tmp_path):
    bags, labels = planted(3, 30)
    rows = [(f"b{n}", "x", *row, labels[n]) for n, bag in enumerate(bags) for row in bag[:, :3]]
    pd.DataFrame(rows).to_csv(tmp_path / "planted.csv", index=False, header=False)
    own = flimboard.scenes(tmp_path, shelf / "bags", seeds=1, folds=2)
    assert own.predictions.groupby(["method", "bag"]).size().tolist() == [1] * 60
    assert own.accuracy["auc"].min() > 0.7
    assert flimboard.exhibit(own, "table1").data.equals(own.accuracy)
    page.goto(f"{shelf_address}/?run=bags")
    expect(page.locator(".fb-table")).to_contain_text("em-dd")


def test_cars_are_found_over_scales_in_a_colour_video(cars, tmp_path):
    run, root = cars
    assert run.at(run.equal_error)[0] > 0.8
    car = cv2.resize(cv2.imread(root / "test-0.pgm"), (420, 230))
    video = cv2.VideoWriter(tmp_path / "clip.avi", cv2.VideoWriter_fourcc(*"MJPG"), 5, (420, 230))
    for frame in (car * 0, car, car * 0 + np.uint8([90, 60, 20]), car):
        video.write(frame)
    video.release()
    found = flimboard.detect(
        run.folder / "cars.flim", tmp_path / "clip.avi", tmp_path / "out", extras=["overlays"]
    )
    best = found.groupby("image").first()
    assert best.index.tolist() == ["clip.avi#000001", "clip.avi#000003"]
    assert best.iloc[0][:4].tolist() == pytest.approx([52, 96, 252, 176], abs=25)
    assert len(list((tmp_path / "out/overlays").iterdir())) == 4
    write(tmp_path / "broken.mp4", "no video")
    with pytest.raises(flimboard.InputError, match="no frame"):
        flimboard.detect(run.folder / "cars.flim", tmp_path / "broken.mp4", tmp_path / "none")


def test_the_cars_page_cuts_at_the_chosen_point(page, shelf_address, cars):
    page.goto(f"{shelf_address}/?run=cars")
    expect(page.locator(".fb-card")).to_have_count(12)
    click_at(page, page.locator(".scatterlayer .trace").first.locator(".point").first)
    expect(page.locator(".fb-card").first).to_contain_text("3 missed")
