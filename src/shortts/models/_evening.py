"""Evening out a table's columns for the trees and kernels, whatever their units and outliers."""

import numpy as np

from shortts._typing import Array
from shortts.models._columns import ColumnScale
from shortts.models._problem import State

# A table this narrow is mostly raw steps, whose differences no tree or kernel finds by itself.
_MAX_WIDTH_FOR_DIFFERENCES = 100
_ROWS_FOR_QUARTILES = 256


def _with_differences(block: Array) -> Array:
    if block.shape[1] > _MAX_WIDTH_FOR_DIFFERENCES:
        return block
    return np.hstack([block, np.diff(np.asarray(block, np.float64))])


def fit(sample: Array) -> State:
    """Each column's median, and its deviation unless outliers have blown that up."""
    sample = _with_differences(sample)
    ordered = np.sort(sample[:_ROWS_FOR_QUARTILES].T, axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    ranks = np.outer(last, [0.1, 0.5, 0.9]).round().astype(np.int64)
    low, median, high = np.take_along_axis(ordered, ranks, axis=1).astype(np.float64).T
    mean, deviation, _ = ColumnScale.of(sample)
    scale = np.where(high - low > 1e-300, np.minimum(deviation, high - low), deviation)
    return {"centre": np.where(np.isnan(median), mean, median), "scale": scale}


def apply(state: State, block: Array) -> Array:
    """The float32 table: about linear near each column's median, and logarithmic far from it."""
    columns = ColumnScale(state["centre"], state["scale"] / 2, limit=1e15)
    evened = columns.apply(_with_differences(block), missing=np.nan).astype(np.float32)
    return np.arcsinh(evened, out=evened)
