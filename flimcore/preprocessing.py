"""From stored pixel values to the image that an encoder sees."""

from dataclasses import dataclass
from functools import reduce
from typing import Literal

import cv2
import numpy as np

from flimcore import Array
from flimcore.otsu import otsu_threshold

type Intensity = Literal["range", "tissue-median", "centred"]

TISSUE_MEDIAN = 0.4
# What has under this share of an image's bright values is its dark surround.
SURROUND = 0.25
_MEDIAN_OF = 20_000

# The extent of the sRGB gamut along L*, a* and b*, and the map that takes it to [0, 1].
_LAB_LOW = np.array([0.0, -86.183, -107.857])
_LAB_SPAN = np.array([100.0, 98.234, 94.478]) - _LAB_LOW
_LAB_TO_UNIT = np.column_stack([np.diag(1 / _LAB_SPAN), -_LAB_LOW / _LAB_SPAN])


@dataclass(frozen=True)
class Preprocessing:
    """One rule for all images of a data set.

    ``ranges`` maps a storage type, such as ``"uint16"``, to the values that become 0 and 1.
    ``channels`` lists which of the ``stored_channels`` to keep. A grey file has its one channel
    repeated.
    """

    ranges: dict[str, tuple[float, float]]
    channels: tuple[int, ...]
    lab: bool = False
    intensity: Intensity = "range"
    stored_channels: int = 3
    # What the rule was made from, to know a later image that is stored otherwise.
    dimmest_peak: float = 0
    some_grey: bool = True

    def scale(self, pixels: Array) -> Array:
        """Return the chosen channels at about [0, 1], before any change of colour space."""
        low, high = self.ranges[pixels.dtype.name]
        whole = pixels.shape[2] > max(self.channels)
        channels = self.channels if whole else (0,) * len(self.channels)
        if channels != tuple(range(pixels.shape[2])):
            pixels = pixels[..., list(channels)]
        image = pixels.astype(np.float32, order="C")
        image -= low
        image /= high - low
        return scale_to_tissue_median(image) if self.intensity == "tissue-median" else image

    def picture(self, pixels: Array) -> Array:
        """Return the chosen channels as 8-bit RGB, to be looked at. Other than three are grey."""
        scaled = self.scale(pixels)
        shown = scaled if scaled.shape[2] == 3 else scaled.mean(axis=2, keepdims=True).repeat(3, 2)
        return np.rint(np.clip(shown, 0, 1) * 255).astype(np.uint8)

    def __call__(self, pixels: Array) -> Array:
        """Return the encoder's input for the pixels of a file."""
        image = self.scale(pixels)
        converted = rgb_to_lab(image) if self.lab else image
        if self.intensity == "centred":
            converted -= _median_of_the_scene(converted, image)
        return converted


def rgb_to_lab(image: Array) -> Array:
    """Convert sRGB in [0, 1] to CIELAB, scaled so that the gamut spans [0, 1] on each axis."""
    return cv2.transform(cv2.cvtColor(image, cv2.COLOR_RGB2Lab), _LAB_TO_UNIT)


def brightness_of(image: Array) -> Array:
    """Return the mean of the channels. NumPy's is ten times slower over so short an axis."""
    return reduce(np.add, image.transpose(2, 0, 1)) / np.float32(image.shape[2])


def scale_to_tissue_median(image: Array) -> Array:
    """Scale each channel to a median of `TISSUE_MEDIAN` over the image's Otsu foreground."""
    brightness = brightness_of(image)
    tissue = brightness > otsu_threshold(brightness)
    if not tissue.any():
        return image
    medians = np.median(image[tissue], axis=0)
    return image * (TISSUE_MEDIAN / np.where(medians > 0, medians, np.float32(TISSUE_MEDIAN)))


def _median_of_the_scene(values: Array, image: Array) -> Array:
    """Return each channel's median, over an even sample of all but the image's dark surround."""
    step = max(round(np.sqrt(image.shape[0] * image.shape[1] / _MEDIAN_OF)), 1)
    brightness = brightness_of(image[::step, ::step])
    bright = np.quantile(brightness, 0.9)
    return np.median(values[::step, ::step][brightness >= min(SURROUND * bright, bright)], axis=0)
