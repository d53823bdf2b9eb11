"""Small data sets and a way to call the commands."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

AWKWARD = "=é_1 50% a&b #2 $x$ {ñ}~^ <b>|αễя"
QUICK = {"ratios": ["5:1", "1:1"], "layers": 2}


def blob_image(seed, shape=(64, 80), *, empty=False):
    """Return a noisy RGB image with one red rectangle, its mask, and its box."""
    rng = np.random.default_rng(seed)
    image = cv2.GaussianBlur(rng.uniform(40, 160, (*shape, 3)), (0, 0), 1.5)
    mask = np.zeros(shape, np.uint8)
    x0, y0 = int(rng.integers(2, shape[1] - 32)), int(rng.integers(2, shape[0] - 28))
    box = (x0, y0, x0 + 30, y0 + 26)
    if not empty:
        mask[y0 : box[3], x0 : box[2]] = 255
        image[mask > 0] += (90, -40, -40)
    return image.astype(np.uint8), mask, None if empty else box


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = pixels[..., ::-1] if pixels.ndim == 3 and pixels.shape[2] == 3 else pixels
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1].tobytes())


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


def blob_set(root, count=8, image="images/{}.png", mask="masks/{}.png", order=None):
    for number in order or range(count):
        pixels, truth, _ = blob_image(number)
        save(root / image.format(number), pixels)
        save(root / mask.format(number), truth)
    return root


def voc(boxes, size=(64, 80)):
    objects = "".join(
        f"<object><name>x</name><bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin>"
        f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
        for x0, y0, x1, y1 in boxes
    )
    sides = f"<size><width>{size[1]}</width><height>{size[0]}</height></size>"
    return f"<annotation>{sides}{objects}</annotation>"


def command(*arguments, **options):
    program = Path(sys.executable).with_name("flimboard")
    return subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
