"""Sample weights, and repeated rows as weights."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.utils import check_array

from shortts._typing import Array

# Merging copies the rows that remain, so larger collections are left as they are.
_MAX_MERGED = 20_000
_LEADING = 4


def _read_sample_weight(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    given = np.asarray(sample_weight)
    weights = check_array(np.atleast_1d(given), dtype=float, ensure_2d=False, input_name="weights")
    if given.ndim and weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must hold one weight for each of the {n_rows} samples; got shape "
            f"{weights.shape}."
        )
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("Sample weights must be from 0 up, with at least one non-zero weight.")
    return np.broadcast_to(weights, n_rows)


def distinct_rows(
    rows: Iterable[Array] | None, y: Array, sample_weight: Any
) -> tuple[slice | Array, Array]:
    """Where each distinct row and target is, and its total weight. Those of weight 0 are dropped.

    A row that is left out while its copy stays in is predicted too well, so the member that
    memorises best would get all the weight, and the probabilities would be too confident.
    """
    weights = _read_sample_weight(sample_weight, len(y))
    if rows is None or len(y) > _MAX_MERGED:
        return slice(None) if weights.all() else np.flatnonzero(weights), weights[weights > 0]
    codes = np.unique(y, return_inverse=True, axis=0 if y.ndim > 1 else None)[1].ravel()
    totals: dict[tuple[Any, ...], list[Any]] = {}
    for i, row in enumerate(rows):
        if weights[i]:
            values = np.where(np.isnan(row), np.inf, row + 0.0).ravel()  # One NaN, and one zero.
            key = (codes[i], tuple(values[:_LEADING]), hashlib.sha256(values.data).digest())
            totals.setdefault(key, [i, 0.0])[1] += weights[i]
    if len(totals) < 2:
        raise ValueError("X holds 1 sample, perhaps repeated, but at least two are needed.")
    if len(totals) == len(y) and np.ptp(weights) == 0:
        return slice(None), weights
    # Ordered by their values, weighted rows and repeated ones give the same model.
    kept, merged = zip(*(totals[key] for key in sorted(totals)), strict=True)
    return np.array(kept), np.array(merged)
