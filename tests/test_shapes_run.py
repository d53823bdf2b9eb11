"""``flimboard shapes`` and ``refine``: the run, the model, the figures and the page."""

import cv2
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import flimboard
from tests.browser import click_at, open_page, query
from tests.helpers import blob_image, blob_set, command, voc, write
from tests.legibility import assert_legible

METHODS = ["joint", "kim", "foulonneau", "chen", "chan-vese"]
SMALL = {"training_shapes": 20, "test_shapes": 6}


@pytest.fixture(scope="module")
def run(shelf):
    data = flimboard.sample("digits", shelf / "digits", images=60)
    options = ["--settings", "1,3", "--training-shapes", 20, "--test-shapes", 6]
    done = command("shapes", data, "--out", shelf / "shapes", *options)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Setting 3: background colour" in done.stdout
    return flimboard.open_run(shelf / "shapes")


def test_the_table_scores_the_stored_masks_of_unseen_digits(run):
    table, test = pd.read_csv(run.folder / "segmentation.csv"), run.test(3)
    assert list(table) == ["setting", "image", "method", "dice", "hausdorff"]
    assert table["method"].tolist() == METHODS * 12
    assert not set(test.names) & set(run.segmenter(3).training.names)
    found = run.masks(3)["joint"]
    dice = 2 * (found & test.masks).sum((1, 2)) / (found.sum((1, 2)) + test.masks.sum((1, 2)))
    assert table.query("setting == 3 and method == 'joint'")["dice"].tolist() == pytest.approx(dice)
    assert np.array_equal(run.evolution(3, 4, "joint")[-1].mask, found[4])


def test_on_real_digits_the_feature_helps(real_data, tmp_path):
    own = {"settings": "1", "methods": "joint,kim", "test_shapes": 20, "seed": 7}
    table = flimboard.shapes(real_data / "mnist", tmp_path, **own).segmentation
    dice = table.groupby("method")["dice"].mean()
    assert dice["joint"] > max(0.65, dice["kim"] + 0.1)


def test_hidden_parts_of_a_users_own_objects_are_completed(tmp_path):
    own = flimboard.shapes(blob_set(tmp_path / "set"), tmp_path / "run", settings="2", workers=1)
    dice = own.segmentation.groupby("method")["dice"].mean()
    assert dice["joint"] > max(0.88, dice["chan-vese"])


def test_a_refined_model_drops_debris_and_survives_its_file(tmp_path):
    data = blob_set(tmp_path / "set", 6)
    plain = flimboard.train(data, tmp_path / "plain.flim", tune=False)
    done = command("refine", tmp_path / "plain.flim", data, "--out", tmp_path / "refined.flim")
    assert "redrawn after" in done.stdout
    pixels, mask, box = blob_image(50, (80, 100))
    middle = (box[0] + box[2]) // 2
    ends = (middle, box[1] + 5), (middle + (30 if middle < 50 else -30), box[1] + 5)
    cv2.line(pixels, *ends, pixels[mask > 0].mean(axis=0).tolist(), 5)
    before, after = (
        model.predict(pixels) for model in (plain, flimboard.load_model(tmp_path / "refined.flim"))
    )
    errors = [np.abs(found.boxes[0] - box).sum() for found in (before, after)]
    assert errors[1] < errors[0] - 4
    assert after.scores.tolist() == before.scores.tolist()
    assert np.array_equal(flimboard.refine(plain, data).predict(pixels).mask, after.mask)


def test_mistakes_are_named(run, tmp_path):
    boxed, digits = (
        blob_set(tmp_path / "boxed", 4, mask="../x/{}.png"),
        run.folder.parent / "digits",
    )
    for number in range(4):
        write(boxed / f"annotations/{number}.xml", voc([blob_image(number)[2]]))
    for call, message in [
        (lambda: flimboard.shapes(boxed, tmp_path / "r"), "shapes need a mask"),
        (lambda: flimboard.shapes(tmp_path / "none", tmp_path / "r"), "none"),
        (lambda: flimboard.shapes(digits, tmp_path / "r", methods="snake"), "'snake' is no method"),
        (lambda: flimboard.shapes(digits, run.folder, **SMALL), "another setting of settings"),
        (lambda: flimboard.project_run(run.folder), "no pixel features"),
        (lambda: flimboard.exhibit(run, "table1", layers=1), "no layers to pick"),
    ]:
        with pytest.raises(flimboard.InputError, match=message):
            call()


def test_the_exhibits_are_written_and_legible(run, tmp_path, monkeypatch):
    written = flimboard.figures(run, tmp_path)
    assert (list(written.exhibits), list(written.left_out)) == (
        ["table1", "table2", "figure1", "figure3"],
        ["figure2"],
    )
    assert "erdil2017" in (tmp_path / "references.bib").read_text()
    assert_legible(written.exhibits["figure3"].figure, monkeypatch)


def test_the_page_links_the_evolution_the_weights_and_the_projection(page, shelf_address, run):
    page.goto(f"{shelf_address}/?run=shapes&method=pca&frame=0")
    expect(page.get_by_text("Chan–Vese, round 0")).to_have_count(5)
    expect(page.locator(".fb-table")).to_contain_text("foulonneau")
    click_at(page, page.locator(".scatterlayer .trace").last.locator(".point").last)
    expect(page.get_by_text("steps with the prior")).to_have_count(4)
    name = (card := page.locator("button.fb-card").nth(3)).get_attribute("title")
    card.click()
    expect(page.locator("div.fb-card strong").last).to_have_text(name)
    assert run.segmenter(1).training.names[int(query(page)["shape"])] == name
    open_page(page, "Figures")
    expect(page.get_by_text("Mean Dice on 6 digits")).to_be_visible()
