"""The marker bot's second step: disks swept into scribbles until a ratio is reached."""

from collections.abc import Sequence

import numpy as np

from flimcore import BACKGROUND, OBJECT, Array
from flimcore.disks import Disks, disk_offsets
from flimcore.markers import Markers, achieved_ratio

_FREE, _WALL = -1, -2
_DIRECTIONS = np.arange(8) * np.pi / 4


def grow_scribbles(
    disks: Sequence[Disks], classes: Sequence[Array], ratio: float, rng: np.random.Generator
) -> list[Markers]:
    """Grow the oversampled class of each image until all markers together have ``ratio``.

    Every image's share grows by the same factor. A scribble stays inside its class and off
    the other markers, so a small object can run out of room and leave the ratio short.
    At 1:1 the scribbles are the disks.
    """
    markers = [each.markers for each in disks]
    start = achieved_ratio(markers)
    if ratio == 1 or not 0 < start < float("inf"):
        return markers
    label, factor = (OBJECT, ratio / start) if ratio > 1 else (BACKGROUND, start / ratio)
    return [
        _grow(each, class_map, label, factor, rng)
        for each, class_map in zip(disks, classes, strict=True)
    ]


def _grow(
    disks: Disks, classes: Array, label: int, factor: float, rng: np.random.Generator
) -> Markers:
    canvas = _Canvas(disks, classes == label, rng)
    growing = np.flatnonzero(disks.is_object == (label == OBJECT)).tolist()
    missing = round((factor - 1) * len(growing) * len(canvas.brush))
    # What a hemmed-in marker cannot draw passes to those that still have room.
    while missing > 0 and growing:
        turn, growing = growing, []
        for place, marker in enumerate(turn):
            share = -(-missing // (len(turn) - place))
            drawn = canvas.scribble(marker, share)
            missing -= drawn
            if drawn >= share:
                growing.append(marker)
    return canvas.markers()


class _Canvas:
    """Which marker owns each pixel, inside a wall as thick as the brush.

    Positions are indices into the flattened canvas.
    """

    def __init__(self, disks: Disks, room: Array, rng: np.random.Generator) -> None:
        self.disks, self.rng = disks, rng
        self.margin = disks.radius + 1
        owners = np.where(room, _FREE, _WALL).astype(np.int32)
        markers = disks.markers
        owners[markers.rows, markers.columns] = markers.ids
        owners = np.pad(owners, self.margin, constant_values=_WALL)
        self.width = owners.shape[1]
        self.owners = owners.ravel()
        self.brush = disk_offsets(disks.radius) @ (self.width, 1)
        self.steps = np.arange(1, max(owners.shape))
        self.centres = (disks.centres + self.margin) @ (self.width, 1)

    def scribble(self, marker: int, share: int) -> int:
        """Draw about ``share`` pixels, half on each side of the disk; return how many."""
        angle = self.rng.uniform(0, 2 * np.pi)
        drawn = self._sweep(marker, angle, share // 2)
        return drawn + self._sweep(marker, angle + np.pi, share - drawn)

    def markers(self) -> Markers:
        """Return all that is drawn."""
        positions = np.flatnonzero(self.owners >= 0)
        rows, columns = np.divmod(positions, self.width)
        ids = self.owners[positions].astype(np.intp)
        is_object = self.disks.is_object[ids]
        return Markers(rows - self.margin, columns - self.margin, ids, is_object, np.ones(len(ids)))

    def _sweep(self, marker: int, angle: float, goal: int) -> int:
        """Go straight, turn when blocked, and back up to the last turn at a dead end."""
        turns = [int(self.centres[marker])]
        drawn = 0
        while turns and drawn < goal:
            for direction in angle + np.append(0, self.rng.permutation(_DIRECTIONS[1:])):
                end, gained = self._stroke(marker, turns[-1], direction, goal - drawn)
                if gained:
                    turns.append(end)
                    drawn += gained
                    break
            else:
                turns.pop()
            angle = self.rng.uniform(0, 2 * np.pi)
        return drawn

    def _stroke(self, marker: int, start: int, angle: float, goal: int) -> tuple[int, int]:
        """Sweep the brush in a line; return where it stopped and how many pixels were new."""
        direction = np.array([np.sin(angle), np.cos(angle)])
        direction /= np.abs(direction).max()
        path = start + np.rint(np.outer(self.steps, direction)).astype(np.intp) @ (self.width, 1)
        # The centre alone meets the wall before the path can leave the canvas.
        path = path[: self._open_steps(self.owners.take(path, mode="clip")[:, None], marker)]
        stamps = path[:, None] + self.brush
        stamps = stamps[: self._open_steps(self.owners[stamps], marker)].ravel()
        free = np.flatnonzero(self.owners[stamps] == _FREE)
        if not free.size:
            return start, 0
        fresh, first = np.unique(stamps[free], return_index=True)
        step_of = free[first] // len(self.brush)
        last = np.sort(step_of)[min(goal, len(fresh)) - 1]
        fresh = fresh[step_of <= last]
        self.owners[fresh] = marker
        return int(path[last]), len(fresh)

    @staticmethod
    def _open_steps(owners: Array, marker: int) -> int:
        """Count the leading rows of ``owners`` that touch no wall and no other marker."""
        blocked = ((owners != _FREE) & (owners != marker)).any(axis=1)
        return int(np.argmax(np.append(blocked, True)))
