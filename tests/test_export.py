"""``flimboard figures``: the folder that it writes, and what it refuses to overwrite."""

import re
import shutil
import subprocess

import pytest
from pypdf import PdfReader

import flimboard
from analysis.exhibits.flim import PAPER
from tests.conftest import missing
from tests.helpers import QUICK, blob_set, command, write


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_another_process_writes_the_same_bytes(paper_run, paper_folder, tmp_path):
    done = command("figures", paper_run.folder, "--out", tmp_path, "--workers", 1)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Wrote 5 tables and 15 figures" in done.stdout
    first, second = contents(paper_folder), contents(tmp_path)
    assert [name for name in first | second if first.get(name) != second.get(name)] == []
    assert not [name for name in first if str(paper_run.folder.parent).encode() in first[name]]


def test_everything_compiles_in_a_two_column_article(paper_folder, tmp_path):
    if not shutil.which("pdflatex"):
        missing("needs LaTeX, with booktabs and lmodern")
    folder = shutil.copytree(paper_folder, tmp_path / "paper")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "article"]
    for step in (latex, ["bibtex", "article"], latex, latex):
        done = subprocess.run(step, cwd=folder, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    log = (folder / "article.log").read_text(errors="replace")
    assert not re.findall(
        r"Overfull \\hbox \(\d\d|undefined|Float too large|Missing character", log
    )
    text = "".join(
        "".join(page.extract_text().split()) for page in PdfReader(folder / "article.pdf").pages
    )
    assert "é_150%a&b#2$x${ñ}" in text
    assert "Table5:" in text
    assert "Figure15:" in text
    assert "Otsu.Athreshold" in text


def test_the_methods_state_the_runs_own_settings(tmp_path):
    settings = {"disks": 3, "radius": 2, "epsilon": 0.05, "training_images": 2, "layers": 1}
    run = flimboard.study(
        blob_set(tmp_path / "blobs", 4), out=tmp_path / "run", ratios="1:1", **settings
    )
    found = flimboard.figures(run, tmp_path / "out", method="pca")
    text = (tmp_path / "out/methods.md").read_text()
    for words in (
        "blobs has 4 images with 4 objects",
        "trained on 2 of its images",
        "3 disks of radius 2",
        "adding 0.05",
        "1 block of",
        f"numpy {run.manifest.versions['numpy']}",
    ):
        assert words in text
    assert not re.search("scribbles|t-SNE|GrabCut|bootstrap", text)
    cited = re.findall(r"\\cite{(\w+)}", (tmp_path / "out/methods.tex").read_text())
    assert cited == re.findall(r"@\w+{(\w+),", (tmp_path / "out/references.bib").read_text())
    kept = ["table1", *(f"figure{n}" for n in (1, 2, 3, 4, 5, 6, 7, 9, 10))]
    assert list(found.exhibits) == kept
    assert set(found.left_out) == set(PAPER.exhibits) - set(kept)


def test_a_run_with_no_detections_says_what_it_left_out(tmp_path):
    run = flimboard.study(
        blob_set(tmp_path / "blobs", 4), out=tmp_path / "run", box_floor=1, **QUICK
    )
    (tmp_path / "blobs").rename(tmp_path / "moved")
    done = command("figures", run.folder, "--out", tmp_path / "out")
    assert done.returncode == 0
    assert "Left out Figure 9: Curves. Nothing was detected." in done.stdout
    assert "Left out Figure 5: Scribbles. It needs the images" in done.stdout
    assert "bfseries" not in (tmp_path / "out/table1-best-layers.tex").read_text()
    assert (tmp_path / "out/figure10-projections-by-ratio.pdf").exists()
    assert not list((tmp_path / "out").glob("figure9*"))


def test_an_export_replaces_only_what_an_export_wrote(paper_run, tmp_path):
    out = tmp_path / "out"
    write(out / "notes.txt", "mine")
    flimboard.figures(paper_run, out, only="table2")
    flimboard.figures(paper_run, out, only="table2", layers=1)
    assert "2d" not in (out / "table2-layers.csv").read_text()
    write(out / "table2-layers.tex", "my own caption")
    before = contents(out)
    done = command("figures", paper_run.folder, "--out", out, "--only", "table2,table3")
    assert done.returncode == 2
    assert "table2-layers.tex was edited" in done.stderr
    other = flimboard.study(blob_set(tmp_path / "blobs", 4), out=tmp_path / "run", **QUICK)
    with pytest.raises(flimboard.InputError, match="another study"):
        flimboard.figures(other, out, only="table3")
    assert contents(out) == before
    flimboard.figures(paper_run, out, only="table2", force=True)
    assert "toprule" in (out / "table2-layers.tex").read_text()
    assert (out / "notes.txt").read_text() == "mine"
