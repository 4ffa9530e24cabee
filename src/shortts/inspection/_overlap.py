"""Noticing that series are overlapping windows of one recording, in whatever order they come."""

import functools

import numpy as np

from shortts._typing import Array
from shortts.panel import Panel
from shortts.tabular import fingerprints

_SAMPLED, _FEWEST, _COMPARED, _LONGEST_STRIDE = 200, 10, 16, 512


def _hashes(values: Array) -> Array:
    return fingerprints(np.ascontiguousarray(values))[:, 1]


def find_neighbours(panel: Panel) -> tuple[int, Array, Array] | None:
    """The stride, and some pairs of series of which the second begins there in the first."""
    if len(panel) <= _FEWEST or not 2 < (length := panel.lengths.min()) == panel.lengths.max():
        return None
    rows = np.unique(np.linspace(0, len(panel) - 2, _SAMPLED).astype(np.int64))
    values = panel[rows].values[..., : min(length, _LONGEST_STRIDE + _COMPARED)]
    openings = np.concatenate(
        [block.values[..., : min(length, _COMPARED)] for block in panel.blocks()]
    )
    strangers = np.random.default_rng(0).permutation(rows + 1)

    @functools.cache
    def known(size: int) -> tuple[Array, Array]:
        hashes = _hashes(openings[..., :size])
        return hashes, hashes.argsort()

    for stride in range(1, min(length - 1, _LONGEST_STRIDE + 1)):
        part = values[..., stride : stride + _COMPARED]
        moves = (np.abs(np.diff(part)) > 0).any(axis=(1, 2))
        if moves.sum() < _FEWEST:
            continue
        (hashes, order), own = known(part.shape[2]), _hashes(part)
        # Flags and counts also match by chance, but as often for any other series as for the next,
        # and no more often than the openings match each other.
        is_next = hashes[rows + 1] == own
        if is_next[moves].mean() - (hashes[strangers] == own)[moves].mean() > 0.4:
            return stride, rows[is_next & moves], rows[is_next & moves] + 1
        others = order[np.searchsorted(hashes, own, sorter=order).clip(max=len(order) - 1)]
        is_found = hashes[others] == own
        first_copies = hashes.searchsorted(hashes[rows], "left", order)
        n_copies = hashes.searchsorted(hashes[rows], "right", order) - first_copies
        if is_found[moves].mean() - np.mean(n_copies[moves] > 1) > 0.5:
            return stride, rows[is_found & moves], others[is_found & moves]
    return None
