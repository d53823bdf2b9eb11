"""The pages, and which of them a run has. A page is ``show`` in the view of its name."""

from analysis.methods import FLIM, METHODS

PAGES = {
    "overview": "Overview",
    "compare": "Compare",
    "errors": "Errors",
    "pixels": "Pixels",
    "encoder": "Encoder",
    "attention": "Attention",
    "lesions": "Lesions",
    "shapes": "Shapes",
    "scenes": "Scenes",
    "bags": "Bags",
    "cars": "Cars",
    "correlation": "Correlation",
    "figures": "Figures",
    "draw": "Draw",
    "new_study": "New study",
}
# These make things, so a read-only app does not offer them.
WITHOUT_A_RUN = ("draw", "new_study")

_OF_SALIENCY = ("overview", "compare", "errors", "pixels", "correlation")


def pages_of(method: str) -> list[str]:
    """Return the method's own page, among those that it shares with others."""
    has = (*_OF_SALIENCY * bool(METHODS[method].steps), _own(method), "figures", *WITHOUT_A_RUN)
    return [page for page in PAGES if page in has]


def page_for(method: str, asked: str) -> str:
    """Return the page asked for, or the nearest that a run of some method has."""
    nearest = (asked, _own(method) if asked in PAGES else "compare", _own(method))
    return next(page for page in nearest if page in pages_of(method))


def _own(method: str) -> str:
    return "encoder" if method == FLIM else method
