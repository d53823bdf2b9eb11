"""The pages, and which of them a run has. A page is ``show`` in the view of its name."""

from analysis.methods import FLIM

PAGES = {
    "overview": "Overview",
    "compare": "Compare",
    "errors": "Errors",
    "pixels": "Pixels",
    "encoder": "Encoder",
    "attention": "Attention",
    "correlation": "Correlation",
    "figures": "Figures",
    "draw": "Draw",
    "new_study": "New study",
}
# These make things, so a read-only app does not offer them.
WITHOUT_A_RUN = ("draw", "new_study")

_OWN_PAGE = {FLIM: "encoder", "attention": "attention"}


def pages_of(method: str) -> list[str]:
    """Return the pages that all methods share, and the method's own."""
    return [page for page in PAGES if page == _OWN_PAGE[method] or page not in _OWN_PAGE.values()]


def page_for(method: str, asked: str) -> str:
    """Return the page asked for, or the nearest that a run of some method has."""
    if asked in pages_of(method):
        return asked
    return _OWN_PAGE[method] if asked in PAGES else "compare"
