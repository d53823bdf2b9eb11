"""An exhibit: a table or a figure, with its numbers and its caption."""

import base64
from dataclasses import dataclass
from html import escape

import pandas as pd

from analysis.errors import InputError
from analysis.exhibits.picks import ONE_COLUMN
from analysis.exhibits.style import FIGURE_FORMATS, PaperFigure
from analysis.exhibits.typesetting import Table, latex_float, latex_prose, markdown
from analysis.files import csv_text


@dataclass(frozen=True, eq=False)
class Exhibit:
    """``data`` holds the numbers that are shown. Either ``figure`` or ``table`` is set.

    ``name`` is that of its files, such as ``table1-best-layers``.
    """

    caption: str
    data: pd.DataFrame
    figure: PaperFigure | None = None
    table: Table | None = None
    name: str = "figure"

    def __post_init__(self) -> None:
        object.__setattr__(self, "caption", self.caption.strip())

    @property
    def formats(self) -> tuple[str, ...]:
        """The endings of the files that it comes as."""
        return (*(FIGURE_FORMATS if self.figure else ()), "tex", "md", "csv")

    @property
    def width(self) -> float:
        """How many millimetres wide it prints."""
        if self.table:
            return self.table.width
        assert self.figure
        return float(self.figure.get_figwidth() * 25.4)

    def render(self, ending: str) -> bytes:
        """Return one of its `formats`. A figure's ``tex`` and ``md`` refer to its picture."""
        if ending not in self.formats:
            raise InputError(f"{self.name} comes as {', '.join(self.formats)}, not as {ending!r}.")
        if self.figure and ending in FIGURE_FORMATS:
            return self.figure.render(ending)
        if ending == "csv":
            return csv_text(self.data).encode()
        return (self._latex() if ending == "tex" else self._markdown()).encode()

    def html(self, svg: bytes | None = None) -> str:
        """Return the table, or the figure as an image; ``svg`` saves drawing it again."""
        if self.table:
            return self.table.html()
        source = base64.b64encode(svg or self.render("svg")).decode()
        style = f"width: {1.5 * self.width:.0f}mm; max-width: 100%"
        return f'<img src="data:image/svg+xml;base64,{source}" alt="{self.name}" style="{style}">'

    def _repr_html_(self) -> str:
        return f"<figure>{self.html()}<figcaption>{escape(self.caption)}</figcaption></figure>"

    def _latex(self) -> str:
        caption = [rf"\caption{{{latex_prose(self.caption)}}}", rf"\label{{{self.name}}}"]
        wide = self.width > ONE_COLUMN + 1
        if self.table:
            return latex_float("table", wide, [*caption, self.table.latex()])
        return latex_float("figure", wide, [rf"\includegraphics{{{self.name}.pdf}}", *caption])

    def _markdown(self) -> str:
        body = self.table.markdown() if self.table else f"![]({self.name}.png)"
        return f"{body}\n\n{markdown(self.caption)}\n"
