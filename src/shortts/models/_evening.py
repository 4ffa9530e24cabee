"""Evening out a table's columns for the trees and kernels, whatever their units and outliers."""

import numpy as np

from shortts._typing import Array
from shortts.models._columns import ColumnScale, column_moments
from shortts.models._problem import State

# A table this narrow is mostly raw steps, whose changes no tree or kernel finds by itself. So it
# also gets each column's surprise: what the one before it does not explain. Unlike a difference,
# that depends on neither's unit.
_MAX_WIDTH_FOR_SURPRISES = 100
_ROWS_FOR_QUANTILES = 256


def _robust_scale(sample: Array) -> Array:
    """Each column's median, and half its deviation unless outliers have blown that up."""
    ordered = np.sort(sample[:_ROWS_FOR_QUANTILES].T, axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    ranks = np.outer(last, [0.1, 0.5, 0.9]).round().astype(np.int64)
    low, median, high = np.take_along_axis(ordered, ranks, axis=1).astype(np.float64).T
    mean, deviation = column_moments(sample)
    scale = np.where(high - low > 1e-300, np.minimum(deviation, high - low), deviation)
    # What never varied in training is ignored, whatever it does later.
    return np.array([np.where(np.isnan(median), mean, median), np.where(scale, scale / 2, np.inf)])


def _standardize(block: Array, scale: Array) -> Array:
    return ColumnScale(scale[0], scale[1], limit=1e15).apply(block, missing=np.nan)


def _surprises(block: Array, slopes: Array) -> Array:
    return block[:, 1:] - slopes * block[:, :-1]


def fit(sample: Array) -> State:
    state = {"columns": _robust_scale(sample)}
    if 1 < sample.shape[1] <= _MAX_WIDTH_FOR_SURPRISES:
        block = _standardize(sample, state["columns"])
        trimmed = np.nan_to_num(block).clip(-10, 10)
        trimmed -= trimmed.mean(axis=0)
        before, after = trimmed[:, :-1], trimmed[:, 1:]
        state["slopes"] = (before * after).sum(axis=0) / (before**2).sum(axis=0).clip(1e-9)
        state["surprises"] = _robust_scale(_surprises(block, state["slopes"]))
        # Equal columns differ by rounding.
        state["surprises"][1] = state["surprises"][1].clip(1e-3)
    return state


def apply(state: State, block: Array) -> Array:
    """The float32 table: about linear near each column's median, and logarithmic far from it."""
    block = _standardize(block, state["columns"])
    if "slopes" in state:
        surprises = _standardize(_surprises(block, state["slopes"]), state["surprises"])
        block = np.hstack([block, surprises])
    evened = block.astype(np.float32)
    return np.arcsinh(evened, out=evened)
