"""The figures: what they show, and that they can be read at print size."""

import io

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import flimboard
from analysis.exhibits.flim import PAPER
from analysis.exhibits.panels import PICTURES, Group
from analysis.exhibits.rasters import density
from analysis.exhibits.sheet import Sheet
from analysis.palette import BACKGROUND_COLOUR, OBJECT_COLOUR, rgb
from tests.helpers import AWKWARD
from tests.legibility import assert_legible, drawn_texts

FIGURES = [key for key in PAPER.exhibits if key.startswith("figure")]


@pytest.mark.parametrize(("width", "millimetres"), [("one", 80), ("two", 164)])
@pytest.mark.parametrize("key", FIGURES)
def test_text_is_7_points_inside_the_page_and_apart(
    paper_run, monkeypatch, key, width, millimetres
):
    figure = flimboard.exhibit(paper_run, key, width=width).figure
    assert figure.get_figwidth() * 25.4 == pytest.approx(millimetres)
    assert_legible(figure, monkeypatch)


def test_files_have_live_text_embedded_fonts_and_rasterized_points(paper_folder):
    (page,) = PdfReader(paper_folder / "figure10-projections-by-ratio.pdf").pages
    assert AWKWARD in page.extract_text().replace("\n", " ")
    assert len(page.images) == 8
    for font in page["/Resources"]["/Font"].values():
        assert "/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"]
    svg = (paper_folder / "figure10-projections-by-ratio.svg").read_text()
    assert ">(a) 10:1</text>" in svg
    assert svg.count("data:font/woff") == 2
    with Image.open(paper_folder / "figure10-projections-by-ratio.png") as picture:
        assert picture.width == pytest.approx(164 / 25.4 * 300, abs=1)


def test_a_users_matplotlib_settings_neither_change_a_figure_nor_are_changed(
    paper_run, paper_folder
):
    with mpl.rc_context({"font.size": 30, "pdf.fonttype": 3, "savefig.bbox": "tight"}):
        pdf = flimboard.exhibit(paper_run, "figure9").render("pdf")
        assert mpl.rcParams["font.size"] == 30
    assert pdf == (paper_folder / "figure9-curves.pdf").read_bytes()


def test_a_page_of_noise_stays_under_2_mb():
    rng = np.random.default_rng(0)
    with Sheet(164, "DejaVu Sans") as sheet:
        for axes in sheet.groups([Group("noise", [""] * 5)] * 4, PICTURES):
            for panel in axes:
                sheet.picture(panel, rng.integers(256, size=(500, 500, 3), dtype=np.uint8))
    assert len(sheet.figure.render("pdf")) < 2_000_000


def test_in_grey_the_object_is_darker_than_the_densest_background():
    points = np.repeat([[0.25, 0.5], [0.75, 0.5]], [1, 500], axis=0)
    front = np.arange(501) < 1
    colours = np.where(front[:, None], rgb(OBJECT_COLOUR), rgb(BACKGROUND_COLOUR))
    grey = np.asarray(Image.fromarray(density(points, colours, front, 100)).convert("L"), int)
    assert grey[50, 25] + 35 < grey[50, 75] < grey[50, 50] - 35


def test_curves_agree_with_the_best_layers(paper_run):
    curves, best = (flimboard.exhibit(paper_run, key).data for key in ("figure9", "table1"))
    by_recall = curves.query("curve == 'confidence'").groupby(["dataset", "ratio"], sort=False)
    np.testing.assert_allclose(by_recall["precision"].mean(), best["ap_50"], atol=1e-9)
    np.testing.assert_allclose(curves.query("iou == 0.75")["f2"], best["f2_75"])


def test_the_replayed_disks_are_the_runs(paper_run):
    data = flimboard.exhibit(paper_run, "figure4", seed=1).data
    assert len(data) == 10
    for row in data.itertuples():
        disks = paper_run.markers(row.dataset, "1:1", seed=1)[row.image]
        own = disks.ids == row.disk - 1
        assert (disks.columns[own].mean(), disks.rows[own].mean()) == (row.x, row.y)


def test_the_architecture_is_drawn_from_the_settings(tmp_path, monkeypatch):
    data = flimboard.sample("ships", tmp_path / "ships", images=3)
    layers = [{"channels": 6, "kernel_size": 5}, {"dilation": 2, "pooling": "average"}]
    run = flimboard.study(
        data, out=tmp_path / "run", layers=layers, ratios="3:1", ratio_mode="weights"
    )
    texts = {}
    for key in ("figure6", "figure7"):
        figure = flimboard.exhibit(run, key).figure
        texts[key] = " ".join(text for text, _, _ in drawn_texts(figure, monkeypatch))
    assert "Weights For 3:1" in texts["figure6"]
    assert "Scribbles" not in texts["figure6"]
    for words in ("6 kernels of 5×5", "dilation 2", "average pooling", "Stride 4, field 19×19"):
        assert words in texts["figure7"]


def test_picks_choose_what_is_shown(paper_run):
    image = paper_run.manifest.trial("eggs", 1).split.scored[-1]
    picks = {"datasets": "eggs", "ratios": "2:2, 1:10", "layers": 2, "images": image, "seed": 1}
    exhibit = flimboard.exhibit(paper_run, "figure10", method="pca", **picks)
    assert [variant.split()[0] for variant in exhibit.data["variant"]] == ["1:1", "1:10"]
    shown = exhibit.data[["dataset", "layer", "image", "seed"]].drop_duplicates()
    assert shown.to_numpy().tolist() == [["eggs", 2, image, 1]]
    assert exhibit.caption.startswith("PCA")
    assert "eggs (synthetic)" in exhibit.caption
    exhibit.figure.savefig(file := io.BytesIO(), format="pdf")
    assert b"/FontFile2" in file.getvalue()


@pytest.mark.parametrize(
    ("picks", "named"),
    [
        ({"ratios": "7:1"}, "no ratio '7:1'"),
        ({"ratios": "unnormalized"}, "all baselines"),
        ({"layers": [9]}, "no layer 9"),
        ({"datasets": "ham"}, "no data set 'ham'"),
        ({"images": "x.png"}, "x.png is no scored image"),
        ({"seed": 5}, "no seed 5"),
        ({"width": "wide"}, "width: give auto"),
        ({"font": "DejaVu Sanz"}, "Did you mean DejaVu Sans"),
        ({"ratio": "1:1"}, "did you mean ratios"),
    ],
)
def test_a_wrong_pick_is_named(paper_run, picks, named):
    with pytest.raises(flimboard.InputError, match=named):
        flimboard.exhibit(paper_run, "table1", **picks)
