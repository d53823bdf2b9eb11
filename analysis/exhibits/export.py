"""Exhibits as files, with the article that includes them."""

import io
import zipfile
from collections.abc import Mapping

from analysis.exhibits.catalogue import Collection
from analysis.exhibits.citing import Methods
from analysis.tasks import Workers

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
