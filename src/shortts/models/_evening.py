"""Evening out a table's columns for the trees and kernels, whatever their units and outliers."""

import numpy as np

from shortts._typing import Array
from shortts.models._columns import ColumnScale
from shortts.models._problem import State

# A table this narrow is mostly raw steps, whose differences no tree or kernel finds by itself.
_MAX_WIDTH_FOR_DIFFERENCES = 100
_ROWS_FOR_QUANTILES = 256


def _robust_scale(sample: Array) -> Array:
    """Each column's median, and half its deviation unless outliers have blown that up."""
    ordered = np.sort(sample[:_ROWS_FOR_QUANTILES].T, axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    ranks = np.outer(last, [0.1, 0.5, 0.9]).round().astype(np.int64)
    low, median, high = np.take_along_axis(ordered, ranks, axis=1).astype(np.float64).T
    mean, deviation, _ = ColumnScale.of(sample)
    scale = np.where(high - low > 1e-300, np.minimum(deviation, high - low), deviation)
    return np.array([np.where(np.isnan(median), mean, median), scale / 2])


def _standardize(block: Array, scale: Array) -> Array:
    return ColumnScale(scale[0], scale[1], limit=1e15).apply(block, missing=np.nan)


def fit(sample: Array) -> State:
    state = {"columns": _robust_scale(sample)}
    if 1 < sample.shape[1] <= _MAX_WIDTH_FOR_DIFFERENCES:
        # Neighbours may differ in unit, so they are standardised before they are compared.
        differences = _robust_scale(np.diff(_standardize(sample, state["columns"])))
        differences[1] = differences[1].clip(1e-3)  # Two equal columns differ only by rounding.
        state["differences"] = differences
    return state


def apply(state: State, block: Array) -> Array:
    """The float32 table: about linear near each column's median, and logarithmic far from it."""
    block = _standardize(block, state["columns"])
    if "differences" in state:
        block = np.hstack([block, _standardize(np.diff(block), state["differences"])])
    evened = block.astype(np.float32)
    return np.arcsinh(evened, out=evened)
