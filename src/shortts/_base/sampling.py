"""What a fit reads of series that are held in a Dask array."""

from typing import Any

import numpy as np

from shortts._runtime.batches import by_rows, is_dask, map_chunks
from shortts._typing import Array, SeriesLike
from shortts.panel import as_panel

_SAMPLE_VALUES = 2**23


def _lengths(chunk: Array) -> Array:
    return as_panel(chunk).lengths


def extreme_rows(X: SeriesLike) -> Array:
    """The rows of the shortest and of the longest series. A Dask array is read where it lies."""
    lengths = map_chunks(_lengths, X).compute() if is_dask(X) else _lengths(X)
    return np.array([lengths.argmin(), lengths.argmax()])


def rows_to_fit(X: Any) -> Array:
    """All rows of a small array. Of a large one, 64 MB from up to 16 chunks, and its extremes."""
    stops = np.cumsum(by_rows(X).chunks[0])
    if X.size <= _SAMPLE_VALUES:
        return np.arange(len(X))
    chunks = np.unique(np.linspace(0, len(stops) - 1, 16).round().astype(int))
    each = max(1, _SAMPLE_VALUES * len(X) // X.size // len(chunks))
    spread = [np.linspace(stops[i] - X.chunks[0][i], stops[i] - 1, each) for i in chunks]
    return np.unique(np.concatenate([*spread, extreme_rows(X)]).astype(np.int64).clip(0))
