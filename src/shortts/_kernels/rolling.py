"""Differences and rolling extremes, with one series in each lane."""

import numpy as np

from shortts._kernels.simd import LANES64, load, maximum, minimum, scratch, store, where
from shortts._kernels.simd.lanes import SQUARE64, gather, scatter
from shortts._typing import Array

DIFFERENCE, MAXIMUM, MINIMUM = range(3)


def make_plan(n_steps: int) -> Array:
    """For each column, an operation and two operands: steps, or from `n_steps` on, columns."""
    plan: list[tuple[int, int, int]] = []

    def combine(operation: int, operands: range, lag: int) -> range:
        first = n_steps + len(plan)
        plan.extend((operation, *pair) for pair in zip(operands, operands[lag:], strict=False))
        return range(first, n_steps + len(plan))

    changes = combine(DIFFERENCE, range(n_steps), 1)
    combine(DIFFERENCE, changes, 1)
    for operands in (range(n_steps), changes):
        for extreme in (MAXIMUM, MINIMUM):
            combine(extreme, combine(extreme, operands, 1), 2)
    return np.array(plan or [(MAXIMUM, 0, 0)], np.int64)


def transform(values: Array, plan: Array, out: Array) -> None:
    """An extreme is of the observed operands."""
    n_series, n_channels, n_steps = values.shape
    x = scratch((n_steps + len(plan) + LANES64) * LANES64, np.float64)
    for row in range(0, n_series, LANES64):
        for c in range(n_channels):
            gather(values, row, c, SQUARE64, x)
            for j in range(len(plan)):
                a, b = load(x, plan[j, 1] * LANES64), load(x, plan[j, 2] * LANES64)
                extreme = maximum(a, b) if plan[j, 0] == MAXIMUM else minimum(a, b)
                found = b - a if plan[j, 0] == DIFFERENCE else where(b == b, extreme, a)
                store(x, (n_steps + j) * LANES64, found)
            scatter(x[n_steps * LANES64 :], len(plan), SQUARE64, out, row, c * len(plan))
