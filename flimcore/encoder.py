"""The FLIM encoder: blocks fitted one after another from markers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np

from flimcore import Array
from flimcore.architecture import DEFAULT_ARCHITECTURE, BlockShape
from flimcore.blocks import Block
from flimcore.decoders import DECODERS, FITTED
from flimcore.kernels import fit_kernels
from flimcore.layers import Grid, Layer, Saliency, as_layers
from flimcore.lazy import Lazy
from flimcore.markers import Markers, achieved_ratio, weight_to_ratio
from flimcore.normalization import NORMALIZATIONS
from flimcore.spreading import spread

# A convolution's output takes 256 MB at this size. Larger images are encoded in smaller tiles.
_VALUES_AT_ONCE = 64_000_000


@dataclass(frozen=True, eq=False)
class Encoder:
    """A fitted FLIM encoder. With its decoders, it is a `SaliencyMethod`."""

    blocks: tuple[Block, ...]

    @cached_property
    def grids(self) -> list[Grid]:
        """The grid of each layer."""
        grids = [Grid()]
        for block in self.blocks:
            shape = block.shape
            grids.append(grids[-1].shrunk(shape.shrink).pooled(shape.pool_size, shape.pool_stride))
        return grids[1:]

    @cached_property
    def fields(self) -> list[int]:
        """The side, in pixels, of the square that one cell of each layer depends on."""
        fields = [1]
        for block, grid in zip(self.blocks, [Grid(), *self.grids], strict=False):
            growth = block.shape.shrink * (2 * block.shape.reach + block.shape.pool_size) - 1
            fields.append(fields[-1] + grid.stride * growth)
        return fields[1:]

    @cached_property
    def _runner(self) -> Callable[[Array], list[Array]]:
        # ONNX takes most of a second to import, which stored features should not wait for.
        from flimcore.runner import BlockRunner

        return BlockRunner(self.blocks)

    def encode(self, image: Array) -> list[Layer]:
        """Return every block's output, named by its number from 1."""
        return as_layers(self._in_tiles(image, self._runner, self.grids), self.geometry())

    def saliency(
        self, image: Array, decoder: str = "adaptive", off: Sequence[int] = ()
    ) -> Saliency:
        """Return what `decode` finds in all of an image's layers.

        The fitted decoder looks only around each cell, so a large image's layers are never whole.
        """
        readout, run = self.blocks[-1].readout, self._runner
        if decoder != FITTED or readout is None:
            return self.decode(self.encode(image), decoder, off)

        def probability(tile: Array) -> list[Array]:
            layers = as_layers(run(tile), self.geometry())
            return [self.decode(layers, decoder, off).values[..., None]]

        (values,) = self._in_tiles(image, probability, self.grids[:1])
        weights = readout.without(off).weights[-len(self.blocks[-1].kernels) :]
        return Saliency(values[..., 0], self.grids[0], weights, is_probability=True)

    def _in_tiles(
        self, image: Array, work: Callable[[Array], list[Array]], grids: Sequence[Grid]
    ) -> list[Array]:
        """Return an image's maps on some grids, made in tiles with the margin that cells see."""
        height, width, _ = image.shape
        step, widest = self.grids[-1].stride, max(len(block.kernels) for block in self.blocks)
        if height * width * widest <= _VALUES_AT_ONCE:
            return work(image)
        margin = (math.ceil((self.fields[-1] // 2 + 1) / step) + 1) * step
        side = max(math.isqrt(_VALUES_AT_ONCE // widest) // 2 // step * step, 4 * margin)
        outputs = [
            np.empty((sample.shape[2], *grid.shape_for(image.shape)), np.float32).transpose(1, 2, 0)
            for sample, grid in zip(work(image[:step, :step]), grids, strict=True)
        ]

        def fill(corner: tuple[int, int]) -> None:
            around = [slice(max(start - margin, 0), start + side + margin) for start in corner]
            for output, part, grid in zip(outputs, work(image[*around]), grids, strict=True):
                cells, (top, left) = side // grid.stride, np.floor_divide(corner, grid.stride)
                down, along = np.minimum(corner, margin) // grid.stride
                output[top:, left:][:cells, :cells] = part[down:, along:][:cells, :cells]

        spread(fill, product(range(0, height, side), range(0, width, side)))
        return outputs

    def geometry(self, shape: tuple[int, ...] = ()) -> list[tuple[Grid, int]]:
        """Return each layer's grid and field, which are the same for an image of any shape."""
        return list(zip(self.grids, self.fields, strict=True))

    def decode(
        self, layers: Sequence[Layer], decoder: str = "adaptive", off: Sequence[int] = ()
    ) -> Saliency:
        """Return what a decoder finds in the first few layers, but for the channels ``off``."""
        return DECODERS[decoder](layers, self.blocks[len(layers) - 1], off)


def fit_encoder(
    images: Sequence[Array],
    kernel_markers: Sequence[Markers],
    normalization_markers: Sequence[Markers] | None = None,
    *,
    architecture: Sequence[BlockShape] = DEFAULT_ARCHITECTURE,
    normalization: str = "markers",
    epsilon: float = 0.01,
    ratio: float | None = None,
    seed: int = 0,
    on_layer: Callable[[Sequence[Layer]], object] | None = None,
) -> Encoder:
    """Fit an encoder to images and their markers (João et al., VISAPP 2024).

    Giving ``normalization_markers`` *detaches* the normalization from the kernels' markers.
    ``ratio`` reweights the normalization markers at every layer to have exactly that ratio.
    ``epsilon`` is added to each channel's standard deviation. ``on_layer`` is shown each layer
    of the images as it is made, which saves encoding them again.

    If the images are `Lazy`, so are their layers: that takes longer, and the memory of one image.
    """
    rng, sizes = np.random.default_rng(seed), [image.shape for image in images]
    blocks: list[Block] = []
    grid = Grid()

    def each(make: Callable[[Array], Array], sources: Sequence[Array]) -> Sequence[Array]:
        return Lazy(make, sources) if isinstance(sources, Lazy) else spread(make, sources)

    def on_grid(markers: Sequence[Markers]) -> list[Markers]:
        return [m.on_grid(grid, grid.shape_for(s)) for m, s in zip(markers, sizes, strict=True)]

    for number, shape in enumerate(architecture, 1):
        inputs, grid = each(partial(shrink, side=shape.shrink), images), grid.shrunk(shape.shrink)
        for_kernels = on_grid(kernel_markers)
        for_statistics = on_grid(normalization_markers) if normalization_markers else for_kernels
        if ratio is not None:
            for_statistics = weight_to_ratio(for_statistics, ratio)
        statistics = NORMALIZATIONS[normalization](inputs, for_statistics, epsilon)
        kernels, is_object = fit_kernels(inputs, for_kernels, statistics, shape, rng)
        blocks.append(Block(shape, statistics, kernels, is_object, achieved_ratio(for_statistics)))
        grid = grid.pooled(shape.pool_size, shape.pool_stride)
        if on_layer or number < len(architecture):
            images = each(partial(_features, Encoder((blocks[-1],))), images)
        if on_layer:
            on_layer(Lazy(partial(Layer, str(number), grid=grid), images))
    return Encoder(tuple(blocks))


def _features(encoder: Encoder, image: Array) -> Array:
    return encoder.encode(image)[-1].features


def shrink(image: Array, side: int) -> Array:
    """Return the means over the squares that tile an image, the last of which may be cut off."""
    for axis in (0, 1) if side > 1 else ():
        starts = np.arange(0, image.shape[axis], side)
        counts = np.diff(starts, append=image.shape[axis]).astype(np.float32)
        image = np.add.reduceat(image, starts, axis) / np.expand_dims(counts, (1 - axis, 2))
    return image
