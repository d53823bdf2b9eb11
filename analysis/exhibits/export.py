"""Exhibits as files: in a folder, where they overwrite no one's work, or in a zip."""

import io
import json
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from analysis.errors import InputError
from analysis.exhibits.catalogue import Collection
from analysis.exhibits.methods_text import Methods
from analysis.files import atomic, digest
from analysis.run import Run
from analysis.tasks import Workers

# What each file was when last exported, and from which study.
RECORD = ".flimboard-figures.json"

_ARTICLE = r"""\documentclass[twocolumn]{article}
\usepackage[T1]{fontenc}
\usepackage{booktabs,graphicx,lmodern}
\begin{document}
\section*{Methods}
\input{methods}
%s
\clearpage
\bibliographystyle{plain}
\bibliography{references}
\end{document}
"""


def exhibit_files(collection: Collection, workers: Workers) -> dict[str, bytes]:
    """Return every exhibit in each of its formats, by file name."""
    jobs = [(each, ending) for each in collection.exhibits.values() for ending in each.formats]
    saved = workers.map(
        "Saving", lambda job: (f"{job[0].name}.{job[1]}", job[0].render(job[1])), jobs
    )
    return dict(saved)


def article_files(collection: Collection, methods: Methods) -> dict[str, bytes]:
    """Return the methods, their references, and a two-column article that includes everything."""
    inputs = "\n".join(rf"\input{{{exhibit.name}}}" for exhibit in collection.exhibits.values())
    texts = {
        "methods.md": methods.markdown(),
        "methods.tex": methods.latex(),
        "references.bib": methods.bibtex(),
        "article.tex": _ARTICLE % inputs,
    }
    return {name: text.encode() for name, text in texts.items()}


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return a zip of files, with no dates in it."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def check_folder(out: Path, run: Run) -> None:
    """Refuse a folder that holds another study's exhibits."""
    if out.is_file():
        raise InputError(f"{out} is a file. Give a folder as --out.")
    study, written = _read_record(out)
    if study != _study(run) and any((out / name).exists() for name in written):
        raise InputError(
            f"{out} holds the exhibits of another study. Give a new folder as --out, or add "
            "--force to replace them."
        )


def write_files(files: Mapping[str, bytes], out: Path, run: Run, *, force: bool) -> list[str]:
    """Write files, replacing only those that an export wrote and nobody has edited since.

    Returns the names of an earlier export's files that remain beside them.
    """
    _, written = _read_record(out)
    for name, content in files.items():
        path = out / name
        ours = (*written.get(name, ()), digest(content))
        if not force and path.exists() and digest(path.read_bytes()) not in ours:
            raise InputError(
                f"{path} was edited, or not written by flimboard. Move it, give a new folder as "
                "--out, or add --force to replace it."
            )
    fresh = {name: [digest(content)] for name, content in files.items()}
    # While the files change, both versions count as ours, so that a stop leaves none a stranger.
    _write_record(out, run, written | {n: written.get(n, []) + own for n, own in fresh.items()})
    for name, content in files.items():
        with atomic(out / name) as file:
            file.write(content)
    _write_record(out, run, written | fresh)
    return [name for name in written if name not in files and (out / name).exists()]


def _study(run: Run) -> str:
    """Name a study by its first seed, so that it stays the same study when it gains more."""
    return digest([trial for trial in run.manifest.trials if trial.seed == 0])


def _read_record(out: Path) -> tuple[str, dict[str, list[str]]]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        record = json.loads((out / RECORD).read_bytes())
        return record["study"], dict(record["files"])
    return "", {}


def _write_record(out: Path, run: Run, files: dict[str, list[str]]) -> None:
    with atomic(out / RECORD) as file:
        file.write(json.dumps({"study": _study(run), "files": files}, indent=1).encode())
