"""``flimboard lesions``: a tiny real training, its splits, model, figures and page."""

import shutil
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from safetensors.numpy import load_file
from sklearn.metrics import roc_auc_score

import flimboard
from analysis.methods.lesions.members import network_of, pretrained_file
from analysis.methods.lesions.settings import LesionSettings
from analysis.study import plan_study
from analysis.tasks import Workers
from tests.browser import click_at, query, wait_for_view
from tests.helpers import write
from tests.legibility import assert_legible

TINY = {"folds": 2, "side": 32, "patches": 600, "epochs": 1, "detectors": "ensemble,colour-map"}


@pytest.fixture(scope="module")
def data(real_data, tmp_path_factory):
    """Every seventh real frame, shrunk."""
    root = tmp_path_factory.mktemp("lesions") / "bleeding"
    (root / "images").mkdir(parents=True)
    for path in sorted((real_data / "bleeding/images").iterdir())[::7]:
        cv2.imwrite(root / "images" / path.name, cv2.imread(path, cv2.IMREAD_REDUCED_COLOR_8))
        label = f"labels/{path.stem}.txt"
        write(root / label, (real_data / "bleeding" / label).read_bytes())
    return root


@pytest.fixture(scope="module")
def run(data, shelf):
    return flimboard.lesions(data, out=shelf / "lesions", **TINY)


def test_with_zero_weights_on_the_maps_the_network_is_the_pretrained_one():
    import timm
    import torch

    settings, patches = LesionSettings(), np.random.default_rng(0).random((3, 64, 64, 10), "f")
    network = network_of(settings.backbone, 10, load_file(pretrained_file(settings)))
    theirs = timm.create_model(settings.backbone, pretrained=True, num_classes=0).eval()
    colours = (patches[..., :3] - theirs.pretrained_cfg["mean"]) / theirs.pretrained_cfg["std"]
    expected = theirs(torch.tensor(colours).float().permute(0, 3, 1, 2)).detach().numpy()
    assert network.embeddings(patches) == pytest.approx(expected, abs=1e-3)


def test_no_frame_or_near_duplicate_crosses_a_split(data, tmp_path):
    root, twins = shutil.copytree(data, tmp_path / "set"), {}
    for number, path in enumerate(sorted(data.glob("images/*"))[::3]):
        pixels = cv2.imread(path)
        # Turned and dimmed; or moved and blurred, as the next frame of a video is.
        twin = np.rot90(pixels) * 0.8 if number % 2 else cv2.blur(np.roll(pixels, 4, 0), (5, 5))
        cv2.imwrite(root / f"images/twin{number}.png", twin.astype(np.uint8))
        shutil.copy(root / f"labels/{path.stem}.txt", root / f"labels/twin{number}.txt")
        twins[f"images/twin{number}.png"] = f"images/{path.name}"
    plan = plan_study([root], LesionSettings(detectors="colour-map", seeds=2), Workers())
    for trial in plan.trials:
        split = trial.split
        sides = dict(zip(split.training, trial.folds, strict=True)) | dict.fromkeys(
            split.scored, -1
        )
        assert len(sides) == len(split.training) + len(split.scored) > 90
        assert set(sides.values()) == set(range(-1, 6))
        assert [twin for twin, own in twins.items() if sides[twin] != sides[own]] == []


def test_frames_csv_is_what_the_saved_model_gives(run, data, tmp_path):
    table = pd.read_csv(run.folder / "frames.csv")
    assert list(table)[:4] == ["image", "truth", "score", "predicted"]
    assert table["image"].tolist() == list(run.manifest.trials[0].split.scored)
    labels = [(data / "labels" / name[7:]).with_suffix(".txt") for name in table["image"]]
    assert table["truth"].tolist() == [bool(path.read_text().strip()) for path in labels]
    assert roc_auc_score(table["truth"], table["score"]) > 0.6
    flimboard.model_of(run, variant="ensemble").save(tmp_path / "model.flim")
    for name in table["image"]:
        write(tmp_path / "new" / name, (data / name).read_bytes())
    found = flimboard.detect(
        tmp_path / "model.flim", tmp_path / "new", tmp_path / "out", extras=["overlays"]
    )
    assert set(found["image"]) == set(table["image"][table["predicted"] == 1])
    marked = pd.read_csv(tmp_path / "out/images.csv").dropna(subset="points")
    assert set(marked["image"]) == set(pd.read_csv(run.folder / "points.csv")["image"])


def test_training_carries_on_from_its_finished_rounds_and_a_folder_of_weights(run, data, tmp_path):
    folder = shutil.copytree(
        run.folder,
        tmp_path / "run",
        ignore=shutil.ignore_patterns("fold1-10-channels.*", "ensemble.flim", "parts", "*.csv"),
    )
    kept = {path: path.stat().st_mtime_ns for path in folder.rglob("fold*.safetensors")}
    write(tmp_path / "weights/model.safetensors", pretrained_file(LesionSettings()).read_bytes())
    flimboard.lesions(data, out=folder, weights=tmp_path / "weights", **TINY)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    before, after = (pd.read_csv(each / "frames.csv")["score"] for each in (run.folder, folder))
    assert after.tolist() == pytest.approx(before.tolist(), abs=1e-4)


def test_mistakes_are_named(data, tmp_path):
    write(tmp_path / "model.safetensors", "no weights")
    for own, message in [
        ({"weights": tmp_path}, "does not hold timm's"),
        ({"training_images": 9}, "Each of 6 folds needs"),
    ]:
        with pytest.raises(flimboard.InputError, match=message):
            flimboard.lesions(data, out=tmp_path / "run", **own)
    assert LesionSettings(recipe="full", epochs=3).model_dump(include={"side", "epochs"}) == {
        "side": 128,
        "epochs": 3,
    }


def test_without_pytorch_the_maps_work_and_the_command_says_what_to_install(tmp_path):
    data = flimboard.sample("capsule", tmp_path / "capsule", images=24)
    program = "import sys; sys.modules['timm'] = None; from flimboard.cli import main; main()"
    words = [sys.executable, "-c", program, "lesions", data, "--out", tmp_path / "run", "--folds=2"]
    refused, done = (
        subprocess.run([*words, *more], capture_output=True, text=True, check=False)
        for more in ([], ["--detectors", "colour-map"])
    )
    assert (refused.returncode, done.returncode) == (2, 0)
    assert "pip install '.[lesions]'" in refused.stderr
    assert "Point precision" in done.stdout
    found = flimboard.features(tmp_path / "run", "images/capsule-0001.png", layer=1)
    assert found.layers[1].features.shape[-1] == 7


def test_the_exhibits_are_legible(run, monkeypatch):
    assert "Frame F1" in flimboard.exhibit(run, "table1").render("md").decode()
    for name in ("figure1", "figure2", "figure3"):
        assert_legible(flimboard.exhibit(run, name, method="pca").figure, monkeypatch)


def test_the_page_links_the_curve_the_projection_and_the_frames(page, shelf_address, run):
    page.goto(f"{shelf_address}/?run=lesions&page=lesions&method=pca&variant=colour-map")
    expect(page.locator(".fb-card")).to_have_count(12 + 4 + 7)
    name = (card := page.locator("button.fb-card", has_text="rank").first).get_attribute("title")
    rank = card.inner_text().split()[-1]
    card.click()
    expect(page.get_by_text(f"the first {rank} are bright")).to_be_visible()
    assert query(page)["image"] == name
    click_at(page, page.locator(".fb-chart").first.locator(".trace").nth(1).locator(".point").last)
    expect(
        page.get_by_text(f"the first {len(run.manifest.trials[0].split.scored)} are")
    ).to_be_visible()
    page.get_by_text("7. red dominance").click()
    wait_for_view(page, "colour-map, layer 1", final=False)
