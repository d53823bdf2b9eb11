"""Whether a figure can be read at print size."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def drawn_texts(figure, monkeypatch):
    """Return each text that is really drawn, with its size and its box on the page."""
    found, draw = [], Text.draw

    def note(text, renderer):
        if text.get_visible() and text.get_text().strip():
            box = text.get_window_extent(renderer).padded(-3)
            found.append((text.get_text(), text.get_fontsize(), box))
        draw(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", note)
        figure.set_dpi(300)
        FigureCanvasAgg(figure).draw()
    return found


def assert_legible(figure, monkeypatch):
    texts = drawn_texts(figure, monkeypatch)
    assert min(size for _, size, _ in texts) >= 7
    inside = figure.bbox.fully_contains
    assert [text for text, _, box in texts if not (inside(*box.p0) and inside(*box.p1))] == []
    assert [(a[0], b[0]) for a, b in combinations(texts, 2) if a[2].overlaps(b[2])] == []
    letters = [text[1] for text, _, _ in texts if text.startswith("(") and text[2] == ")"]
    assert sorted(letters) == list("abcdefghijklmnopqrstuvwxyz"[: len(figure.axes) - 1])
