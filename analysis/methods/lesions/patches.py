"""Training patches: where they lie, and how they are varied."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from more_itertools import chunked, sliced
from numpy.random import Generator

from analysis.methods.lesions.frames import Lesson, in_view
from analysis.methods.lesions.maps import Palette
from analysis.methods.lesions.windows import SIZES, cut
from flimcore import Array

BATCH = 64

_TRIES = 4
# Boxes seldom cover all of a lesion, so frames with one give so many times fewer negatives.
_RARER = 6
# So many patches share one change of their frame's colours, and so many such groups are shuffled.
_GROUP, _GROUPS = 16, 64


@dataclass(frozen=True, eq=False)
class Patches:
    """Each patch's frame among the ``lessons``, its square, and whether it is on a lesion."""

    lessons: Sequence[Lesson]
    frames: Array
    squares: Array
    labels: Array

    @classmethod
    def draw(cls, lessons: Sequence[Lesson], field: Array, total: int, rng: Generator) -> Patches:
        """Draw one positive to two negatives. A negative touches no lesion's box."""
        found = []
        for label, wanted in ((True, total // 3), (False, total - total // 3)):
            givers = sum(bool(len(each.boxes)) == label for each in lessons)
            tries = _TRIES * math.ceil(wanted / max(givers, 1))
            options = [_squares(each, field, label, tries, rng) for each in lessons]
            # Frames take turns, so that each gives its share of the patches, if it can.
            turns = np.concatenate([np.arange(len(own)) + rng.random() for own in options])
            frames = np.arange(len(lessons)).repeat(list(map(len, options)))
            turns *= np.array([_RARER if len(each.boxes) else 1 for each in lessons])[frames]
            taken = turns.argsort()[:wanted]
            found.append((frames[taken], np.vstack(options)[taken], np.full(len(taken), label)))
        return cls(lessons, *(np.concatenate(parts) for parts in zip(*found, strict=True)))

    def plain(self, palette: Palette, side: int) -> Iterator[tuple[Array, Array]]:
        """Yield each frame's patches as they are, with their numbers."""
        for frame in np.unique(self.frames):
            rows = np.flatnonzero(self.frames == frame)
            yield rows, cut(palette.stack(self.lessons[frame].picture), self.squares[rows], side)

    def batches(
        self, rows: Array, palette: Palette, side: int, rng: Generator
    ) -> Iterator[tuple[Array, Array]]:
        """Yield some patches, augmented and shuffled, with their labels."""
        by_frame = (
            rng.permutation(rows[self.frames[rows] == n]) for n in np.unique(self.frames[rows])
        )
        groups = [group for own in by_frame for group in sliced(own, _GROUP)]
        for numbers in chunked(rng.permutation(len(groups)), _GROUPS):
            some = [groups[number] for number in numbers]
            patches = np.concatenate([self._varied(group, palette, side, rng) for group in some])
            labels = self.labels[np.concatenate(some)]
            for batch in np.array_split(rng.permutation(len(labels)), max(len(labels) // BATCH, 1)):
                # Batch normalization needs two patches.
                if len(batch) > 1:
                    yield patches[batch], labels[batch]

    def _varied(self, rows: Array, palette: Palette, side: int, rng: Generator) -> Array:
        picture = self.lessons[self.frames[rows[0]]].picture
        picture = cv2.copyTo(picture, in_view(palette.field, picture.shape).view(np.uint8))
        stack = palette.stack(recoloured(picture, rng))
        return cut(stack, self.squares[rows], side, (_warp(rng) for _ in rows))


def _squares(lesson: Lesson, field: Array, on_lesion: bool, count: int, rng: Generator) -> Array:
    """Return random squares that have a lesion near their centre, or none at all."""
    view = in_view(field, lesson.lesion.shape)
    if not len(places := np.argwhere(view & lesson.lesion if on_lesion else view)):
        return np.empty((0, 3))
    sides = min(view.shape) * rng.choice(SIZES, (count, 1))
    centres = rng.choice(places, count)[:, ::-1] + 0.5 + sides * rng.uniform(-0.2, 0.2, (count, 2))
    centres = centres.clip(sides / 2, view.shape[::-1] - sides / 2)
    low, high = (centres - sides / 2)[:, None], (centres + sides / 2)[:, None]
    touches = ((low < lesson.boxes[:, 2:]) & (high > lesson.boxes[:, :2])).all(axis=2).any(axis=1)
    return np.hstack([centres, sides])[touches == on_lesion]


def recoloured(picture: Array, rng: Generator) -> Array:
    """Shift a frame's hue, saturation, exposure and principal colours; blur it; add noise."""
    hsv: Array = cv2.cvtColor(picture / np.float32(255), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + rng.normal(0, 2.5)) % 360
    hsv[..., 1] = np.minimum(hsv[..., 1] * rng.uniform(0.85, 1.15), 1)
    hsv[..., 2] *= 2 ** rng.uniform(-0.6, 0.4)
    colours = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
    spreads, axes = np.linalg.eigh(np.cov(colours[::8, ::8].reshape(-1, 3).T, bias=True))
    shift = axes @ (np.sqrt(spreads.clip(0)) * rng.normal(0, 0.15, 3))
    colours = cv2.GaussianBlur(colours, (0, 0), rng.uniform(0.2, 1)) + shift.astype(np.float32)
    colours += (rng.random(colours.shape, np.float32) - 0.5) * rng.uniform(0, 0.04)
    return np.rint(255 * colours.clip(0, 1)).astype(np.uint8)


def _warp(rng: Generator) -> Array:
    """Return a random turn, flip, skew and perspective."""
    angle, flip = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1])
    turn = [[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]]
    skew, along, down = rng.uniform(-0.12, 0.12, 3)
    return np.array(turn) @ [[flip, skew, 0], [0, 1, 0], [along, down, 1]]
