"""Everything that TS2Vec's training draws at random: batches, crops, masks and dropout.

NumPy draws it all, so a seed means the same on every device and torch's generators stay untouched.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shortts._typing import Array

_MASKED_SHARE = 0.5
_DROPOUT = 0.1


class View(NamedTuple):
    """One of the two crops of a batch."""

    values: Array  # (steps, series, channels), NaN where a step is missing or masked.
    shared: slice  # The steps that the other crop has too.
    dropout: Array  # (shared steps, series, features): the factor for each output.


def draw_batches(rng: np.random.Generator, rows: Array, batch_size: int) -> Iterator[Array]:
    """Whole batches from one shuffle of `rows` after another, without end."""
    size = min(batch_size, len(rows))
    while True:
        yield from rng.permutation(rows)[: len(rows) // size * size].reshape(-1, size)


def centred(rng: np.random.Generator, series: Sequence[Array], max_length: int) -> Array:
    """(steps, series, channels), NaN-padded on both sides. Long series give a random stretch."""
    n_steps = min(max_length, max(x.shape[1] for x in series))
    batch = np.full((n_steps, len(series), len(series[0])), np.nan, np.float32)
    for i, x in enumerate(series):
        length = min(n_steps, x.shape[1])
        start, margin = rng.integers(x.shape[1] - length + 1), (n_steps - length) // 2
        batch[margin : margin + length, i] = x[:, start : start + length].T
    return batch


def draw_views(rng: np.random.Generator, batch: Array, n_features: int) -> tuple[View, View]:
    """Two overlapping crops of each series: the first ends, and the second starts, the overlap."""
    n_steps, n_series, _ = batch.shape
    n_shared = int(rng.integers(min(2, n_steps), n_steps + 1))
    start = int(rng.integers(n_steps - n_shared + 1))
    stop = start + n_shared
    earliest, latest = int(rng.integers(start + 1)), int(rng.integers(stop, n_steps + 1))
    shifts = rng.integers(-earliest, n_steps - latest + 1, n_series)

    def view(first: int, last: int) -> View:
        values = batch[np.arange(first, last)[:, None] + shifts, np.arange(n_series)]
        values[rng.random(values.shape[:2]) < _MASKED_SHARE] = np.nan
        kept = rng.random((n_shared, n_series, n_features), np.float32) >= _DROPOUT
        return View(values, slice(start - first, stop - first), kept / np.float32(1 - _DROPOUT))

    return view(earliest, stop), view(start, latest)
