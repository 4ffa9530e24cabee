"""Sample weights, and repeated series as weights."""

import hashlib
from typing import Any

import numpy as np
from sklearn.utils import check_array

from shortts._typing import Array
from shortts.panel import Panel

# Merging reorders the series, which copies them, so larger collections are left as they are.
_MAX_MERGED = 20_000


def read_sample_weight(sample_weight: Any, n_series: int) -> Array:
    if sample_weight is None:
        return np.ones(n_series)
    given = np.asarray(sample_weight)
    weights = check_array(np.atleast_1d(given), dtype=float, ensure_2d=False, input_name="weights")
    if given.ndim and weights.shape != (n_series,):
        raise ValueError(
            f"sample_weight must hold one weight for each of the {n_series} series; got shape "
            f"{weights.shape}."
        )
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("Sample weights must be from 0 up, with at least one non-zero weight.")
    return np.broadcast_to(weights, n_series)


def merge_duplicates(panel: Panel, y: Array, weights: Array) -> tuple[Panel, Array, Array]:
    """Each distinct series and target once, with its total weight, and none of weight zero.

    A series that is left out while its copy stays in would be predicted too well, and the member
    that memorises best would get all the weight.
    """
    if not weights.all():
        panel, y, weights = panel[weights > 0], y[weights > 0], weights[weights > 0]
    if len(panel) > _MAX_MERGED:
        return panel, y, weights
    keys, codes = [], np.unique(y, return_inverse=True, axis=0 if y.ndim > 1 else None)[1].ravel()
    for block in panel.blocks():
        values = np.where(np.isnan(block.values), np.nan, block.values + 0.0)  # One NaN, one zero.
        for series, length, code in zip(values, block.lengths, codes[block.rows], strict=True):
            keys.append(f"{hashlib.sha256(series[:, :length].tobytes()).hexdigest()} {code}")
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) < 2:
        raise ValueError("X holds 1 sample, perhaps repeated, but at least two are needed.")
    return panel[first], y[first], np.bincount(inverse, weights)
