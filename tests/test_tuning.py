"""How training chooses, and the same settings in a study."""

import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import flimboard
from analysis.exhibits.draft import Draft
from analysis.exhibits.flim_text import describe_methods
from analysis.exhibits.picks import read_picks
from analysis.leaving_out import IOUS, folds, sure_gains
from analysis.models import lessons
from analysis.models.validation import Counts, Validation
from analysis.ranking import rank
from analysis.scoring import BOX_COLUMNS, where
from analysis.tasks import Workers
from flimcore.boxes import box_iou
from flimcore.decoders import DECODERS
from flimcore.encoder import Encoder
from flimcore.preprocessing import Preprocessing
from tests.helpers import QUICK, blob_image, blob_set, command, save, write

IMAGES, MASKS, _ = zip(*map(blob_image, range(3)), strict=True)
NEW, _, NEW_BOX = blob_image(9)
OURS = {"intensity": "centred", "ridge": 1, "threshold": 0.3, "smoothing": 0.2, "prominence": 0.8}


@given(st.lists(st.tuples(st.sampled_from([None, "a", "b", "c"]), st.booleans()), max_size=12))
def test_folds_part_the_images_keep_patients_whole_and_each_hold_an_object(images):
    patients, has_object = [p for p, _ in images], [has for _, has in images]
    dealt = folds(patients, has_object)
    assert sorted(i for fold in dealt for i in fold) == list(range(len(images))) * (
        sum(has_object) > 1
    )
    assert all(any(has_object[i] for i in fold) for fold in dealt)
    if len({p or i for i, (p, has) in enumerate(images) if has}) > 1:
        for patient in "abc":
            assert sum(patient in [patients[i] for i in fold] for fold in dealt) <= 1


def test_a_gain_in_one_fold_is_no_sure_gain_and_one_in_all_folds_is():
    def tallies(*hits):
        return [[each] * len(IOUS) + [10, 10] for each in hits]

    gains = sure_gains(np.array([tallies(5, 5, 5, 5), tallies(9, 5, 5, 5), tallies(6, 6, 6, 6)]))
    assert gains == pytest.approx([0, 0.1 - 3 * 0.1, 0.1])


@pytest.mark.parametrize("hits", [0, 3, 5])
def test_the_interval_is_wilsons(hits):
    found = Counts(hits=hits, detections=5, objects=5)
    validation = Validation(
        folds=5, outlined=False, candidates=1, changes={}, found=found, by_default=found
    )
    assert validation.interval == pytest.approx(
        binomtest(hits, 5).proportion_ci(method="wilson"), abs=1e-4
    )


def test_no_image_is_judged_by_an_encoder_that_has_seen_it(monkeypatch):
    seen, judged = {}, []
    fit, encode = lessons.fit_encoder, Encoder.encode

    def fitting(images, *more, **options):
        encoder = fit(images, *more, **options)
        seen[encoder] = {image.tobytes() for image in images}
        return encoder

    def encoding(encoder, image):
        if encoder in seen:
            judged.append(image.tobytes() in seen[encoder])
        return encode(encoder, image)

    monkeypatch.setattr(lessons, "fit_encoder", fitting)
    monkeypatch.setattr(Encoder, "encode", encoding)
    flimboard.fit(IMAGES, MASKS, ratio="1:1")
    assert len(judged) >= 9
    assert not any(judged)


def test_the_scored_images_truth_changes_no_detection(tmp_path):
    root = blob_set(tmp_path / "set", 6)
    write(root / "train.txt", "0.png\n1.png\n2.png\n")
    shutil.copytree(root, other := tmp_path / "other/set")
    for number, shift in ((3, 25), (4, 10), (5, 0)):
        save(
            other / f"masks/{number}.png", np.roll(blob_image(number, empty=not shift)[1], shift, 0)
        )
    models = [flimboard.train(each) for each in (root, other)]
    assert models[0].to_bytes() == models[1].to_bytes()
    settings = {"decoders": "all", "compare": {"ours": OURS}, "ratios": "1:1", "layers": 1}
    runs = [flimboard.study(each, out=each.parent / "run", **settings) for each in (root, other)]
    found = [
        run.detections()[["variant", "decoder", "image", *BOX_COLUMNS, "score"]] for run in runs
    ]
    pd.testing.assert_frame_equal(*found)
    assert runs[0].metrics["f2_50"].max() == 1 > runs[1].metrics["f2_50"].max()


def test_train_says_what_it_chose_and_how_sure_it_is_and_keeps_what_is_given(tmp_path):
    root = blob_set(tmp_path / "set", 3)
    given = ["--intensity", "range", "--ratio", "2:1", "--threshold", 0.4, "--layers", 2]
    done = command("train", root, "--out", tmp_path / "model", *given, "--box-floor", 0.01)
    assert "the defaults; among 12 combinations" in done.stdout
    assert "F2 1.00 (95% interval 0.44 to 1.00)" in done.stdout
    model = flimboard.load_model(tmp_path / "model")
    recipe, blocks = model.recipe, model.encoder.blocks
    assert (recipe.preprocessing.intensity, recipe.threshold, recipe.box_floor) == (
        "range",
        0.4,
        0.01,
    )
    assert (len(blocks), blocks[0].achieved_ratio) == (2, pytest.approx(2))


def test_a_default_that_fails_on_left_out_images_is_replaced():
    """Every image has a large object and a small one, which is under the default floor."""
    images, masks = [], []
    for number in range(4):
        image = np.random.default_rng(number).normal(90, 2, (180, 180))
        mask = np.zeros(image.shape, np.uint8)
        mask[4 + number : 64, 4:64] = mask[120:127, 20 + 9 * number : 27 + 9 * number] = 1
        images.append((image + 100 * mask).astype(np.uint8))
        masks.append(mask)
    model = flimboard.fit(images[:3], masks[:3], ratio="1:1")
    validation = model.recipe.validation
    assert validation.found.f2 == 1 > 0.6 > validation.by_default.f2
    assert validation.changes["box_floor"] == model.recipe.box_floor == 0.00125
    assert len(model.predict(images[3]).boxes) == 2


def test_one_image_trains_with_the_defaults_and_claims_no_score():
    model = flimboard.fit(IMAGES[:1], MASKS[:1])
    assert model.recipe.validation is None
    np.testing.assert_allclose(model.predict(NEW).boxes, [NEW_BOX], atol=3)


def test_an_image_with_no_object_gives_no_box_and_one_with_two_gives_both():
    model = flimboard.fit(IMAGES, MASKS, tune=False)
    assert not len(model.predict(blob_image(9, empty=True)[0]).boxes)
    assert len(model.predict(np.hstack([NEW, NEW])).boxes) == 2


def test_enlarged_images_are_shrunk_and_give_the_enlarged_box():
    def enlarged(image):
        return cv2.resize(image, None, fx=6, fy=6, interpolation=cv2.INTER_NEAREST)

    model = flimboard.fit([*map(enlarged, IMAGES)], [*map(enlarged, MASKS)], tune=False)
    assert model.encoder.blocks[0].shape.shrink == 3
    np.testing.assert_allclose(model.predict(enlarged(NEW)).boxes / 6, [NEW_BOX], atol=2)


def test_objects_that_glow_in_the_dark_are_found_however_many_there_are():
    def glowing(count):
        mask = np.zeros((96, 96), np.uint8)
        for place in np.random.default_rng(count).permutation(9)[:count]:
            cv2.circle(mask, (16 + 32 * int(place % 3), 16 + 32 * int(place // 3)), 9, 1, -1)
        return (np.random.default_rng(count).integers(0, 20, mask.shape) + 200 * mask).astype(
            "u1"
        ), mask

    model = flimboard.fit(*zip(*map(glowing, (1, 2, 3)), strict=True))
    assert len(model.predict(glowing(9)[0]).boxes) == 9


def test_centring_ignores_a_dark_surround_and_takes_off_an_even_change_of_light():
    rule = Preprocessing({"uint8": (0, 255)}, (0, 1, 2), intensity="centred")
    np.testing.assert_allclose(rule(NEW + 30), rule(NEW), atol=1e-6)
    np.testing.assert_allclose(
        rule(np.pad(NEW, ((0, 64), (0, 0), (0, 0))))[:64], rule(NEW), atol=1e-6
    )


def test_a_brain_model_finds_most_tumours_of_other_patients(real_data, tmp_path):
    run = flimboard.study(real_data / "brain", out=tmp_path, ratios="1:1", layers=1)
    dataset, split = run.manifest.datasets[0], run.manifest.trials[0].split
    model = flimboard.train(real_data / "brain", tune=False, train_list=write_list(tmp_path, split))
    hits = boxes = objects = 0
    for name in split.scored:
        found, truth = model.predict(dataset.root / name).boxes, dataset.entry(name).box_array
        hits += (box_iou(found, truth).max(axis=0, initial=0) >= 0.5).sum()
        boxes, objects = boxes + len(found), objects + len(truth)
    assert 5 * hits / (4 * objects + boxes) > max(0.6, 2 * run.metrics["f2_50"].max())


def write_list(folder, split):
    write(folder / "train.txt", "\n".join(split.training))
    return folder / "train.txt"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("decoders")
    settings = {"decoders": "all", "compare": {"ours": OURS | {"ratio": "3:1"}, "same": {}}}
    return flimboard.study(blob_set(root / "set"), out=root / "run", **QUICK, **settings)


def test_a_study_encodes_as_often_for_seven_decoders_as_for_one(monkeypatch, tmp_path):
    calls, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda *both: calls.append(1) or encode(*both))
    data, counts = blob_set(tmp_path / "set", 4), []
    for decoders in (["adaptive"], list(DECODERS)[:-1]):
        flimboard.study(data, out=tmp_path / str(len(decoders)), decoders=decoders, **QUICK)
        counts.append(len(calls))
    assert counts[1] == 2 * counts[0] > 0


def test_a_variant_with_no_changes_scores_as_one_to_one(run):
    same, plain = (
        where(run.metrics, variant=name, layer=1)[["decoder", "f2_50", "mae"]]
        for name in ("same", "1:1")
    )
    np.testing.assert_array_equal(same, plain)
    assert list(dict.fromkeys(same["decoder"])) == list(DECODERS)
    assert run.encoder("set", "ours").blocks[0].achieved_ratio == pytest.approx(3)


@pytest.mark.parametrize("decoder", DECODERS)
def test_a_variants_model_finds_its_boxes_with_any_decoder(run, decoder, tmp_path):
    key = {"variant": "ours", "layer": 2, "decoder": decoder}
    flimboard.model_of(run, **key).save(tmp_path / "model")
    model, theirs = flimboard.load_model(tmp_path / "model"), run.detections(**key)
    for name in run.manifest.trials[0].split.scored:
        found, rows = model.predict(run.manifest.datasets[0].root / name), where(theirs, image=name)
        assert found.boxes.tolist() == rows[BOX_COLUMNS].to_numpy().tolist()
        np.testing.assert_allclose(found.scores, rows["score"], atol=1e-5)


def test_a_variants_features_are_those_of_its_own_scaling(run):
    model = flimboard.model_of(run, variant="ours", layer=1)
    for name in run.manifest.trials[0].split.scored:
        expected = model.encoder.encode(model.prepare(run.manifest.datasets[0].root / name))[0]
        found = flimboard.features(run, name, variant="ours").layers[1].features
        np.testing.assert_allclose(found, expected.points, atol=1e-5)


def test_decoders_and_variants_reach_the_ranking_the_tables_and_the_methods(run):
    ranking = rank(run, Workers())
    assert where(ranking, recommended=True)["decoder"].nunique() == len(DECODERS)
    table = flimboard.exhibit(run, "table6").data.set_index("decoder")["f2_50"]
    assert table.to_dict() == run.metrics.groupby("decoder")["f2_50"].max().to_dict()
    assert "ours" in flimboard.exhibit(run, "table1", decoder="fitted").data["ratio"].tolist()
    text = describe_methods(Draft(run, read_picks({"decoder": "fitted"}))).markdown()
    assert "logistic regression" in text
    assert "intensity = centred" in text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"threshold": 1.5}, "1.5 is no threshold"),
        ({"compare": {"mine": {"ridge": 1}}}, "ridge is for the fitted decoder"),
        ({"decoders": "labels"}, "'labels' is no decoder"),
        ({"compare": {"10:1": {}}}, "'10:1' is no name"),
        ({"compare": {"z-score": {}}}, "a baseline's name"),
        (
            {"compare": {"mine": {"rigde": 1}}},
            "compare.mine.rigde: no such setting here; did you mean ridge",
        ),
    ],
)
def test_a_wrong_setting_is_named(settings, cause, tmp_path):
    with pytest.raises(flimboard.InputError, match=cause):
        flimboard.study(tmp_path, out=tmp_path / "run", **settings)
