"""Moments and scaling of square roots. The compiler vectorises these loops by itself."""

import numpy as np

from shortts._typing import Array


def accumulate(counts: Array, origins: Array, sums: Array) -> None:
    """Add each column's roots less its origin, their squares, and its zeros to the three sums."""
    for i in range(len(counts)):
        for j in range(counts.shape[1]):
            root = np.sqrt(counts[i, j]) if counts[i, j] > 0 else 0.0
            sums[0, j] += root - origins[j]
            sums[1, j] += (root - origins[j]) ** 2
            sums[2, j] += root == 0


def scale(counts: Array, means: Array, per_scale: Array, out: Array) -> None:
    for i in range(len(counts)):
        for j in range(counts.shape[1]):
            scaled = (np.sqrt(abs(counts[i, j])) - means[j]) * per_scale[j]
            out[i, j] = scaled if counts[i, j] > 0 else 0
