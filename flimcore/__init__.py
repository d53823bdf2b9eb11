"""The FLIM core: markers, normalization, kernels, encoder, decoders and boxes.

Arrays go in and arrays come out; nothing here reads a file. Throughout flimboard,

- an image, or a layer's features, is a float32 array of shape ``(height, width, channels)``;
- a box is ``(x0, y0, x1, y1)`` in image pixels, half-open;
- a class map is an int8 array of `BACKGROUND`, `OBJECT` and `UNKNOWN`;
- a ratio is the number of object pixels for each background pixel;
- randomness comes from a generator or seed that is passed in.
"""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]

BACKGROUND = 0
OBJECT = 1
UNKNOWN = -1
