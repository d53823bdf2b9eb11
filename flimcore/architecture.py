"""The sizes of a FLIM encoder."""

from dataclasses import dataclass
from typing import Literal

type Padding = Literal["zero", "edge"]

MOST_LAYERS = 12
_MOST = {
    "shrink": 64,
    "channels": 1024,
    "kernel_size": 31,
    "dilation": 64,
    "kernels_per_marker": 1024,
    "kernels_per_image": 10**9,
    "pool_size": 31,
    "pool_stride": 16,
}


@dataclass(frozen=True)
class BlockShape:
    """The sizes of one block: convolution, ReLU and pooling.

    ``channels`` is an upper bound: markers with few distinct patches give fewer kernels.
    ``padding`` extends the *normalized* input, so zero stands for the markers' mean.
    ``shrink`` first averages the input over squares of that side.
    """

    channels: int = 32
    kernel_size: int = 3
    dilation: int = 1
    kernels_per_marker: int = 5
    kernels_per_image: int = 100_000
    padding: Padding = "zero"
    pooling: Literal["max", "average"] = "max"
    pool_size: int = 3
    pool_stride: int = 2
    shrink: int = 1

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int) and not 1 <= value <= (most := _MOST[name]):
                raise ValueError(f"{name} must be from 1 to {most:,}, not {value}")
        if self.kernel_size % 2 == 0:
            raise ValueError(f"kernel_size must be odd, not {self.kernel_size}")

    @property
    def reach(self) -> int:
        """How many cells the kernel extends on each side of its centre."""
        return self.dilation * (self.kernel_size // 2)


DEFAULT_ARCHITECTURE = (BlockShape(),) * 3
# A first layer at full size for sharp borders, then ever coarser ones for context.
DETECTOR_ARCHITECTURE = (
    BlockShape(channels=16, pool_size=1, pool_stride=1),
    *(BlockShape(pooling="average"),) * 3,
)
