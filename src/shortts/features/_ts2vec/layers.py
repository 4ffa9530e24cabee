"""The shape of TS2Vec's encoder, and its first weights.

All weights lie in one float32 vector. A layer's part is an (n_in, n_out) matrix for each tap, from
the earliest step to the latest, and then n_out biases. The layers are the input map, two
convolutions for each block, and the last block's skip.
"""

from typing import NamedTuple

import numpy as np

from shortts._runtime.memory import allocate
from shortts._typing import Array


class Layer(NamedTuple):
    """One row of the table of layers."""

    start: int
    n_taps: int
    n_in: int
    n_out: int
    dilation: int  # 0 where the layer is no convolution.

    @property
    def size(self) -> int:
        return (self.n_taps * self.n_in + 1) * self.n_out


def plan_layers(n_channels: int, n_hidden: int, n_out: int, depth: int, n_steps: int) -> Array:
    """The table of layers. Side taps exist only where series of `n_steps` can train them."""
    shapes = [(n_channels, n_hidden, 0)]
    for block in range(depth + 1):
        width = n_hidden if block < depth else n_out
        shapes += [(n_hidden, width, 2**block), (width, width, 2**block)]
    shapes.append((n_hidden, n_out, 0))
    layers, start = [], 0
    for n_in, width, dilation in shapes:
        layers.append(Layer(start, 3 if 0 < dilation < n_steps else 1, n_in, width, dilation))
        start += layers[-1].size
    return np.array(layers, np.int64)


def rows_of(layers: Array) -> list[Layer]:
    return [Layer(*row) for row in layers.tolist()]


def draw_weights(rng: np.random.Generator, layers: Array) -> Array:
    """Uniform within one over the root of a layer's inputs, counting taps that were left out."""
    rows = rows_of(layers)
    weights = allocate(
        (rows[-1].start + rows[-1].size,),
        np.float32,
        what="The weights of TS2Vec",
        remedy="Lower n_features or n_hidden.",
    )
    for layer in rows:
        bound = (layer.n_in * (3 if layer.dilation else 1)) ** -0.5
        weights[layer.start : layer.start + layer.size] = rng.uniform(-bound, bound, layer.size)
    return weights
