"""Evening out a table's columns for the trees and kernels, whatever their units and outliers."""

import numpy as np

from shortts._typing import Array
from shortts.tabular._columns import ColumnScale, column_moments
from shortts.tabular._neighbours import compare_steps
from shortts.tabular._problem import State

# A table this narrow may be raw steps even if no names say so. It then gets each column's surprise:
# what the one before it does not explain. Unlike a difference, that depends on neither's unit.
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


def _comparisons(block: Array, state: State) -> Array:
    # A channel's steps share one centre and scale, so that they can be compared.
    series = _standardize(block[:, state["steps"].ravel()], state["channels"])
    return compare_steps(series.reshape(len(block), *state["steps"].shape))


def _derived_scale(sample: Array) -> Array:
    scale = _robust_scale(sample)
    scale[1] = scale[1].clip(1e-3)  # Equal columns differ by rounding.
    return scale


def fit(sample: Array, steps: Array | None = None) -> State:
    """`steps` lists the columns that are raw steps, by channel."""
    state = {"columns": _robust_scale(sample)}
    if steps is not None:
        centres, scales = state["columns"][:, steps]
        widest = np.max(scales, axis=1, where=np.isfinite(scales), initial=0)
        shared = np.array([centres[:, 0], np.where(widest, widest, np.inf)])
        state.update(steps=steps, channels=shared.repeat(steps.shape[1], axis=1))
        state["comparisons"] = _derived_scale(_comparisons(sample, state))
    elif 1 < sample.shape[1] <= _MAX_WIDTH_FOR_SURPRISES:
        block = _standardize(sample, state["columns"])
        trimmed = np.nan_to_num(block).clip(-10, 10)
        trimmed -= trimmed.mean(axis=0)
        before, after = trimmed[:, :-1], trimmed[:, 1:]
        state["slopes"] = (before * after).sum(axis=0) / (before**2).sum(axis=0).clip(1e-9)
        state["surprises"] = _derived_scale(_surprises(block, state["slopes"]))
    return state


def apply(state: State, block: Array) -> Array:
    """The float32 table: about linear near each column's median, and logarithmic far from it."""
    parts = [_standardize(block, state["columns"])]
    if "steps" in state:
        parts.append(_standardize(_comparisons(block, state), state["comparisons"]))
    elif "slopes" in state:
        parts.append(_standardize(_surprises(parts[0], state["slopes"]), state["surprises"]))
    evened = np.hstack(parts, dtype=np.float32)
    return np.arcsinh(evened, out=evened)
