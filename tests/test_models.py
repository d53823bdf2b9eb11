"""Training a detector, keeping it, and using it."""

import json
import shutil

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from PIL import Image
from pycocotools.coco import COCO

import flimboard
from analysis.models.exporting import export
from analysis.scoring import BOX_COLUMNS
from flimcore import encoder as encoders
from flimcore.boxes import box_iou
from tests.helpers import QUICK, blob_image, blob_set, command, save, voc, write

IMAGES, MASKS, BOXES = zip(*map(blob_image, range(3)), strict=True)
NEW, _, NEW_BOX = blob_image(9)


def scribbled(mask, box):
    drawn = np.full(mask.shape, -1)
    drawn[box[1] + 10 : box[1] + 14, box[0] + 4 : box[2] - 4] = 1
    drawn[::12][mask[::12] == 0] = 0
    return drawn


@pytest.fixture(scope="module")
def model():
    return flimboard.fit(IMAGES, MASKS)


def test_the_labs_five_marker_files_alone_find_the_other_eggs(real_data, schisto_run, tmp_path):
    for folder in ("orig", "markers"):
        shutil.copytree(real_data / "schisto" / folder, tmp_path / "eggs" / folder)
    assert command("train", tmp_path / "eggs", "--out", tmp_path / "model").returncode == 0
    listed = real_data / "schisto/val.txt"
    done = command(
        "detect", tmp_path / "model", tmp_path / "eggs", "--out", tmp_path / "out", "--list", listed
    )
    assert done.returncode == 0
    table = pd.read_csv(tmp_path / "out/detections.csv")
    assert list(table) == ["image", "x0", "y0", "x1", "y1", "score"]
    truth = schisto_run.manifest.datasets[0].entries
    assert set(table["image"]) <= set(schisto_run.manifest.trials[0].split.scored)
    hits = sum(
        box_iou(rows[BOX_COLUMNS].to_numpy(), truth[name].box_array).max() >= 0.5
        for name, rows in table.groupby("image")
    )
    assert hits >= 4
    assert len(table) - hits <= 3


@pytest.mark.parametrize(
    "labels",
    [
        {"masks": MASKS},
        {"boxes": [[box] for box in BOXES]},
        {"markers": list(map(scribbled, MASKS, BOXES, strict=True))},
    ],
)
def test_fit_and_predict_work_on_arrays(labels):
    found = flimboard.fit(IMAGES, **labels).predict(NEW)
    np.testing.assert_allclose(found.boxes, [NEW_BOX], atol=3)
    assert found.mask.shape == found.saliency.shape == NEW.shape[:2]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({}, "one of masks, boxes or markers"),
        ({"masks": MASKS[:2]}, "3 images and 2 masks"),
        ({"masks": [mask[:9] for mask in MASKS]}, r"masks\[0\] is 80×9"),
        ({"masks": [0 * mask for mask in MASKS]}, "no object"),
        ({"markers": MASKS}, "-1 where nothing is drawn"),
        ({"boxes": [[1, 2, 3]] * 3}, "rows of x0"),
    ],
)
def test_fit_names_what_is_wrong(labels, cause):
    with pytest.raises(flimboard.InputError, match=cause):
        flimboard.fit(IMAGES, **labels)


def test_a_folder_of_boxes_trains_as_its_arrays_do(tmp_path):
    for number, (image, box) in enumerate(zip(IMAGES, BOXES, strict=True)):
        save(tmp_path / f"{number}.png", image)
        write(tmp_path / f"{number}.xml", voc([box]))
    models = flimboard.train(tmp_path), flimboard.fit(IMAGES, boxes=[[box] for box in BOXES])
    np.testing.assert_array_equal(*(each.predict(NEW).saliency for each in models))


def test_a_saved_model_holds_no_pickle_and_all_its_preprocessing(tmp_path):
    twelve_bit = [image.astype(np.uint16) * 16 for image in (*IMAGES, NEW)]
    model = flimboard.fit(twelve_bit[:3], MASKS, channels=[0], intensity="tissue-median").without(
        [0]
    )
    model.save(tmp_path / "model")
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays)
    ours, loaded = (
        m.predict(twelve_bit[3]) for m in (model, flimboard.load_model(tmp_path / "model"))
    )
    np.testing.assert_array_equal(ours.saliency, loaded.saliency)
    assert len(loaded.boxes)
    with pytest.raises(flimboard.InputError, match="exists"):
        model.without([]).save(tmp_path / "model")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:200], lambda data: b"", lambda data: b"text"]
)
def test_a_damaged_model_is_named(model, tmp_path, damage):
    write(tmp_path / "model", damage(model.to_bytes()))
    with pytest.raises(flimboard.InputError, match="model is damaged"):
        flimboard.load_model(tmp_path / "model")


def test_another_depth_gives_the_same_boxes_or_a_message(model):
    for same in (NEW.astype(np.uint16) * 257, NEW / 255):
        np.testing.assert_array_equal(model.predict(same).boxes, model.predict(NEW).boxes)
    for unclear in (NEW.astype(np.uint16) * 16, NEW.astype(float)):
        with pytest.raises(flimboard.InputError, match="the training images as uint8"):
            model.predict(unclear)


def test_onnx_gives_the_encoders_features(tmp_path):
    model = flimboard.fit(IMAGES, MASKS, layers=[{"dilation": 2}, {"pooling": "average"}])
    model.save(tmp_path / "model")
    assert command("export", tmp_path / "model", "--out", tmp_path / "a.onnx").returncode == 0
    session, image = onnxruntime.InferenceSession(tmp_path / "a.onnx"), model.prepare(NEW[:51])
    outputs = session.run(["layer1", "layer2"], {"image": image.transpose(2, 0, 1)[None]})
    for output, layer in zip(outputs, model.encoder.encode(image), strict=True):
        np.testing.assert_allclose(output[0].transpose(1, 2, 0), layer.features, atol=1e-5)
    assert json.loads(session.get_modelmeta().custom_metadata_map["recipe"])["preprocessing"]["lab"]


@pytest.mark.parametrize(
    "layers",
    [
        3,
        [
            {"pool_size": 2, "shrink": 3},
            {"pool_stride": 3, "pooling": "average", "dilation": 2, "padding": "edge"},
        ],
    ],
)
def test_tiles_give_the_whole_images_features_and_saliency(monkeypatch, layers):
    model = flimboard.fit(IMAGES, MASKS, layers=layers, ratio="1:1", decoder="fitted", tune=False)
    image = model.prepare(np.tile(NEW, (5, 4, 1))[:-3, :-1])
    whole = model.encoder.encode(image)
    monkeypatch.setattr(encoders, "_VALUES_AT_ONCE", 1000)
    for ours, expected in zip(model.encoder.encode(image), whole, strict=True):
        np.testing.assert_allclose(ours.features, expected.features, atol=1e-4)
    ours, expected = model.encoder.saliency(image, "fitted"), model.encoder.decode(whole, "fitted")
    np.testing.assert_allclose(ours.values, expected.values, atol=1e-4)
    assert (ours.grid, ours.weights.tolist()) == (expected.grid, expected.weights.tolist())


def test_a_24_megapixel_image_works(model):
    found = model.changed(box_floor=0).predict(
        np.pad(NEW, ((3000, 936), (5000, 920), (0, 0)), "edge")
    )
    np.testing.assert_allclose(found.boxes[0], np.add(NEW_BOX, [5000, 3000] * 2), atol=4)


def test_any_encoder_of_a_run_becomes_a_model_that_finds_the_runs_boxes(
    planes_run, real_data, tmp_path
):
    choice = ["--variant", "10:1 attached", "--layer", 2, "--seed", 1]
    assert (
        command("export", planes_run.folder, "--out", tmp_path / "model", *choice).returncode == 0
    )
    ours = flimboard.detect(tmp_path / "model", real_data / "planes", tmp_path / "out")
    theirs = planes_run.detections(variant="10:1 attached", layer=2, seed=1)
    ours = ours[ours["image"].isin(planes_run.manifest.trials[1].split.scored)]
    columns = ["image", *BOX_COLUMNS]
    assert ours[columns].to_numpy().tolist() == theirs[columns].to_numpy().tolist() != []


def test_detect_writes_each_form_and_leaves_the_data_set_as_it_was(model, tmp_path):
    root = blob_set(tmp_path / "set", 3, image="=imgs/{}.png")
    save(root / "=imgs/0.jpg", NEW)
    extras = ["coco", "saliency", "masks", "overlays"]
    table = flimboard.detect(model, root, root / "found", extras=extras)
    assert table["image"].tolist() == [f"=imgs/{n}" for n in ("0.jpg", "0.png", "1.png", "2.png")]
    assert "\n'=imgs/0.jpg," in (root / "found/detections.csv").read_text()
    boxes = COCO(root / "found/detections.json")
    (found,) = boxes.loadAnns(boxes.getAnnIds(imgIds=3))
    x, y, width, height = found["bbox"]
    with Image.open(root / "found/masks/=imgs/1.png") as mask:
        assert mask.getbbox() == (x, y, x + width, y + height) == tuple(table.iloc[2, 1:5])
    assert len(list((root / "found/overlays/=imgs").iterdir())) == 4
    pd.testing.assert_frame_equal(flimboard.detect(model, root, root / "found"), table)
    with pytest.raises(flimboard.InputError, match="another model"):
        flimboard.detect(model.without([0]), root, root / "found")


def test_one_bad_image_stops_no_other(model, tmp_path):
    root = blob_set(tmp_path / "set", 3) / "images"
    write(root / "1.png", "no image")
    model.save(tmp_path / "model")
    done = command("detect", tmp_path / "model", root, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert str(root / "1.png") in done.stderr
    assert pd.read_csv(tmp_path / "out/detections.csv")["image"].tolist() == ["0.png", "2.png"]


def test_weighted_markers_are_refused_as_the_labs_files(tmp_path):
    own = {"compare": {"mine": {"ratio": "3:1"}}}
    run = flimboard.study(blob_set(tmp_path / "set", 6), out=tmp_path / "run", **QUICK, **own)
    with pytest.raises(flimboard.InputError, match="mine weighs its markers"):
        export(run.folder, tmp_path / "lab", to="lab", variant="mine")


def test_a_runs_markers_and_split_go_out_as_the_labs_files_and_feed_a_study(tmp_path):
    data = blob_set(tmp_path / "set", 6)
    run = flimboard.study(data, out=tmp_path / "run", ratio_mode="weights", **QUICK)
    assert command("export", run.folder, "--to", "lab", "--out", tmp_path / "lab").returncode == 0
    lab = tmp_path / "lab"
    files = {
        "architecture": lab / "arch.json",
        "marker_folder": lab / "markers",
        "test_list": lab / "test.txt",
    }
    for name in run.manifest.trials[0].split.training:
        (data / name.replace("images", "masks")).unlink()
    drawn = flimboard.study(data, out=tmp_path / "drawn", ratios=QUICK["ratios"], **files)
    ours, theirs = (each.manifest.trials[0].split for each in (drawn, run))
    assert (ours.training, ours.scored, ours.source) == (theirs.training, theirs.scored, "drawn")
    np.testing.assert_allclose(drawn.metrics["achieved_ratio"], [5, 5, 1, 1])
    for variant in ("5:1 detached", "1:1"):
        means = (each.encoder("set", variant).blocks[0].normalization.mean for each in (drawn, run))
        np.testing.assert_allclose(*means, atol=1e-6)
    assert not flimboard.project_run(drawn).ranking["recommended"].any()
    assert (
        "figure4"
        in flimboard.figures(
            drawn, tmp_path / "paper", only=["figure4", "figure5", "figure6"]
        ).left_out
    )


def test_a_smaller_scale_or_a_grey_file_is_refused_and_alpha_is_ignored(model):
    for scale, smaller in ((np.uint16(257), np.uint16(16)), (1.0, 1 / 255)):
        with pytest.raises(flimboard.InputError, match="Save it as they are"):
            flimboard.fit([image * scale for image in IMAGES], MASKS).predict(NEW * smaller)
    with pytest.raises(flimboard.InputError, match="is grey"):
        model.predict(NEW[..., 0])
    assert not len(model.predict(0 * NEW).boxes)
    with_alpha = [np.asarray(Image.fromarray(each).convert("RGBA")) for each in (*IMAGES, *MASKS)]
    assert flimboard.fit(with_alpha[:3], with_alpha[3:]).to_bytes() == model.to_bytes()


def test_a_truth_word_in_an_images_name_and_a_damaged_volume_hide_nothing(model, tmp_path):
    root = blob_set(tmp_path / "set", 2)
    save(root / "new/Ann 5.png", NEW)
    write(root / "new/scan.nii.gz", "cut short")
    with pytest.raises(flimboard.InputError, match=r"scan\.nii\.gz cannot be decoded"):
        flimboard.detect(model, root, tmp_path / "out")
    names = pd.read_csv(tmp_path / "out/detections.csv")["image"].tolist()
    assert names == ["images/0.png", "images/1.png", "new/Ann 5.png"]


def test_a_predicted_mask_is_truth_only_once_someone_has_corrected_it(model, tmp_path):
    for number, image in enumerate(IMAGES):
        save(tmp_path / f"images/{number}.png", image)
    flimboard.detect(model, tmp_path / "images", tmp_path, extras=["masks", "overlays"])
    save(tmp_path / "masks/1.png", MASKS[1])
    assert flimboard.train(tmp_path).recipe.training_images == ("images/1.png",)
