"""``flimboard attention``: its run, models, figures and pages."""

import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from playwright.sync_api import expect

import flimboard
from analysis.datasets.split import deal
from analysis.drilldown.beside import beside
from analysis.methods.attention.paper import PAPER
from tests.browser import (
    download,
    drag,
    open_page,
    pick,
    query,
    settle,
    wait_for_view,
)
from tests.helpers import QUICK, blob_image, blob_set, command, save
from tests.legibility import assert_legible

FUSIONS = ["superposition", "linear", "multiplicative", "fuzzy", "variadic"]


@pytest.fixture(scope="module")
def made(tmp_path_factory, shelf):
    root = tmp_path_factory.mktemp("attention")
    data = flimboard.sample("triangles", root / "triangles", images=10)
    save(data / "images/empty.png", blob_image(0, empty=True)[0])
    save(data / "masks/empty.png", blob_image(0, empty=True)[1])
    done = command("attention", data, "--out", shelf / "fused", "--seeds", 2, "--epochs", 120)
    assert (done.returncode, done.stderr) == (0, "")
    return flimboard.open_run(shelf / "fused"), done.stdout


@pytest.fixture(scope="module")
def run(made):
    return made[0]


@pytest.fixture(scope="module")
def flim_run(run):
    data = run.manifest.datasets[0].root
    return flimboard.study(
        data, out=run.folder.parent / "flim", training_images=2, ratios="1:1", layers=2
    )


def test_the_search_table_counts_what_the_saved_models_fixate(made):
    run, printed = made
    table, dataset = pd.read_csv(run.folder / "search.csv"), run.manifest.datasets[0]
    assert list(zip(table["seed"], table["fusion"], strict=True)) == [
        (s, f) for s in (0, 1) for f in FUSIONS
    ]
    names = [
        name for name in run.manifest.trial("triangles", 1).split.scored if "empty" not in name
    ]
    for row in table[table["seed"] == 1].itertuples():
        model, false = flimboard.model_of(run, variant=row.fusion, seed=1), []
        for name in names:
            target = np.argwhere(dataset.load(name).classes == 1)[:, ::-1]
            hits = [np.hypot(*(target - p).T).min() <= 80 for p in model.scan(dataset.root / name)]
            false.append([*hits, True].index(True))
        assert (row.images, row.fhd, row.ust) == (5, false.count(0), sum(n >= 5 for n in false))
        assert (row.false_mean, row.false_sd) == pytest.approx(
            (np.mean(false), np.std(false, ddof=1))
        )
    line = next(line for line in printed.splitlines() if line.startswith("  variadic"))
    fhd = table[table["fusion"] == "variadic"]["fhd"]
    assert line.split()[1] == f"{fhd.mean():.1f}±{fhd.std():.1f}"


def test_an_exported_fusion_detects_what_the_run_scored(run, tmp_path):
    model, data = tmp_path / "v.flim", run.manifest.datasets[0].root
    assert command("export", run.folder, "--variant", "linear", "--out", model).returncode == 0
    found, columns = (
        flimboard.detect(model, data, tmp_path / "found"),
        ["image", "x0", "y0", "x1", "y1"],
    )
    scored = run.detections(variant="linear", seed=0)
    assert len(scored) > 0
    ours = found[found["image"].isin(run.manifest.trial("triangles", 0).split.scored)]
    assert ours[columns].to_numpy().tolist() == scored[columns].to_numpy().tolist()


def test_features_are_the_maps_and_the_fusions_terms(run):
    for image in run.manifest.trial("triangles", 0).split.scored:
        layers = flimboard.features(run, image, variant="fuzzy").layers
        assert [layer.features.shape[1] for layer in layers.values()] == [42, 27]


def test_the_scored_images_truth_changes_no_model_and_cores_change_no_score(tmp_path):
    first = flimboard.attention(
        blob_set(tmp_path / "a/set"), out=tmp_path / "1", seeds=1, epochs=30
    )
    alone = flimboard.attention(
        tmp_path / "a/set", out=tmp_path / "2", seeds=1, epochs=30, workers=1
    )
    assert alone.metrics.equals(first.metrics)
    for name in first.manifest.trials[0].split.scored:
        save(tmp_path / "a/set" / name.replace("images", "masks"), blob_image(99)[1])
    second = flimboard.attention(tmp_path / "a/set", out=tmp_path / "3", seeds=1, epochs=30)
    for name in FUSIONS:
        models = [flimboard.model_of(each, variant=name).to_bytes() for each in (first, second)]
        assert models[0] == models[1]


def test_halves_are_even_and_keep_copies_together(tmp_path):
    data = blob_set(tmp_path / "set", 10)
    for folder in ("images", "masks"):
        for number in range(2):
            shutil.copy(data / folder / f"{number}.png", data / folder / f"copy{number}.png")
    run = flimboard.attention(data, out=tmp_path / "run", fusions="superposition")
    splits = [trial.split for trial in run.manifest.trials]
    assert len({split.training for split in splits}) > 1
    for split in splits:
        assert (len(split.training), len(split.scored)) == (6, 6)
        assert all(
            (f"images/{n}.png" in split.scored) == (f"images/copy{n}.png" in split.scored)
            for n in (0, 1)
        )


def test_dealing_shares_out_both_kinds_of_image():
    has_object = np.arange(24) < 6
    assert (
        np.bincount(2 * deal(np.arange(24), has_object, 3, 0) + has_object).tolist() == [6, 2] * 3
    )


def test_mistakes_are_named(run, tmp_path):
    data = blob_set(tmp_path / "set", 4)
    for number in range(4):
        (data / f"images/{number}.png").unlink()
        planes = np.random.default_rng(number).integers(255, size=(5, 64, 80), dtype=np.uint8)
        tifffile.imwrite(
            data / f"images/{number}.tif", planes, imagej=True, metadata={"axes": "CYX"}
        )
    root = run.manifest.datasets[0].root
    for call, message in [
        (
            lambda: flimboard.attention(data, out=tmp_path / "r"),
            "has 5 channels. Choose one or three",
        ),
        (
            lambda: flimboard.attention(root, out=tmp_path / "r", fusions="sum"),
            "'sum' is no fusion",
        ),
        (lambda: flimboard.attention(root, out=tmp_path / "r", disks=3), "disks is for FLIM"),
        (lambda: flimboard.study(root, out=run.folder, **QUICK), "another method"),
        (lambda: run.encoder("triangles", "linear"), "has no FLIM encoders"),
    ]:
        with pytest.raises(flimboard.InputError, match=message):
            call()


def test_every_exhibit_is_written_and_legible(run, tmp_path, monkeypatch):
    assert flimboard.project_run(run, images=1).correlation["measure"].nunique() == 8
    written = flimboard.figures(run, tmp_path)
    assert list(written.exhibits) == list(PAPER.exhibits)
    assert "kouchaki2012" in (tmp_path / "references.bib").read_text()
    for exhibit in written.exhibits.values():
        if exhibit.figure and exhibit.name != "figure1-scan-paths":
            assert_legible(exhibit.figure, monkeypatch)
    first = written.exhibits["figure2"].data.query("fixations == 1 and fusion == 'variadic'")
    table = written.exhibits["table1"].data.set_index("fusion")
    assert (5 * first["found"]).tolist() == pytest.approx(
        table.loc["variadic", ["fhd", "fhd_strict"]].tolist()
    )


def test_beside_another_run_only_shared_images_count(run, flim_run):
    other = beside(run, "triangles", 1, flim_run)
    scored = [set(r.manifest.trials[-1].split.scored) for r in (run, flim_run)]
    assert set(other.images) == scored[0] & scored[1] != scored[1]
    (result,) = other.results(other.images[0])
    rows = flim_run.image_scores(**result.key).query("image in @other.images")
    expected = 5 * rows["hits_50"].sum() / (4 * rows["objects"].sum() + rows["detections"].sum())
    assert (result.metrics["images"], result.metrics["f2_50"]) == (
        len(rows),
        pytest.approx(expected),
    )


def test_the_pages_show_fusions_alone_and_beside_flim(page, shelf_address, run, flim_run):
    page.goto(f"{shelf_address}/?run=fused&page=encoder&method=pca")
    expect(page.locator(".fb-table")).to_contain_text("centre guess")
    expect(page.get_by_text("Training curve")).to_be_visible()
    expect(page.locator(".fb-card")).to_have_count(5 + 5 + 42 + 3)
    page.get_by_role("button", name="fuzzy").first.click()
    expect(page.get_by_text("Consequents, by")).to_be_visible()
    page.get_by_role("button", name="by this map red–green 2–5").click()
    wait_for_view(page, "variadic, layer 1")
    assert (query(page)["colour"], query(page)["channel"]) == ("channel", "6")
    pick(page, "Beside", "flim")
    wait_for_view(page, " of flim")
    expect(page.locator(".fb-panel")).to_have_count(6)
    drag(page, page.locator(".fb-image canvas"), [(0.3, 0.3), (0.6, 0.6)])
    page.wait_for_url("**selection=**")
    settle(page)
    assert download(page, page.get_by_role("button", name="Figure as PDF")).startswith(b"%PDF")
    for name, sign in [
        ("Pixels", "of layer 1"),
        ("Errors", "False alarms"),
        ("Overview", "On triangles"),
    ]:
        open_page(page, name)
        expect(page.get_by_text(sign).first).to_be_visible()
