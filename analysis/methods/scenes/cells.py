"""An image as 8×8 cells of a FLIM layer, whose encoder is fitted with no labels."""

from collections.abc import Sequence

import cv2
import numpy as np

from analysis.methods.scenes.hypotheses import SIDE
from flimcore import Array
from flimcore.architecture import BlockShape
from flimcore.encoder import Encoder, fit_encoder
from flimcore.markers import Markers
from flimcore.preprocessing import rgb_to_lab

FITTED_ON = 30

_SIZE, _MARKED = 128, 300
_ARCHITECTURE = (
    BlockShape(kernels_per_marker=16),
    BlockShape(kernels_per_marker=16, pooling="average"),
)


def square(picture: Array) -> Array:
    """Return an 8-bit picture at the one size at which scenes are kept and looked at."""
    return cv2.resize(picture, (_SIZE, _SIZE), interpolation=cv2.INTER_AREA)


def fit_cells(pictures: Sequence[Array], seed: int) -> Encoder:
    """Fit an encoder to `square` pictures. Each has one marker, of pixels drawn at random."""
    rng, ones = np.random.default_rng(seed), np.ones(_MARKED, int)
    markers = [
        Markers(
            *np.divmod(rng.choice(_SIZE**2, _MARKED, False), _SIZE), 0 * ones, ones > 0, 1.0 * ones
        )
        for _ in pictures
    ]
    return fit_encoder(list(map(_input, pictures)), markers, architecture=_ARCHITECTURE, seed=seed)


def cells_of(encoder: Encoder, picture: Array) -> Array:
    """Return the last layer of a `square` picture, averaged around each of the 8×8 cells."""
    features = np.ascontiguousarray(encoder.encode(_input(picture))[-1].features)
    cells = cv2.resize(features, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.sqrt(np.atleast_3d(cv2.GaussianBlur(cells, (0, 0), 1)))


def _input(picture: Array) -> Array:
    """Return CIELAB and the lightness's fine detail, without which kernels see little texture."""
    lab = rgb_to_lab(picture / np.float32(255))
    return np.dstack([lab, lab[..., 0] - cv2.GaussianBlur(lab[..., 0], (0, 0), 2)])
