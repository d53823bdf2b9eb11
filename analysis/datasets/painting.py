"""Painting the images of the synthetic samples."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from flimcore import Array


@dataclass(frozen=True)
class Scene:
    """A square image in [0, 1] that is being painted, with its mask."""

    image: Array
    mask: Array
    rng: Generator

    def texture(self, grain: float) -> Array:
        """Return smooth noise of unit deviation, with features about ``grain`` pixels wide."""
        return _noise(self.rng, len(self.mask), grain)

    def ellipse(self, centre: Array, axes: tuple[float, float], angle: float) -> Array:
        """Return each pixel's distance from a centre, in units where the ellipse is at 1."""
        along, across = self.axes(centre, angle)
        return np.hypot(along / axes[0], across / axes[1])

    def axes(self, centre: Array, angle: float) -> tuple[Array, Array]:
        """Return each pixel's coordinates along and across a direction."""
        side = np.arange(len(self.mask), dtype=np.float32)
        x, y = side - float(centre[0]), side[:, None] - float(centre[1])
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        return x * cos + y * sin, y * cos - x * sin

    def paint(self, where: Array, colour: object, *, opacity: float = 1, blur: float = 0.8) -> None:
        """Blend a colour, or an image, into a region with a soft edge."""
        alpha = opacity * cv2.GaussianBlur(where.astype(np.float32), (0, 0), blur)[..., None]
        self.image[:] += alpha * (np.asarray(colour, np.float32) - self.image)


def _noise(rng: Generator, side: int, grain: float) -> Array:
    cells = int(side / grain) + 2
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def blank(rng: Generator, side: int, colour: tuple[float, ...]) -> Scene:
    """Return a scene of about one colour."""
    image = np.full((side, side, len(colour)), colour, np.float32) * rng.uniform(0.9, 1.1)
    return Scene(image, np.zeros((side, side), bool), rng)


def eggs(rng: Generator) -> Scene:
    """Amber eggs on a slide, among debris and brown clumps of a like size and colour."""
    scene = blank(rng, 400, (0.66, 0.69, 0.82))
    scene.image[:] += 0.03 * scene.texture(5)[..., None]
    for colour, grain, level in (((0.5, 0.46, 0.47), 22, 0.3), ((0.42, 0.33, 0.25), 14, 1.0)):
        debris = scene.texture(grain) + 0.6 * scene.texture(6) + 0.5 * scene.texture(110) > level
        scene.paint(debris, colour, opacity=0.7, blur=1.5)
    scene.paint(scene.texture(9) > 2.1, (0.16, 0.13, 0.16), opacity=0.85, blur=1.2)
    for _ in range(rng.integers(1, 4)):
        outline = scene.ellipse(rng.uniform(20, 380, 2), (38, 24), rng.uniform(0, np.pi))
        clump = outline * rng.uniform(0.9, 2) + 0.22 * scene.texture(20) < 1
        scene.paint(clump, rng.normal((0.4, 0.27, 0.13), 0.03), opacity=0.85, blur=3)
    for _ in range(rng.choice([1, 1, 1, 2])):
        size = rng.uniform(0.85, 1.15)
        egg = scene.ellipse(rng.uniform(60, 340, 2), (48 * size, 23 * size), rng.uniform(0, np.pi))
        if not (scene.mask & (egg < 1.3)).any():
            yolk = rng.normal((0.6, 0.42, 0.13), 0.035) * (1 + 0.1 * scene.texture(4)[..., None])
            scene.paint(egg < 1, yolk * 0.7, opacity=0.9)
            scene.paint(egg < 0.9, yolk, opacity=rng.uniform(0.7, 0.95))
            scene.mask[egg < 1] = True
    return scene


def ships(rng: Generator) -> Scene:
    """Ships seen from above, with wakes, whitecaps and islets that are as bright."""
    scene = blank(rng, 400, (0.1, rng.uniform(0.24, 0.36), rng.uniform(0.36, 0.46)))
    scene.image[:] += (0.02 * scene.texture(4) + 0.02 * scene.texture(70))[..., None]
    scene.paint(scene.texture(4) + 0.5 * scene.texture(60) > 2.7, (0.8, 0.86, 0.9), opacity=0.6)
    if rng.random() < 0.4:
        islet = scene.ellipse(rng.uniform(0, 400, 2), (34, 26), 0) + 0.25 * scene.texture(18)
        scene.paint(islet < 1, (0.6, 0.57, 0.44), blur=2)
        scene.paint(islet < 0.7, (0.24, 0.36, 0.2), blur=2)
    for _ in range(rng.integers(1, 4)):
        half = rng.uniform(38, 62)
        along, across = scene.axes(rng.uniform(65, 335, 2), rng.uniform(0, 2 * np.pi))
        along, across = along / half, np.abs(across) / half
        if (scene.mask & (np.abs(along) < 2.2) & (across < 0.5)).any():
            continue
        hull = (along > -1) & (across < 0.24 * np.sqrt(np.clip(2 * (1 - along), 0, 1)))
        wake = (along < -1) & (across < 0.12 * -along) & (scene.texture(4) > -along - 2)
        scene.paint(wake, (0.78, 0.85, 0.88), opacity=0.5, blur=1.5)
        decks = np.array([(0.62, 0.27, 0.2), (0.6, 0.6, 0.6), (0.75, 0.68, 0.55)])
        scene.paint(hull, rng.choice(decks))
        cargo = (np.abs(along - 0.05) < 0.5) & (across < 0.16) & (np.sin(along * 26) > -0.4)
        scene.paint(cargo, rng.uniform(0.3, 0.8, 3), opacity=0.8)
        scene.paint((np.abs(along + 0.74) < 0.12) & (across < 0.19), (0.93, 0.93, 0.9))
        scene.mask[hull] = True
    return scene


def brain(rng: Generator) -> Scene:
    """FLAIR-like slices with a bright scalp and small bright spots; one in eight has no tumour."""
    scene = blank(rng, 256, (0.0,))
    centre, tilt, size = rng.normal(128, 6, 2), rng.normal(np.pi / 2, 0.15), rng.uniform(0.8, 1.05)
    head = scene.ellipse(centre, (110 * size, 88 * size), tilt)
    scene.paint(head < 1, rng.uniform(0.4, 0.6))
    scene.paint(head < 0.95, 0.06)
    scene.paint(head < 0.9, (0.38 + 0.03 * scene.texture(14))[..., None])
    scene.paint((np.abs(scene.texture(18)) < 0.16) & (head > 0.55) & (head < 0.9), 0.15, blur=1)
    for side in (-1, 1):
        ventricle = scene.ellipse(centre + np.array([11 * side, 0]), (26, 6), tilt + 0.2 * side)
        scene.paint(ventricle < 1.4, 0.52, blur=1.5)
        scene.paint(ventricle < 1, 0.08)
    scene.paint((scene.texture(7) > 2.5) & (head < 0.8), 0.66, blur=1)
    if rng.random() > 1 / 8:
        radius = rng.uniform(17, 32)
        outline = scene.ellipse(centre + rng.uniform(-42, 42, 2) * size, (radius, radius * 0.8), 0)
        outline += 0.13 * scene.texture(18)
        scene.mask[(outline < 1) & (head < 0.88)] = True
        scene.paint(
            scene.mask, (rng.uniform(0.6, 0.8) + 0.04 * scene.texture(8))[..., None], blur=2
        )
        scene.paint(scene.mask & (outline < rng.uniform(0, 0.45)), 0.3, blur=2)
    scene.image[:] *= rng.uniform(0.85, 1.15)
    return scene


def triangles(rng: Generator) -> Scene:
    """A red warning triangle by a road, among shrubs, posts, and things that are as colourful."""
    scene = blank(rng, 480, (0.55, 0.7, 0.86))
    along, across = scene.axes(np.array([240, rng.uniform(110, 220)]), rng.normal(0, 0.06))
    land, shade = across + 12 * scene.texture(60) > 0, 1 + 0.16 * scene.texture(5)[..., None]
    scene.paint(land, rng.normal((0.33, 0.42, 0.22), 0.04) * shade)
    scene.paint(np.abs(along - rng.normal(0, 60)) < 0.7 * across, 0.42 * shade**0.3)
    scene.paint((scene.texture(40) + 0.5 * scene.texture(8) > 1.1) & (across > -70), 0.16 * shade)
    for _ in range(rng.integers(6, 12)):
        x, y = scene.axes(rng.uniform(20, 460, 2), rng.normal(0, 0.1))
        wide, tall = rng.uniform(3, 26), rng.uniform(10, 40)
        thing = np.hypot(x, y) < wide if rng.random() < 0.4 else (abs(x) < wide) & (abs(y) < tall)
        scene.paint(thing, rng.uniform(0.05, 0.95, 3))
    centre, size, tilt = rng.uniform(60, 420, 2), rng.uniform(15, 26), rng.normal(np.pi / 2, 0.15)
    sides = np.max([scene.axes(centre, tilt + n * 2 * np.pi / 3)[0] for n in range(3)], axis=0)
    scene.mask[sides < size] = True
    scene.paint(scene.mask & (sides > 0.5 * size), rng.normal((0.8, 0.16, 0.12), 0.05))
    return scene


def capsule(rng: Generator) -> Scene:
    """Folds of mucosa with a dark lumen and bile, in a round field; half have red lesions."""
    scene = blank(rng, 224, tuple(rng.normal((0.7, 0.46, 0.32), 0.035)))
    scene.image[:] *= (1 + 0.12 * scene.texture(45) + 0.03 * scene.texture(4))[..., None]
    scene.paint(np.abs(scene.texture(70)) < 0.07, (0.4, 0.2, 0.14), opacity=0.7, blur=2)
    scene.paint(scene.texture(50) > 1.3, (0.55, 0.45, 0.14), opacity=0.6, blur=4)
    lumen = scene.ellipse(rng.uniform(40, 184, 2), (30, 20), rng.uniform(0, np.pi))
    scene.paint(lumen < 1, (0.16, 0.07, 0.05), blur=7)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        size = rng.uniform(10, 26)
        spot = scene.ellipse(rng.uniform(55, 169, 2), (size, 0.7 * size), rng.uniform(0, np.pi))
        scene.mask[spot := spot + 0.15 * scene.texture(10) < 1] = True
        scene.paint(
            spot, rng.normal((0.6, 0.14, 0.12), 0.04), opacity=rng.uniform(0.5, 0.9), blur=2
        )
    scene.paint(scene.ellipse(np.full(2, 111.5), (114, 114), 0) > 1, 0)
    return scene


LANDSCAPES = ("field", "lake", "mountain", "waterfall")


def landscape(rng: Generator, kind: str) -> Scene:
    """One of the `LANDSCAPES`. All have sky, clouds, rock and shrubs, so colours alone mislead."""
    scene = blank(rng, 128, tuple(rng.normal((0.42, 0.6, 0.85), 0.04)))
    along, down = scene.axes(rng.uniform((35, 45), (93, 75)), rng.normal(0, 0.08))
    shade, rough = 1 + 0.14 * scene.texture(4)[..., None], 4 * scene.texture(12)
    rock, green = (rng.normal(c, 0.04) * shade for c in ((0.32, 0.28, 0.26), (0.3, 0.5, 0.18)))
    scene.paint(scene.texture(30) > rng.uniform(0.6, 2), 0.92, opacity=0.8, blur=3)
    scene.paint(down + 2 * rough > (-45 if kind == "waterfall" else -8), rock)
    if kind == "mountain":
        peak = down + rough + 38 > 0.8 * abs(along)
        scene.paint(peak, rock)
        scene.paint(peak & (down + 2 * rough < -2), 0.93 * shade**0.3)
    elif kind == "waterfall":
        scene.paint((abs(along + rough / 2) < rng.uniform(5, 10)) & (down > -45), 0.88 * shade**0.5)
    else:
        scene.paint(
            down > 0, green if kind == "field" else rng.normal((0.2, 0.38, 0.55), 0.04) * shade
        )
    scene.paint((scene.texture(26) > rng.uniform(0.2, 1.5)) & (down > 15), 0.8 * green)
    return scene


def digit(rng: Generator, value: int) -> Array:
    """Return a printed digit, bent, slanted and thickened at random, as 28×28 bytes."""
    side = 112
    page = cv2.putText(
        np.zeros((160, 160), np.uint8), str(value), (40, 120), cv2.FONT_HERSHEY_SIMPLEX, 3.4, 255, 1
    )
    left, top, width, height = cv2.boundingRect(page)
    grid = np.indices((side, side), np.float32)[::-1] - side / 2
    warp = np.eye(2) * height / 76 + rng.normal(0, [[0.1, 0.2], [0.06, 0.04]])
    x, y = (np.tensordot(warp, grid, 1) + [2.5 * _noise(rng, side, 35) for _ in "xy"]).astype("f")
    bent = cv2.remap(page, x + left + width / 2, y + top + height / 2, cv2.INTER_LINEAR)
    thick = cv2.dilate(
        bent, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, [int(rng.integers(3, 8))] * 2)
    )
    return cv2.resize(thick, (28, 28), interpolation=cv2.INTER_AREA)
