"""Tables and text as LaTeX, Markdown and HTML. Users' names stay text in each."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape

from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_uni2latex_dict,
)

BEST, SECOND = "best", "second"

# These need no font encoding beyond LaTeX's first, and a minus sign should be a true one.
_OWN_SIGNS = {"−": "$-$", "±": r"$\pm$", "µ": r"$\mu$", "×": r"$\times$", "|": "$|$", '"': "''"}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0323\u0326\u0327",
        ["`", "'", "^", "~", "=", "u", ".", '"', "r", "v", "d", "textcommabelow", "c"],
        strict=True,
    )
)
# In millimetres, for LaTeX's footnote size: a bold digit, and the room between two columns.
_LETTER, _BETWEEN = 1.55, 2.9


def latex(text: str) -> str:
    """Escape text for LaTeX. A letter that its usual fonts lack is written as its code."""
    return str(_encoder().unicode_to_latex(unicodedata.normalize("NFC", " ".join(text.split()))))


def latex_prose(text: str) -> str:
    """Escape text that LaTeX will break into lines, also within file names."""
    return re.sub(r"(/|\\_)(?=\w|\\)", r"\1\\allowbreak{}", latex(text))


@cache
def _encoder() -> UnicodeToLatexEncoder:
    usual = {k: v for k, v in get_builtin_uni2latex_dict().items() if "cyr" not in v.lower()}
    signs = usual | {ord(sign): command for sign, command in _OWN_SIGNS.items()}
    return UnicodeToLatexEncoder(
        conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, signs)],
        replacement_latex_protection="braces-after-macro",
        unknown_char_policy=_built_up,
        unknown_char_warning=False,
    )


def _built_up(letter: str) -> str:
    """Build a Latin letter from its accents, as Vietnamese and Romanian need."""
    text, *accents = list(unicodedata.normalize("NFD", letter))
    if not (text.isascii() and text.isalpha() and set(accents) <= set(_ACCENTS)):
        return f"(U+{ord(letter):04X})"
    for accent in accents:
        text = rf"\{_ACCENTS[accent]}{{{text}}}"
    return text


def markdown(text: str) -> str:
    """Escape text for Markdown."""
    return re.sub(r"[\\`*_\[\]<>|&#$~!]", r"\\\g<0>", " ".join(text.split()))


def latex_float(kind: str, wide: bool, lines: Sequence[str]) -> str:
    """Return a table or figure environment, over both columns if it is ``wide``."""
    name = kind + "*" * wide
    return "\n".join([rf"\begin{{{name}}}[tp]", r"\centering", *lines, rf"\end{{{name}}}", ""])


@dataclass(frozen=True)
class Cell:
    """Text, which may be marked as `BEST` (bold) or `SECOND` (underlined)."""

    text: str
    mark: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of cells in blocks, each under a label such as a data set's."""

    headings: Sequence[str]
    blocks: dict[str, list[list[Cell]]]

    @classmethod
    def of(cls, headings: Sequence[str], label: str, rows: Sequence[Sequence[str]]) -> Table:
        """Return a table of one block of plain text."""
        return cls(headings, {label: [list(map(Cell, row)) for row in rows]})

    @property
    def width(self) -> float:
        """About how many millimetres wide it prints."""
        texts = [[cell.text for cell in row] for rows in self.blocks.values() for row in rows]
        columns = zip(self.headings, *texts, strict=True)
        cells = sum(_LETTER * max(map(len, column)) + _BETWEEN for column in columns)
        return max(cells, *(_LETTER * len(label) for label in self.blocks))

    def latex(self) -> str:
        """Return a booktabs ``tabular``."""
        count = len(self.headings)
        marks = {BEST: r"{{\bfseries\boldmath {}}}", SECOND: r"\underline{{{}}}"}
        lines = [
            r"\footnotesize\setlength{\tabcolsep}{4pt}\smallskip",
            rf"\begin{{tabular}}{{@{{}}l{'r' * (count - 1)}@{{}}}}",
            r"\toprule",
            " & ".join(map(latex, self.headings)) + r" \\",
        ]
        for label, rows in self.blocks.items():
            lines += [
                r"\midrule",
                rf"\multicolumn{{{count}}}{{@{{}}l}}{{\emph{{{latex(label)}}}}} \\",
            ]
            lines += [" & ".join(_marked(row, latex, marks)) + r" \\" for row in rows]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])

    def markdown(self) -> str:
        """Return a pipe table."""
        blanks = len(self.headings) - 1
        lines = [list(map(markdown, self.headings)), [":--", *["--:"] * blanks]]
        for label, rows in self.blocks.items():
            lines.append([f"*{markdown(label)}*", *[""] * blanks])
            lines += [
                _marked(row, markdown, {BEST: "**{}**", SECOND: "<ins>{}</ins>"}) for row in rows
            ]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

    def html(self) -> str:
        """Return an HTML table."""
        lines = ["<thead><tr>", *(f"<th>{escape(h)}</th>" for h in self.headings), "</tr></thead>"]
        for label, rows in self.blocks.items():
            lines.append(f'<tbody><tr><th colspan="{len(self.headings)}">{escape(label)}</th></tr>')
            for row in rows:
                cells = _marked(row, escape, {BEST: "<b>{}</b>", SECOND: "<ins>{}</ins>"})
                lines.append(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>")
            lines.append("</tbody>")
        return f'<table class="fb-table">{"".join(lines)}</table>'


def _marked(row: list[Cell], escaped: Callable[[str], str], marks: dict[str, str]) -> list[str]:
    return [marks.get(cell.mark, "{}").format(escaped(cell.text)) for cell in row]
