"""Noticing that the series are overlapping windows of one recording."""

import numpy as np

from shortts._typing import Array
from shortts.panel import Panel

_PAIRS, _FEWEST_PAIRS, _LONGEST_STRIDE = 200, 10, 4096


def find_stride(panel: Panel) -> int | None:
    """The step of a series at which, mostly, the next one begins. None if there is none."""
    rows = np.unique(np.linspace(0, len(panel) - 2, _PAIRS).astype(np.int64))
    if len(rows) < _FEWEST_PAIRS or not 2 < panel.lengths.min() == panel.lengths.max():
        return None
    values = panel[rows].values[..., : _LONGEST_STRIDE + 2]
    openings = panel[rows + 1].values[..., :2]
    moves = (np.abs(np.diff(openings)) > 0).any(axis=(1, 2))
    if moves.sum() < _FEWEST_PAIRS:
        return None
    values, openings = np.nan_to_num(values[moves]), np.nan_to_num(openings[moves])

    def shares(openings: Array) -> Array:
        matches = (values[..., 1:-1] == openings[..., :1]) & (values[..., 2:] == openings[..., 1:])
        return matches.all(axis=1).mean(axis=0)

    # Flags and ratings also match by chance, but as often for any other series as for the next.
    excess = shares(openings) - shares(np.random.default_rng(0).permutation(openings))
    return int(excess.argmax()) + 1 if excess.max() > 0.4 else None
