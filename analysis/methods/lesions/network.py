"""A MobileNet that takes the seven maps beside the colours. All use of PyTorch is here."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import timm
import torch
from more_itertools import sliced
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from flimcore import Array
from flimcore.spreading import free_cores

_MAP_SCALE, _MAPS = 0.1, 7
_WARMING = 0.1
_PIXELS_AT_ONCE = 64**3


class Network:
    """It takes patches of colours and maps, of which it reads the first ``channels``.

    Of pretrained ``weights``, the classifier starts anew, and the maps' slices at zero.
    """

    def __init__(self, backbone: str, channels: int, weights: Mapping[str, Array]) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        state = {name: torch.tensor(array) for name, array in weights.items()}
        stem = state["conv_stem.weight"]
        extra = [0, 0, 0, 0, 0, channels - stem.shape[1]]
        state["conv_stem.weight"] = torch.nn.functional.pad(stem, extra)
        if len(state["classifier.bias"]) > 1:
            state |= {n: 0 * state[n][:1] for n in ("classifier.weight", "classifier.bias")}
        with torch.device("meta"):
            module = timm.create_model(backbone.partition(".")[0], num_classes=1, in_chans=channels)
        module.load_state_dict(state, assign=True)
        self.module = module.to(self.device, memory_format=torch.channels_last).eval()
        mean = torch.tensor([*IMAGENET_DEFAULT_MEAN, *[0] * _MAPS][:channels], device=self.device)
        scale = [*(1 / np.array(IMAGENET_DEFAULT_STD)).tolist(), *[_MAP_SCALE] * _MAPS]
        self._scale = torch.tensor(scale[:channels], device=self.device)
        self._shift = -mean * self._scale

    @property
    def weights(self) -> dict[str, Array]:
        """A copy of the weights as they are now."""
        return {n: t.cpu().contiguous().numpy().copy() for n, t in self.module.state_dict().items()}

    def logits(self, patches: Array) -> Array:
        """Return each patch's log odds of showing a lesion."""
        parts = sliced(patches, max(_PIXELS_AT_ONCE // patches.shape[1] ** 2, 1))
        with _threads(free_cores()), torch.inference_mode():
            return torch.cat([self.module(self._input(part)) for part in parts]).cpu().numpy()[:, 0]

    def embeddings(self, patches: Array) -> Array:
        """Return what the classifier sees of each patch."""
        with _threads(free_cores()), torch.inference_mode():
            features = self.module.forward_features(self._input(patches))
            return self.module.forward_head(features, pre_logits=True).cpu().numpy()

    def train(
        self, epochs: Iterable[Iterable[tuple[Array, Array]]], patches: int, rate: float
    ) -> Iterator[None]:
        """Learn from batches of so many ``patches`` in all, and yield after each epoch."""
        optimizer, seen = torch.optim.AdamW(self.module.parameters(), rate, fused=True), 0
        norms = [each for each in self.module.modules() if isinstance(each, torch.nn.BatchNorm2d)]
        for batches in epochs:
            self.module.train()
            # Sums on several threads round otherwise, which training would magnify.
            with _threads(1):
                for batch, labels in batches:
                    seen += len(batch)
                    done = seen / (patches + len(batch))
                    pace = min(done / _WARMING, 1) * math.cos(done * math.pi / 2) ** 2
                    optimizer.param_groups[0]["lr"] = rate * pace
                    # In a short training, the pretrained statistics would not fade in time.
                    for norm in norms:
                        norm.momentum = max(len(batch) / seen, 0.1)
                    outputs = self.module(self._input(batch))[:, 0]
                    targets = torch.from_numpy(labels).to(outputs)
                    loss = torch.nn.functional.binary_cross_entropy_with_logits(outputs, targets)
                    optimizer.zero_grad()
                    torch.autograd.backward(loss)
                    optimizer.step()
            self.module.eval()
            yield

    def _input(self, patches: Array) -> torch.Tensor:
        values = torch.from_numpy(patches).to(self.device)[..., : len(self._scale)]
        return torch.addcmul(self._shift, values, self._scale).permute(0, 3, 1, 2)


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """Hold PyTorch to so many threads."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
