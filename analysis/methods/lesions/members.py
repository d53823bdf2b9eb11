"""One fold's model, as a member of an ensemble, and the pretrained weights that it starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save
from scipy.special import logit

from analysis.errors import InputError
from analysis.methods.lesions.frames import in_view
from analysis.methods.lesions.maps import MODERATE_COLOUR, Palette
from analysis.methods.lesions.settings import LesionSettings
from analysis.methods.lesions.windows import cut
from flimcore import Array

if TYPE_CHECKING:
    from analysis.methods.lesions.network import Network

# The logit of a window whose centre is outside the field.
UNSEEN = -20

_WEIGHTS = "model.safetensors"
# With no network, a window is the mean of a map at so many points across.
_POINTS = 16


def require_networks() -> None:
    """Say how to install PyTorch and timm, if they are missing."""
    if not all(map(find_spec, ("torch", "timm"))):
        raise InputError(
            "The lesion networks need PyTorch and timm. In flimboard's folder, run: pip install "
            "'.[lesions]'. The seven maps work without them: add --detectors colour-map."
        )


def network_of(backbone: str, channels: int, weights: Mapping[str, Array]) -> Network:
    """Return a network. PyTorch takes seconds to import, so that waits until now."""
    require_networks()
    from analysis.methods.lesions.network import Network

    return Network(backbone, channels, weights)


def pretrained_file(settings: LesionSettings) -> Path:
    """Return the backbone's weights: the user's, if they fit it, or else the model hub's."""
    require_networks()
    if settings.weights:
        path = settings.weights / _WEIGHTS if settings.weights.is_dir() else settings.weights
        try:
            network_of(settings.backbone, 3, load(path.read_bytes()))
        except SafetensorError, KeyError, RuntimeError:
            raise InputError(
                f"{path} does not hold timm's {settings.backbone} as safetensors."
            ) from None
        return path
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(f"timm/{settings.backbone}", _WEIGHTS))
    except OSError:
        raise InputError(
            f"The model hub did not give timm/{settings.backbone}. Fetch its {_WEIGHTS} "
            "elsewhere, and give that file's folder as --weights."
        ) from None


@dataclass(frozen=True, eq=False)
class Member:
    """A palette, and the ``weights`` of a network. With none, a window scores its mean of map 4."""

    palette: Palette
    weights: Mapping[str, Array]
    backbone: str
    side: int

    @cached_property
    def network(self) -> Network:
        """The network."""
        return network_of(self.backbone, self.weights["conv_stem.weight"].shape[1], self.weights)

    def logits(self, stack: Array, squares: Array) -> Array:
        """Return the log odds of a lesion in some squares of what the palette made of a frame."""
        x, y = squares[:, :2].T.astype(int)
        seen, logits = in_view(self.palette.field, stack.shape)[y, x], np.full(len(x), UNSEEN, "f")
        if self.weights and seen.any():
            logits[seen] = self.network.logits(cut(stack, squares[seen], self.side))
        elif seen.any():
            likeness = self.embeddings(stack, squares[seen])[:, MODERATE_COLOUR]
            logits[seen] = logit(likeness.clip(1e-4, 1 - 1e-4))
        return logits

    def embeddings(self, stack: Array, squares: Array) -> Array:
        """Return what the network makes of some squares, or with none, their maps' means."""
        if self.weights:
            return self.network.embeddings(cut(stack, squares, self.side))
        return np.einsum("nhwc->nc", cut(stack, squares, _POINTS))[:, 3:] / _POINTS**2

    def to_bytes(self, **more: Array) -> bytes:
        """Return the member as safetensors, with ``more`` arrays beside it."""
        arrays = {f"palette/{name}": array for name, array in vars(self.palette).items()}
        return save(arrays | {f"network/{n}": array for n, array in self.weights.items()} | more)

    @classmethod
    def of(cls, arrays: Mapping[str, Array], backbone: str, side: int) -> Member:
        """Return the member among the arrays of a file."""
        palette = Palette(*(arrays[f"palette/{field.name}"] for field in fields(Palette)))
        named = (name.partition("/") for name in arrays)
        weights = {own: arrays[f"network/{own}"] for group, _, own in named if group == "network"}
        return cls(palette, weights, backbone, side)
