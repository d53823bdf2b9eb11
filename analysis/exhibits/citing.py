"""A methods paragraph with its citations, as text, Markdown, LaTeX and BibTeX."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files

from analysis.exhibits.typesetting import latex_prose, markdown

# The keys of references.bib, and how plain text cites each.
_CITED_AS = {
    "joao2024": "João et al., 2024",
    "desouza2020": "de Souza and Falcão, 2020",
    "soares2025": "Soares et al., 2025",
    "rother2004": "Rother et al., 2004",
    "otsu1979": "Otsu, 1979",
    "lin2014": "Lin et al., 2014",
    "rubin1981": "Rubin, 1981",
    "benjamini1995": "Benjamini and Hochberg, 1995",
    "maaten2008": "van der Maaten and Hinton, 2008",
    "policar2024": "Poličar et al., 2024",
    "mcinnes2018": "McInnes et al., 2018",
    "erdil2017": "Erdil et al., 2017",
    "itti1998": "Itti et al., 1998",
    "kouchaki2012": "Kouchaki and Nasrabadi, 2012",
    "maron1998": "Maron and Lakshmi Ratan, 1998",
    "zhang2001": "Zhang and Goldman, 2001",
    "agarwal2004": "Agarwal et al., 2004",
    "brzeski2014": "Brzeski, 2014",
}


@dataclass(frozen=True)
class Cite:
    """A citation, by its key."""

    key: str


@dataclass(frozen=True)
class Methods:
    """Text, with citations between its parts."""

    parts: tuple[str | Cite, ...]

    def text(self) -> str:
        """Return the paragraph, citing by author and year."""
        return self._joined(str, lambda key: f" ({_CITED_AS[key]})")

    def markdown(self) -> str:
        """Return the paragraph as Markdown."""
        return markdown(self.text()) + "\n"

    def latex(self) -> str:
        """Return the paragraph as LaTeX, citing the keys of `bibtex`."""
        return self._joined(latex_prose, lambda key: rf"~\cite{{{key}}}") + "\n"

    def bibtex(self) -> str:
        """Return the references that the paragraph cites."""
        entries = files(__package__).joinpath("references.bib").read_text(encoding="utf-8")
        keys = tuple(f"{{{part.key}," for part in self.parts if isinstance(part, Cite))
        cited = [e.strip() for e in entries.split("\n\n") if e.partition("\n")[0].endswith(keys)]
        return "\n\n".join(cited) + "\n"

    def _joined(self, escaped: Callable[[str], str], cite: Callable[[str], str]) -> str:
        """Parts are parted by spaces, unless they start with a stop or a comma."""
        pieces = [
            cite(part.key)
            if isinstance(part, Cite)
            else " " * (part[0] not in ".,") + escaped(part)
            for part in self.parts
        ]
        return "".join(pieces).strip()
