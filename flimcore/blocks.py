"""A fitted block of an encoder."""

from dataclasses import dataclass

from flimcore import Array
from flimcore.architecture import BlockShape
from flimcore.normalization import Normalization


@dataclass(frozen=True, eq=False)
class Block:
    """One fitted block, with the ratio that its normalization markers had on its input grid."""

    shape: BlockShape
    normalization: Normalization
    kernels: Array
    is_object: Array
    achieved_ratio: float
