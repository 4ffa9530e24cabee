"""Which training rows must never be on both sides of a fold: groups, and copies of a row.

A row that is left out while its copy stays in is predicted too well, so the member that memorises
best would get all the weight. But yes/no answers and counts are equal by chance, and will be so
again in new data: holding all of them out together would hide just what there is to learn.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from shortts._base.weights import per_sample
from shortts._kernels import hashing
from shortts._runtime import dispatch
from shortts._runtime.batches import spans
from shortts._typing import Array
from shortts.panel import Panel

# Rows that recur this often, and disagree about y, are no copies.
_OFTEN = 10
_FEW_DISTINCT = 16
_MAX_EXPANDED = 20_000


class Rows(NamedTuple):
    """The rows to train on."""

    indices: Array
    weights: Array
    units: Array | None  # Rows with one number stay together. None if each row stands alone.
    places: Array  # For each row of X, its place among these, or -1.


def fingerprints(X: Any) -> Array:
    """For each row of a table or series of a Panel, its first value and the bits of its hash."""
    if isinstance(X, Panel):
        prints = np.concatenate([fingerprints(block.values) for block in X.blocks()])
        if X._covariates:
            both = np.column_stack([prints, X._covariates.values])
            prints[:, 1] = fingerprints(both)[:, 1]
        return prints
    values, hashes = X.reshape(len(X), -1, X.shape[-1]), np.zeros(len(X), np.uint64)
    for rows in spans(len(X), values[0].size):
        dispatch.call(hashing.add_hashes, values[rows], out=hashes[rows])
    return np.column_stack([values[:, 0, 0], hashes >> np.uint64(11)])


def _codes(values: Array) -> Array:
    return np.unique(values, return_inverse=True, axis=0 if values.ndim > 1 else None)[1].ravel()


def training_rows(prints: Array, y: Array, weights: Array, groups: Any) -> Rows:
    """Drop rows of weight 0, and merge copies into one row with their total weight."""
    n_rows, indices = len(y), np.flatnonzero(weights)
    if len(indices) < 2:
        raise ValueError("X holds 1 sample with a weight, but at least two are needed.")
    weights, units, places = weights[indices], None, np.full(n_rows, -1)
    places[indices] = np.arange(len(indices))
    if not np.diff(np.sort(prints[indices, 1])).all():
        patterns, outcomes = _codes(prints[indices, 1]), _codes(y[indices])
        cells = _codes(patterns * (outcomes.max() + 1) + outcomes)
        again, weights = _expand_counts(patterns, cells, weights)
        indices, patterns, cells = indices[again], patterns[again], cells[again]
        apart = _recur_by_chance(prints[indices, 0], patterns, cells, outcomes[again])[patterns]
        own = -1 - np.arange(len(indices))
        _, first, merged = np.unique(
            np.where(apart, own, cells), return_index=True, return_inverse=True
        )
        kept = np.sort(first)
        places[indices] = merged = np.searchsorted(kept, first)[merged]
        indices, weights = indices[kept], np.bincount(merged, weights)
        units = _codes(np.where(apart, own, patterns)[kept])
    if groups is not None:
        units = _joined(_codes(per_sample(groups, "groups", n_rows)[indices]), units)
    is_trivial = units is None or units.max() + 1 in (1, len(units))
    return Rows(indices, weights, None if is_trivial else units, places)


def _expand_counts(patterns: Array, cells: Array, weights: Array) -> tuple[Array, Array]:
    """In a table of counts, with one row for each pattern and outcome, a weight stands for rows."""
    is_mixed = np.bincount(patterns)[patterns] > 1
    is_table = cells.max() + 1 == len(cells) and 2 * weights[is_mixed].sum() > weights.sum()
    if not is_table or (weights % 1).any():
        return np.arange(len(cells)), weights
    counts = np.ceil(weights * min(1, _MAX_EXPANDED / weights.sum())).astype(np.int64)
    return np.arange(len(cells)).repeat(counts), (weights / counts).repeat(counts)


def _recur_by_chance(values: Array, patterns: Array, cells: Array, outcomes: Array) -> Array:
    """For each pattern of values, whether its rows are separate observations and not copies."""
    counts = np.bincount(patterns)
    agreeing = np.bincount(patterns, np.bincount(cells)[cells] - 1)
    disagreement = 1 - agreeing / np.maximum(counts * (counts - 1), 1)
    of_strangers = 1 - np.sum((np.bincount(outcomes) / len(outcomes)) ** 2)
    is_discrete = 2 * len(np.unique(values)) <= len(counts)
    are_noisy = disagreement[counts > 1].mean() > 0.1 * of_strangers
    are_common = counts.mean() >= _OFTEN and (is_discrete or len(counts) <= _FEW_DISTINCT)
    vary_in_number = counts.var() > 0.1 * (counts.mean() - 1)
    all_do = (is_discrete and are_noisy and vary_in_number) or are_common or len(counts) < 4
    return all_do | ((counts >= _OFTEN) & (disagreement > 0))


def _joined(groups: Array, units: Array | None) -> Array:
    """Groups that share a row become one, unless that leaves too little to split."""
    if units is None:
        return groups
    size = groups.max() + units.max() + 2
    links = sparse.coo_array((np.ones(len(units)), (groups, size - 1 - units)), (size, size))
    joined = _codes(connected_components(links, directed=False)[1][groups])
    return joined if 2 * np.bincount(joined).max() <= len(joined) else groups
