"""Scaling square roots. The compiler vectorises this loop by itself."""

import numpy as np

from shortts._typing import Array


def scale(counts: Array, means: Array, per_scale: Array, out: Array) -> None:
    for i in range(len(counts)):
        for j in range(counts.shape[1]):
            scaled = (np.sqrt(abs(counts[i, j])) - means[j]) * per_scale[j]
            out[i, j] = scaled if counts[i, j] > 0 else 0
