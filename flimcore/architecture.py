"""The sizes of a FLIM encoder."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Padding: TypeAlias = Literal["zero", "edge"]


@dataclass(frozen=True)
class BlockShape:
    """The sizes of one block: convolution, ReLU and pooling.

    ``channels`` is an upper bound: markers with few distinct patches give fewer kernels.
    ``padding`` extends the *normalized* input, so zero stands for the markers' mean.
    """

    channels: int = 32
    kernel_size: int = 3
    dilation: int = 1
    kernels_per_marker: int = 5
    padding: Padding = "zero"
    pooling: Literal["max", "average"] = "max"
    pool_size: int = 3
    pool_stride: int = 2

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int) and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}")
        if self.kernel_size % 2 == 0:
            raise ValueError(f"kernel_size must be odd, not {self.kernel_size}")

    @property
    def reach(self) -> int:
        """How many cells the kernel extends on each side of its centre."""
        return self.dilation * (self.kernel_size // 2)


DEFAULT_ARCHITECTURE = (BlockShape(),) * 3
