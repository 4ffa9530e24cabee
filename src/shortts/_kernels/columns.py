"""Scaling a table's columns. The compiler vectorises this loop by itself."""

from shortts._typing import Array


def standardize(
    table: Array,
    means: Array,
    per_scale: Array,
    reach: Array,
    limit: float,
    missing: float,
    out: Array,
) -> None:
    for i in range(len(table)):
        for j in range(table.shape[1]):
            x = table[i, j] - means[j]
            out[i, j] = min(max(x * per_scale[j], -limit), limit) if abs(x) <= reach[j] else missing
