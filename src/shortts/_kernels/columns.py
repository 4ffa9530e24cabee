"""Scaling a table's columns. The compiler vectorises this loop by itself."""

import numpy as np

from shortts._typing import Array


def standardize(
    table: Array, means: Array, per_scale: Array, limit: float, missing: float, out: Array
) -> None:
    for i in range(len(table)):
        for j in range(table.shape[1]):
            x = (table[i, j] - means[j]) * per_scale[j]
            out[i, j] = missing if np.isnan(x) else min(max(x, -limit), limit)
