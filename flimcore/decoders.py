"""Decoders: from the layers of an image to one saliency map."""

from collections.abc import Callable, Sequence

import numpy as np

from flimcore import Array, weighing
from flimcore.blocks import Block
from flimcore.layers import Layer, Saliency

# From the layers so far, the block behind the last, and which channels are switched off.
type Decoder = Callable[[Sequence[Layer], Block, Sequence[int]], Saliency]

FITTED = "fitted"


def layers_read(decoder: str) -> slice:
    """Return which layers a decoder reads. Their channels are numbered in one row."""
    return slice(0 if decoder == FITTED else -1, None)


def _summing(rule: Callable[[Array, Array], Array]) -> Decoder:
    """Return the decoder ReLU(Σ weight × channel) of the last layer, under a rule for the weights.

    Images differ in how many channels they add up. Dividing that out leaves the boxes as they
    are, and makes their confidences comparable between images.
    """

    def decoder(layers: Sequence[Layer], block: Block, off: Sequence[int]) -> Saliency:
        on = np.setdiff1d(np.arange(len(block.kernels)), off) if off else slice(None)
        features = layers[-1].features[..., on]
        weights, overall = rule(features, block.is_object[on]), np.zeros(len(block.kernels))
        if weights.ndim == 1:
            overall[on] = weights
            total = layers[-1].summed(overall / (weights[weights > 0].sum() or 1))
        else:
            overall[on] = weights.mean(axis=(0, 1))
            total = np.einsum("yxc,yxc->yx", features, weights) / max((overall > 0).sum(), 1)
        return Saliency(np.maximum(total, 0, dtype=np.float32), layers[-1].grid, overall)

    return decoder


def _fitted(layers: Sequence[Layer], block: Block, off: Sequence[int]) -> Saliency:
    if block.readout is None:
        raise ValueError("the fitted decoder needs an encoder with readouts: see fit_readouts")
    return block.readout.without(off)(layers)


DECODERS: dict[str, Decoder] = {
    "adaptive": _summing(weighing.adaptive_signs),
    "tri-state": _summing(weighing.tri_state_signs),
    "label": _summing(weighing.label_weights),
    "label-tri-state": _summing(weighing.label_tri_state_signs),
    "attention": _summing(weighing.attention_signs),
    "mean": _summing(weighing.mean_weights),
    "probability": _summing(weighing.probability_weights),
    FITTED: _fitted,
}
