"""Templates that are written by hand: patches, how they may move, and rules on their colours."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analysis.datasets.text import read_text
from analysis.errors import InputError
from analysis.methods.scenes.hypotheses import SIDE, Matches
from flimcore import Array

WRITTEN = Path(__file__).with_name("written")
MOST_PLACEMENTS, MOST_LINES = 20_000, 200

# Each is of a patch's mean red, green and blue.
QUANTITIES: dict[str, Callable[[Array], Array]] = {
    "red": lambda colours: colours[..., 0],
    "green": lambda colours: colours[..., 1],
    "blue": lambda colours: colours[..., 2],
    "brightness": lambda colours: colours.mean(axis=-1),
    "saturation": lambda colours: np.ptp(colours, axis=-1),
}

_NAME, _NUMBER, _CELLS = r"[^\W\d]\w*", r"\d{0,3}\.?\d{1,9}", r"(\d{1,3}) (\d{1,3})"
_PATCH = re.compile(rf"patch ({_NAME}) at {_CELLS} size {_CELLS}")
_MOVE = re.compile(rf"move ((?:{_NAME} )+)by {_CELLS}")
_SIDE = rf"(?:({_NAME})\.(\w+)(?: ?([+-]) ?({_NUMBER}))?|({_NUMBER}))"
_RULE = re.compile(rf"{_SIDE} ?([<>]) ?{_SIDE}")
_FORMS = "patch sky at 0 0 size 4 2; move sky by 2 1; or sky.blue > sky.red + 0.1"
_VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Rule:
    """It holds by the ``offset`` plus its terms, each a sign, a patch's number and a quantity."""

    terms: tuple[tuple[int, int, str], ...]
    offset: float


@dataclass(frozen=True, eq=False)
class Template:
    """``placements`` holds the patches' boxes, as ``(placements, patches, 4)``."""

    placements: Array
    rules: tuple[Rule, ...]

    def match(self, images: Array) -> Matches:
        """Score reduced images by the smallest margin of their best placement."""
        parts = math.ceil(len(images) * len(self.placements) / _VALUES_AT_ONCE)
        margins = map(self._margins, np.array_split(images, parts))
        scores, best = zip(*((m.max(axis=1), m.argmax(axis=1)) for m in margins), strict=True)
        return Matches(np.concatenate(scores), self.placements[np.concatenate(best)])

    def _margins(self, images: Array) -> Array:
        means = [
            sliding_window_view(images, (y1 - y0, x1 - x0), (1, 2)).mean(axis=(4, 5))
            for x0, y0, x1, y1 in self.placements[0]
        ]
        least = np.full((len(images), len(self.placements)), np.inf, np.float32)
        for rule in self.rules:
            terms = (
                sign * QUANTITIES[quantity](means[patch])[:, *self.placements[:, patch, 1::-1].T]
                for sign, patch, quantity in rule.terms
            )
            least = np.minimum(least, sum(terms, np.float32(rule.offset)))
        return least


def template_files(path: Path) -> list[Path]:
    """Return a template's file, or the text files of a folder."""
    if not path.is_dir():
        return [path]
    if not (files := sorted(path.glob("[!.]*.[tT][xX][tT]"))):
        raise InputError(f"{path} has no template. Write one in a file such as sunset.txt.")
    return files


def read_template(path: Path) -> Template:
    """Read a template's file. `docs/scenes.md` gives the format."""
    draft = _Draft()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            draft.add(" ".join(line.partition("#")[0].casefold().split()))
        except ValueError as problem:
            raise InputError(f"{path}, line {number}: {problem}.") from None
    if not draft.rules:
        raise InputError(f"{path} has no rule. Lines read: {_FORMS}.")
    return Template(draft.placements(), tuple(draft.rules))


class _Draft:
    """The lines so far. A bad one raises a `ValueError` that says why."""

    def __init__(self) -> None:
        self.patches: dict[str, tuple[int, int, int, int]] = {}
        self.moves: list[tuple[list[int], list[tuple[int, ...]]]] = []
        self.rules: list[Rule] = []

    def add(self, line: str) -> None:
        if found := _PATCH.fullmatch(line):
            self._add_patch(found[1], *map(int, found.groups()[1:]))
        elif found := _MOVE.fullmatch(line):
            steps = (range(-n, n + 1) for n in np.minimum([int(found[2]), int(found[3])], SIDE - 1))
            self.moves.append((list(map(self._patch, found[1].split())), list(product(*steps))))
            if math.prod(len(steps) for _, steps in self.moves) > MOST_PLACEMENTS:
                raise ValueError(f"the moves give over {MOST_PLACEMENTS:,} placements; allow fewer")
        elif found := _RULE.fullmatch(line):
            sign = 1 if found[6] == ">" else -1
            left, right = (
                self._side(sign, *found.groups()[:5]),
                self._side(-sign, *found.groups()[6:]),
            )
            self.rules.append(Rule(left.terms + right.terms, left.offset + right.offset))
        elif line:
            raise ValueError(f"{line[:60]!r} is no patch, move or rule. Lines read: {_FORMS}")
        if len(self.patches) + len(self.moves) + len(self.rules) > MOST_LINES:
            raise ValueError(f"a template has up to {MOST_LINES} patches, moves and rules")

    def placements(self) -> Array:
        """Return the boxes under each choice of moves that leaves all inside the image."""
        boxes = np.array([list(self.patches.values())], int).reshape(1, -1, 4)
        for patches, steps in self.moves:
            shifts = np.zeros((len(steps), *boxes.shape[1:]), int)
            shifts[:, patches] = np.tile(steps, 2)[:, None]
            boxes = (boxes[:, None] + shifts).reshape(-1, *boxes.shape[1:])
        return boxes[((boxes >= 0) & (boxes <= SIDE)).all(axis=(1, 2))]

    def _add_patch(self, name: str, x: int, y: int, width: int, height: int) -> None:
        if name in self.patches:
            raise ValueError(f"there is a patch {name!r} already")
        if not (x < x + width <= SIDE and y < y + height <= SIDE):
            raise ValueError(f"{name!r} must have an area within the {SIDE}×{SIDE} cells, from 0 0")
        self.patches[name] = (x, y, x + width, y + height)

    def _patch(self, name: str) -> int:
        if name not in self.patches:
            raise ValueError(f"{name!r} is no patch; name it on a line above")
        return list(self.patches).index(name)

    def _side(self, sign: int, *groups: str) -> Rule:
        patch, quantity, plus, added, number = groups
        if number and float(number) > 1:
            raise ValueError(f"colours run from 0 to 1, so {number} is out of reach")
        if number:
            return Rule((), sign * float(number))
        if quantity not in QUANTITIES:
            raise ValueError(f"{quantity!r} is no quantity; choose among {', '.join(QUANTITIES)}")
        offset = sign * float(plus + added) if added else 0
        return Rule(((sign, self._patch(patch), quantity),), offset)
