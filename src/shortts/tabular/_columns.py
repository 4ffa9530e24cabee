"""Standardising the columns of a table a block at a time, so that no scaled copy exists."""

from typing import NamedTuple

import numpy as np

from shortts._kernels import columns as kernels
from shortts._runtime import dispatch
from shortts._runtime.batches import Table, fold_rows, spans
from shortts._typing import Array


class ColumnScale(NamedTuple):
    """A centre and a scale for each column, and a limit on the standardised values."""

    mean: Array
    scale: Array
    limit: float = np.inf

    @classmethod
    def of(cls, table: Table) -> "ColumnScale":
        """The mean and deviation of the observed values. A constant column has scale 1."""
        mean, deviation = column_moments(table)
        return cls(mean, np.where(deviation > 0, deviation, 1))

    def apply(self, X: Array, columns: slice = slice(None), *, missing: float = 0.0) -> Array:
        """Some columns of X, standardised in float64. A missing value becomes `missing`."""
        block = X[:, columns]
        out = np.empty(block.shape)
        inputs = (block, self.mean[columns], 1 / self.scale[columns], float(self.limit), missing)
        dispatch.call(kernels.standardize, *inputs, out=out)
        return out


def column_moments(table: Table) -> tuple[Array, Array]:
    """Each column's mean and deviation. The deviation is 0 where it is mere rounding."""
    if isinstance(table, np.ndarray):
        _, mean, deviation = _moments(table)
    else:
        _, mean, deviation = fold_rows(table, _add_moments, _merge_moments)
    return mean, np.where(deviation > 2e-15 * np.abs(mean), deviation, 0)


def outlier_limit(width: int) -> float:
    """The deviations at which to trim a linear model's input.

    Among a few raw columns it may follow a trend far. Among many derived ones, some are always
    wild: unbounded, or constant in training but for rounding.
    """
    return 50.0 if width <= 100 else 4.0


def _moments(X: Array) -> Array:
    """The count, mean and deviation of each column."""
    low, high = np.fmin.reduce(X).astype(np.float64), np.fmax.reduce(X).astype(np.float64)
    if np.isinf(low).any() or np.isinf(high).any():
        refuse_infinity(X)
    # Measured in ranges from the minimum, no offset cancels and no scale overflows.
    low, unit = np.where(np.isnan(low), 0, low), np.where(high - low > 1e-300, high - low, 1)
    count, total, squares = sums = np.zeros((3, X.shape[1]))
    for rows in spans(len(X), X.shape[1]):
        dispatch.call(kernels.accumulate, X[rows], low, 1 / unit, out=sums)
    shift = total / count.clip(1)
    variance = (squares / count.clip(1) - shift**2).clip(0)
    return np.array([count, low + unit * shift, unit * np.sqrt(variance)])


def _add_moments(moments: Array | None, block: Array) -> Array:
    return _moments(block) if moments is None else _merge_moments(moments, _moments(block))


def _merge_moments(first: Array, second: Array) -> Array:
    count, gap = first[0] + second[0], second[1] - first[1]
    share = second[0] / count.clip(1)
    within = np.hypot(first[2] * np.sqrt(1 - share), second[2] * np.sqrt(share))
    between = gap * np.sqrt(share * (1 - share))
    return np.array([count, first[1] + share * gap, np.hypot(within, between)])


def refuse_infinity(X: Array) -> None:
    for rows in spans(len(X), X.shape[1]):
        if (infinite := np.isinf(X[rows])).any():
            row, column = np.argwhere(infinite)[0]
            raise ValueError(
                f"X contains infinity, in row {rows.start + row} and column {column}. Replace it "
                "with a number, or with NaN to mark it missing."
            )
