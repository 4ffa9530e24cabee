"""Moments and scaling of a table's columns. The compiler vectorises these loops by itself."""

import numpy as np

from shortts._typing import Array


def accumulate(table: Array, origins: Array, per_unit: Array, sums: Array) -> None:
    """Add the count, sum and squares of each column's observed (x - origin) / unit to `sums`."""
    for i in range(len(table)):
        for j in range(table.shape[1]):
            observed = not np.isnan(table[i, j])
            x = (table[i, j] - origins[j]) * per_unit[j] if observed else 0.0
            sums[0, j] += observed
            sums[1, j] += x
            sums[2, j] += x * x


def standardize(
    table: Array, means: Array, per_scale: Array, limit: float, missing: float, out: Array
) -> None:
    for i in range(len(table)):
        for j in range(table.shape[1]):
            x = (table[i, j] - means[j]) * per_scale[j]
            out[i, j] = missing if np.isnan(x) else min(max(x, -limit), limit)
