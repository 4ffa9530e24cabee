"""What a fit reads of series that are too many to read at once."""

import contextlib
from typing import Any

import numpy as np

from shortts._runtime.batches import by_rows, count_rows, for_each_row, is_dask, take_rows
from shortts._typing import Array, SeriesLike
from shortts.panel import as_panel

SAMPLE_ROWS = 4096
_DASK_SAMPLE_VALUES = 2**23


def _with_extremes(X: SeriesLike, y: Any, rows: Array) -> tuple[Any, Any]:
    """The shortest and the longest series decide the columns, so every sample has them."""
    with contextlib.suppress(ValueError):  # X may be a table with more than series in it.
        lengths = for_each_row(lambda series: as_panel(series).lengths, X)
        rows = np.append(rows, [lengths.argmin(), lengths.argmax()])
    rows = np.unique(rows.astype(np.int64).clip(0))
    return take_rows(X, rows), None if y is None else take_rows(y, rows)


def random_sample(X: SeriesLike, y: Any) -> tuple[Any, Any]:
    """A few thousand rows, for a step that needs features in memory to fit."""
    if count_rows(X) <= SAMPLE_ROWS:
        return loaded(X, y)
    rows = np.random.default_rng(0).choice(count_rows(X), SAMPLE_ROWS, replace=False)
    return _with_extremes(X, y, rows)


def loaded(X: SeriesLike, y: Any) -> tuple[Any, Any]:
    """X and y in memory. Of a large Dask array, that is 64 MB from up to 16 chunks."""
    if not is_dask(X):
        return X, y
    if X.size <= _DASK_SAMPLE_VALUES:
        return np.asarray(X), y
    stops = np.cumsum(by_rows(X).chunks[0])
    chunks = np.unique(np.linspace(0, len(stops) - 1, 16).round().astype(int))
    each = max(1, _DASK_SAMPLE_VALUES * len(X) // X.size // len(chunks))
    spread = [np.linspace(stops[i] - X.chunks[0][i], stops[i] - 1, each) for i in chunks]
    return _with_extremes(X, y, np.concatenate(spread))
