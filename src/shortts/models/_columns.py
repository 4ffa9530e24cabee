"""Standardising the columns of a table a block at a time, so that no scaled copy exists."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shortts import _dispatch
from shortts._kernels import columns as kernels
from shortts._typing import Array

# The values in a block that is only passed over, and in one that feeds a matrix product.
CACHED_BLOCK, LARGE_BLOCK = 2**16, 2**21


def spans(n_items: int, item_size: int, block_size: int) -> Iterator[slice]:
    """Slices over items of `item_size` values, that hold about `block_size` values each."""
    step = max(1, block_size // item_size)
    return (slice(start, start + step) for start in range(0, n_items, step))


class ColumnScale(NamedTuple):
    """The mean and deviation of each column's observed values. A constant column has scale 1."""

    mean: Array
    scale: Array

    @classmethod
    def of(cls, X: Array) -> "ColumnScale":
        low, high = np.fmin.reduce(X).astype(np.float64), np.fmax.reduce(X).astype(np.float64)
        if np.isinf(low).any() or np.isinf(high).any():
            raise infinity_error(X)
        # Measured in ranges from the minimum, no offset cancels and no scale overflows.
        low, unit = np.where(np.isnan(low), 0, low), np.where(high - low > 1e-300, high - low, 1)
        count, total, squares = sums = np.zeros((3, X.shape[1]))
        for rows in spans(len(X), X.shape[1], LARGE_BLOCK):
            _dispatch.call(kernels.accumulate, X[rows], low, 1 / unit, out=sums)
        shift = total / count.clip(1)
        deviation = unit * np.sqrt((squares / count.clip(1) - shift**2).clip(0))
        return cls(low + unit * shift, np.where(deviation > 0, deviation, 1))

    def apply(self, X: Array, columns: slice = slice(None), *, missing: float = 0.0) -> Array:
        """Some columns of X, standardised in float64. A missing value becomes `missing`."""
        block = X[:, columns]
        out = np.empty(block.shape)
        mean, per_scale = self.mean[columns], 1 / self.scale[columns]
        _dispatch.call(kernels.standardize, block, mean, per_scale, missing, out=out)
        return out


def infinity_error(X: Array) -> ValueError:
    row, column = np.argwhere(np.isinf(X))[0]
    return ValueError(
        f"X contains infinity, in row {row} and column {column}. Replace it with a number, or with "
        "NaN to mark it missing."
    )
