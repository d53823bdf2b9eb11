"""The tables, against plain Python on the run's own files."""

import csv
import re
import statistics
from collections import defaultdict
from html import unescape

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import flimboard
from analysis.comparisons import paired_interval
from analysis.crossvalidation import image_folds
from analysis.scoring import pool
from analysis.summary import best_layers
from tests.helpers import AWKWARD

SCORES = ["f2_50", "ap_50", "f2_75", "ap_75", "mean_ap"]


def read(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def scores(paper_run):
    """Each score over the seeds, by data set, ratio, and layer as the paper writes it."""
    found = defaultdict(lambda: defaultdict(list))
    for row in read(paper_run.folder / "metrics.csv"):
        marks = ["", "d"] if row["ratio"] == "1:1" else ["d" * (row["detached"] == "True")]
        for mark in marks:
            for name in SCORES:
                key = (row["dataset"], row["ratio"] or row["variant"], row["layer"] + mark)
                found[key][name].append(float(row[name]))
    return found


def test_table_1_has_each_ratios_best_layer(paper_folder, scores):
    rows = read(paper_folder / "table1-best-layers.csv")
    assert len(rows) == 2 * 4
    for row in rows:
        rivals = [v for (d, r, _), v in scores.items() if (d, r) == (row["dataset"], row["ratio"])]
        best = max(rivals, key=lambda v: (sum(v["f2_50"]), sum(v["mean_ap"])))
        stage = row["layer"] + "d" * (row["detached"] == "True")
        for name in SCORES:
            own = scores[row["dataset"], row["ratio"], stage][name]
            assert float(row[name]) == pytest.approx(statistics.mean(own))
            assert float(row[f"{name}_sd"]) == pytest.approx(statistics.stdev(own))
        for name in ("f2_50", "mean_ap"):
            assert float(row[name]) == pytest.approx(statistics.mean(best[name]))


@pytest.mark.parametrize(("file", "count"), [("table2-layers", 12), ("table3-ratios", 6)])
def test_tables_2_and_3_spread_over_ratios_and_layers(paper_folder, scores, file, count):
    rows = read(paper_folder / f"{file}.csv")
    assert len(rows) == count
    for row in rows:
        ratios = [row["ratio"]] if "ratio" in row else ["10:1", "1:1", "1:10"]
        stages = [row["stage"]] if "stage" in row else ["1", "1d", "2", "2d"]
        for name in SCORES:
            cells = [scores[row["dataset"], r, s][name] for r in ratios for s in stages]
            means, by_seed = np.mean(cells, axis=1), np.mean(cells, axis=0)
            assert float(row[name]) == pytest.approx(statistics.mean(means))
            assert float(row[f"{name}_sd"]) == pytest.approx(statistics.pstdev(means))
            assert float(row[f"{name}_seed_sd"]) == pytest.approx(statistics.stdev(by_seed))


def test_every_format_marks_the_two_best_values(paper_folder):
    rows = read(paper_folder / "table2-layers.csv")
    markdown = MarkdownIt().enable("table").render((paper_folder / "table2-layers.md").read_text())
    latex = (paper_folder / "table2-layers.tex").read_text()
    marked = {"best": [], "second": []}
    for row in rows:
        for name in SCORES:
            values = {f"{float(r[name]):.3f}" for r in rows if r["dataset"] == row["dataset"]}
            top = dict(zip(sorted(values - {"0.000"})[::-1], marked, strict=False))
            text = f"{float(row[name]):.3f}"
            assert row[f"{name}_mark"] == top.get(text, "")
            marked.get(row[f"{name}_mark"], []).append(text)
    assert len(marked["second"]) >= 5
    for text, best, second in ((markdown, "<strong>", "<ins>"), (latex, "boldmath ", "underline{")):
        for opening, expected in ((best, marked["best"]), (second, marked["second"])):
            assert re.findall(re.escape(opening) + r"([\d.]+)", text) == expected
    assert f"<em>{AWKWARD}</em>" in unescape(markdown)
    assert "<b>" not in markdown


def test_no_name_starts_a_formula_in_any_csv(paper_folder):
    cells = [c for path in paper_folder.glob("*.csv") for row in read(path) for c in row.values()]
    assert f"'{AWKWARD}" in cells
    assert [cell for cell in cells if cell.startswith(("=", "@", "+"))] == []


def test_differences_are_paired_by_seed_and_layer(paper_folder, scores):
    def own(row, variant):
        stages = "123" if row["layer"] == "mean" else row["layer"]
        keys = [
            (row["dataset"], variant.split()[0], s + "d" * ("detached" in variant)) for s in stages
        ]
        return np.mean([scores[key]["f2_50"] for key in keys])

    for file, count in (
        ("table4-ratio-effects", 2 * 5 * 4),
        ("table5-detaching-effects", 2 * 2 * 4),
    ):
        rows = read(paper_folder / f"{file}.csv")
        assert len(rows) == count
        for row in rows:
            gap = own(row, row["variant"]) - own(row, row["against"])
            assert float(row["difference"]) == pytest.approx(gap, abs=1e-9)
            differs = not float(row["low"]) <= 0 <= float(row["high"])
            assert (row["verdict"] in ("higher", "lower")) == differs == (float(row["p"]) < 0.05)
    # Of nine patients with two images each, two train.
    assert {row["units"] for row in rows if row["dataset"] != "eggs"} == {"7"}


def test_with_no_noise_from_images_the_interval_is_the_paired_t_tests():
    gaps = np.random.default_rng(0).normal(0.1, 0.1, 6)
    ours, theirs = paired_interval(np.tile(gaps, (50, 1)), 30), stats.ttest_1samp(gaps, 0)
    expected = (*theirs.confidence_interval(), theirs.pvalue)
    assert (ours["low"], ours["high"], ours["p"]) == pytest.approx(expected)
    assert np.isnan(paired_interval(np.tile(gaps, (50, 1)), 4)["low"])


@pytest.mark.parametrize(("seeds", "units", "from_seeds"), [(1, 6, 0), (3, 8, 0.3), (10, 40, 1)])
def test_intervals_cover_the_true_difference(seeds, units, from_seeds):
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        gaps = rng.normal(size=(units, 1)) + from_seeds * rng.normal(size=seeds)
        gaps += 0.5 * rng.normal(size=(units, seeds))
        weights = np.vstack([np.ones(units), rng.exponential(size=(200, units))])
        found = paired_interval(weights @ gaps / weights.sum(axis=1, keepdims=True), units)
        covered.append(found["low"] <= 0 <= found["high"])
    assert 0.92 < np.mean(covered) < 0.99


def test_cross_validation_scores_each_fold_at_a_layer_picked_without_it(paper_run):
    folds = image_folds(paper_run, "eggs")
    images, boxes = paper_run.image_scores(dataset="eggs"), paper_run.detections(dataset="eggs")
    ratios = paper_run.metrics[["variant", "ratio", "detached"]].drop_duplicates()
    counts = defaultdict(lambda: np.zeros(3))
    for fold in range(5):
        rest = [table[table["image"].map(folds) != fold] for table in (images, boxes)]
        for pick in best_layers(pool(*rest).merge(ratios)).itertuples():
            for row in images.query(
                "variant == @pick.variant and layer == @pick.layer"
            ).itertuples():
                if folds[row.image] == fold:
                    counts[pick.ratio, row.seed] += (row.hits_50, row.detections, row.objects)
    f2 = {key: 5 * hits / (4 * objects + found) for key, (hits, found, objects) in counts.items()}
    table = flimboard.exhibit(paper_run, "table1", datasets="eggs").data
    expected = [(f2[ratio, 0] + f2[ratio, 1]) / 2 for ratio in table["ratio"]]
    np.testing.assert_allclose(table["cross_validated"], expected)
    assert (table["cross_validated"] != table["f2_50"]).any()


def test_a_patients_images_share_a_fold(paper_run):
    folds = image_folds(paper_run, AWKWARD)
    assert set(folds) == {-1, 0, 1, 2, 3, 4}
    assert (folds.groupby(lambda name: name.split("/")[0]).nunique() == 1).all()
