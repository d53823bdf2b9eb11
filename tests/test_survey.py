"""``flimboard project`` and ``flimboard features``."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

import flimboard
from analysis.correlation import relations, spearman
from analysis.errors import InputError
from analysis.metrics import detection_metrics
from analysis.resampling import image_weights, weighted_metrics
from analysis.survey import read_survey
from analysis.terms import NO_RELATION
from tests.helpers import QUICK, blob_image, blob_set, command, save, write


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("survey")
    return flimboard.study(blob_set(root / "blobs", 10), out=root / "run", seeds=2, **QUICK)


@pytest.fixture(scope="module")
def survey(run):
    return flimboard.project_run(run, images=3)


def test_separability_has_a_row_for_each_result_and_sampled_image(run, survey):
    table = pd.read_csv(run.folder / "separability.csv")
    key = ["dataset", "seed", "ratio", "detached", "layer", "image"]
    assert len(table) == len(table.drop_duplicates(key)) == len(run.metrics) * 3
    assert table["image"].nunique() == 3
    assert set(table["image"]) < set(run.manifest.trials[0].split.scored)
    assert table.query("layer == 1")["feature_probe_auc"].mean() > 0.9


def test_rho_equals_scipys_on_the_stored_tables(run, survey):
    key = ["seed", "variant", "layer"]
    means = pd.read_csv(run.folder / "separability.csv").groupby(key).mean(numeric_only=True)
    points = means.round(12).reset_index().merge(run.metrics.round(12), on=key)
    measured = pd.read_csv(run.folder / "correlation.csv").dropna(subset="rho")
    assert set(measured["layer"]) == {"all", "1", "2"}
    assert measured["exploratory"].all()
    for row in measured.itertuples():
        own = points if row.layer == "all" else points[points["layer"] == int(row.layer)]
        expected = spearmanr(own[row.measure], own[row.metric], nan_policy="omit").statistic
        assert row.rho == pytest.approx(expected)


@given(st.integers(0, 999))
def test_spearman_equals_scipys_with_ties_and_gaps(seed):
    x, y = np.random.default_rng(seed).integers(0, 6, (2, 1, 30)).astype(float)
    x[0, :3] = y[0, 2:5] = np.nan
    assert spearman(x, y) == pytest.approx([spearmanr(x[0], y[0], nan_policy="omit").statistic])


@pytest.mark.parametrize(
    ("seeds", "link", "least", "most"), [(1, 0, 0, 0.1), (8, 0, 0, 0.12), (8, 2, 0.9, 1)]
)
def test_shared_seeds_and_encoders_do_not_fake_a_relation(seeds, link, least, most):
    rng = np.random.default_rng(0)

    def scores():
        shapes = ((seeds, 1, 1), (seeds, 9, 1), (seeds, 9, 3))
        return sum(
            scale * rng.normal(size=shape) for scale, shape in zip((1, 1, 0.3), shapes, strict=True)
        )

    found = []
    for _ in range(100):
        x = scores()
        x, y = (np.broadcast_to(v, (201, *v.shape)) for v in (x, link * x + scores()))
        found.append(next(relations({"x": x}, {"y": y}, rng))["relation"] != NO_RELATION)
    assert least <= np.mean(found) <= most


def columns(table):
    return {name: table[name].to_numpy() for name in table}


def test_whole_weights_equal_repeating_the_images(schisto_run):
    key = {"variant": "10:1 detached", "layer": 1}
    images, detections = schisto_run.image_scores(**key), schisto_run.detections(**key)
    for counts in ([1, 1, 1, 1, 1], [2, 1, 3, 1, 4]):
        times = detections["image"].map(dict(zip(images["image"], counts, strict=True)))
        expected = detection_metrics(detections.loc[detections.index.repeat(times)], sum(counts))
        ours = weighted_metrics(*map(columns, (images, detections)), np.array([counts], float))
        for name in ("f2_50", "f2_75", "ap_50", "mean_ap"):
            assert ours[name] == pytest.approx([expected[name]])


def test_a_patients_images_are_reweighted_together(run):
    entries = run.manifest.datasets[0].images[:4]
    entries = [
        e.model_copy(update={"patient": p})
        for e, p in zip(entries, ["a", "a", None, None], strict=True)
    ]
    weights = image_weights(entries, 5, np.random.default_rng(0))[1:]
    assert (weights[:, 0] == weights[:, 1]).all()
    assert (weights[:, 2] != weights[:, 3]).all()


def test_the_recommendation_ignores_the_scored_images(tmp_path):
    rankings = []
    for name in ("true", "spoilt"):
        data = blob_set(tmp_path / name / "blobs", 6)
        write(data / "train.txt", "0\n1\n2")
        for number in (3, 4, 5) if name == "spoilt" else ():
            save(data / f"masks/{number}.png", blob_image(number + 10)[1])
        run = flimboard.study(data, out=tmp_path / name / "run", **QUICK)
        rankings.append(flimboard.project_run(run, images=1).ranking)
    true, spoilt = rankings
    assert true["training_f2"].equals(spoilt["training_f2"])
    assert not true["f2_50"].equals(spoilt["f2_50"])
    (pick,) = spoilt[spoilt["recommended"]].itertuples()
    assert pick.training_f2 == spoilt["training_f2"].max()
    assert pick.f2_lost == spoilt["f2_50"].max() - pick.f2_50


def test_an_interrupted_project_carries_on_to_the_same_tables(run, survey):
    before = (run.folder / "separability.csv").read_bytes()
    files = sorted((run.folder / "projections").iterdir())
    lost = {path.stem for path in files[::5]}
    for path in (path for path in files if path.stem in lost):
        path.unlink()
    kept = {path: path.stat().st_mtime_ns for path in files if path.exists()}
    result = command("project", run.folder, "--images", 3, "--workers", 1)
    assert (result.returncode, result.stderr) == (0, "")
    assert "exploratory" in result.stdout
    assert "The training images alone recommend" in result.stdout
    assert (run.folder / "separability.csv").read_bytes() == before
    assert {path: path.stat().st_mtime_ns for path in kept} == kept


def test_tables_from_before_more_seeds_are_not_shown(tmp_path):
    data = blob_set(tmp_path / "blobs", 4)
    run = flimboard.study(data, out=tmp_path / "run", ratios="1:1", layers=1)
    assert flimboard.project_run(run).correlation["rho"].isna().all()
    assert read_survey(run) is not None
    assert (
        read_survey(flimboard.study(data, out=run.folder, ratios="1:1", layers=1, seeds=2)) is None
    )


def test_features_line_up_with_the_image(run):
    _, mask, _ = blob_image(3)
    table = flimboard.features(run, "3.png", variant="5:1 detached", seed=1).to_frame()
    assert table.groupby("layer").size().tolist() == [32 * 40, 16 * 20]
    np.testing.assert_array_equal(table["label"], mask[table["y"], table["x"]] > 0)
    layer = run.layers("blobs", "images/3.png", "5:1 detached", 1)[1].features
    row = table.query("layer == 2 and x == 20 and y == 8").filter(like="channel")
    np.testing.assert_array_equal(row.to_numpy()[0], layer[2, 5])
    whole = flimboard.features(run, "3", variant="5:1 detached", seed=1, layer=2, grid="image")
    np.testing.assert_allclose(whole.layers[2].features[8 * 80 + 20], layer[2, 5], atol=1e-5)


def test_an_image_from_elsewhere_has_features_and_no_labels(run, tmp_path):
    save(tmp_path / "new.png", blob_image(3)[0])
    new, known = (flimboard.features(run, name).layers[1] for name in (tmp_path / "new.png", "3"))
    np.testing.assert_array_equal(new.features, known.features)
    assert set(new.labels) == {-1}
    save(tmp_path / "deep.png", blob_image(3)[0].astype(np.uint16))
    with pytest.raises(InputError, match="uint16"):
        flimboard.features(run, tmp_path / "deep.png")


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("npz", lambda path: np.load(path)["layer2/projection"]),
        ("csv", lambda path: pd.read_csv(path).filter(like="projection")),
        ("parquet", lambda path: pd.read_parquet(path).filter(like="projection")),
    ],
)
def test_the_command_writes_each_format_and_overwrites_nothing(run, tmp_path, suffix, read):
    out = tmp_path / f"out.{suffix}"
    arguments = ["features", run.folder, "images/3.png", "--out", out, "--layer", 2]
    assert command(*arguments, "--projection", "pca").returncode == 0
    expected = flimboard.features(run, "3", projection="pca").layers[2].projection
    assert command(*arguments).returncode == 2
    np.testing.assert_allclose(read(out), expected, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"image": "absent.png"}, {"variant": "7:1"}, {"seed": 9}, {"layer": 5}, {"dataset": "x"}],
)
def test_a_wrong_choice_is_named(run, options):
    with pytest.raises(InputError, match=str(*options.values())):
        flimboard.features(run, **{"image": "3"} | options)
