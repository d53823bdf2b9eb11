"""Small 8-bit RGB pictures of boxes, markers, selections, activations and kernels."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from analysis import palette
from flimcore import Array
from flimcore.markers import Markers


def levels(values: Array, top: float = 0) -> Array:
    """Stretch non-negative values over uint8, from 0 to ``top`` or else their largest."""
    return np.rint(values * (255 / (max(top, values.max()) or 1))).astype(np.uint8)


def heat(values: Array, top: float = 0) -> Array:
    """Colour a non-negative 2-D map with viridis, over its `levels`."""
    return cv2.applyColorMap(levels(values, top), cv2.COLORMAP_VIRIDIS)[..., ::-1]


def shrunk(picture: Array, side: int) -> Array:
    """Return a picture no longer than ``side``."""
    scale = min(side / max(picture.shape[:2]), 1)
    size = [max(round(length * scale), 1) for length in picture.shape[1::-1]]
    return cv2.resize(np.ascontiguousarray(picture), size, interpolation=cv2.INTER_AREA)


def crop(picture: Array, centre: Array, width: float, side: int) -> Array:
    """Return the square of ``width`` pixels around an ``(x, y)``, drawn ``side`` pixels wide."""
    step = width / side
    corner = centre - width / 2 + step / 2 - 0.5
    sampling = cv2.INTER_NEAREST if step < 0.25 else cv2.INTER_LINEAR
    return cv2.warpAffine(
        picture,
        np.column_stack([step * np.eye(2), corner]),
        (side, side),
        flags=sampling | cv2.WARP_INVERSE_MAP,
        borderValue=(40, 40, 40),
    )


def box_in_context(
    picture: Array, box: Sequence[float], colour: str, truth: Iterable[Array], side: int = 200
) -> Array:
    """Return a box with its surroundings, outlined in a colour, and true boxes in white."""
    low, high = np.reshape(box, (2, 2))
    centre = (low + high) / 2
    width = min(max(1.8 * (high - low).max(), 48), 1.04 * max(picture.shape[:2]))
    tile = crop(picture, centre, width, side)
    outlines = [*((true, "#ffffff", 2) for true in truth), (np.array(box), colour, 3)]
    for outline, shade, thickness in outlines:
        corners = np.rint((outline.reshape(2, 2) - centre) * side / width + side / 2).astype(int)
        cv2.rectangle(tile, corners[0].tolist(), corners[1].tolist(), palette.rgb(shade), thickness)
    return tile


def with_boxes(picture: Array, boxes: Array, colour: str = palette.OUTCOME_COLOURS["hit"]) -> Array:
    """Outline boxes on a picture."""
    painted, thickness = picture.copy(), max(round(max(picture.shape) / 250), 1)
    for x0, y0, x1, y1 in boxes.astype(int).tolist():
        cv2.rectangle(painted, (x0, y0), (x1 - 1, y1 - 1), palette.rgb(colour), thickness)
    return painted


def with_points(picture: Array, points: Array) -> Array:
    """Mark some ``x, y`` on a picture."""
    painted, size = picture.copy(), max(round(max(picture.shape) / 150), 1)
    for point in points.astype(int).tolist():
        for colour, thickness in (("#141414", 2 * size), (palette.CONTOUR_COLOURS[3], size)):
            cv2.drawMarker(
                painted, point, palette.rgb(colour), cv2.MARKER_CROSS, 8 * size, thickness
            )
    return painted


def with_fixations(
    picture: Array, path: Array, found: bool, radius: float, truth: Array, side: int = 480
) -> Array:
    """Draw true boxes, and numbered fixations of which the last is a hit if it has ``found``."""
    scale = side / max(picture.shape[:2])
    size = [max(round(length * scale), 1) for length in picture.shape[1::-1]]
    painted = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    for x0, y0, x1, y1 in np.rint(truth * scale).astype(int).tolist():
        cv2.rectangle(painted, (x0, y0), (x1, y1), (255, 255, 255), 2)
    points = np.rint(path * scale).astype(np.int32)
    hit, false = (palette.rgb(palette.OUTCOME_COLOURS[kind]) for kind in ("hit", "false alarm"))
    cv2.polylines(painted, [points], False, false, 2, cv2.LINE_AA)
    for number, (x, y) in enumerate(points.tolist(), 1):
        colour = hit if found and number == len(points) else false
        cv2.circle(painted, (x, y), round(radius * scale), colour, 3, cv2.LINE_AA)
        cv2.circle(painted, (x, y), 13, colour, -1, cv2.LINE_AA)
        cv2.putText(
            painted, str(number), (x - 6, y + 7), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 2
        )
    return painted


def png_bytes(picture: Array) -> bytes:
    """Return an 8-bit grey, RGB or RGBA picture as a PNG file."""
    planes = np.atleast_3d(picture)
    return cv2.imencode(
        ".png", planes[..., {1: [0], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[planes.shape[2]]]
    )[1].tobytes()


def jpeg_bytes(picture: Array) -> bytes:
    """Return an 8-bit RGB picture as a JPEG file."""
    return cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def picture_in(file: bytes) -> Array:
    """Return the picture of a file that `png_bytes` or `jpeg_bytes` gave."""
    return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB))


def lit(picture: Array, mask: Array) -> Array:
    """Darken all of a picture but a mask."""
    return np.where(mask[..., None], picture, picture // 4)


def with_markers(picture: Array, disks: Markers, scribbles: Markers) -> Array:
    """Paint scribbles rimmed in black, and disks in white: object red, background blue."""
    colours = np.array([palette.rgb(palette.BACKGROUND_COLOUR), palette.rgb(palette.OBJECT_COLOUR)])
    painted = picture.copy()
    cells = (scribbles.rows, scribbles.columns)
    painted[_widened(scribbles, picture.shape, 2)] = 25
    painted[cells] = 0.2 * picture[cells] + 0.8 * colours[scribbles.is_object.astype(int)]
    painted[_widened(disks, picture.shape, 1)] = 255
    painted[disks.rows, disks.columns] = colours[disks.is_object.astype(int)]
    return painted


def _widened(markers: Markers, shape: tuple[int, ...], by: int) -> Array:
    marked = np.zeros(shape[:2], np.uint8)
    marked[markers.rows, markers.columns] = 1
    return cv2.dilate(marked, np.ones((3, 3), np.uint8), iterations=by) > 0


def kernel_picture(kernel: Array) -> Array:
    """Lay a kernel's channels out as tiles: orange for positive weights, purple for negative."""
    size, _, channels = kernel.shape
    columns = channels if channels <= 4 else int(np.ceil(np.sqrt(3 * channels)))
    rows = -(-channels // columns)
    tiles = np.full((rows * columns, size + 1, size + 1), np.nan)
    tiles[:channels, :size, :size] = kernel.transpose(2, 0, 1) / (np.abs(kernel).max() or 1)
    sheet = tiles.reshape(rows, columns, size + 1, size + 1).transpose(0, 2, 1, 3)
    sheet = sheet.reshape(rows * (size + 1), -1)[:-1, :-1]
    stops = np.array([palette.rgb(colour) for colour in palette.DIVERGING])
    shades = np.dstack([np.interp(sheet, [-1, 0, 1], channel) for channel in stops.T])
    return np.nan_to_num(shades, nan=128).astype(np.uint8)
