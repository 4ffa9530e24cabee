"""The cutoff of each sample, from a column or from one time."""

import sys
from typing import Any

import numpy as np

from shortts._typing import Array
from shortts.io._table import SourceTable
from shortts.io._times import Times, read_objects
from shortts.panel import is_missing, read_span


def read_cutoffs(source: SourceTable, cutoff: Any, rows: Array, times: Times, time: Any) -> Array:
    """The cutoff of each sample. If it is a column, their values are in `rows`."""
    if is_column(source, cutoff):
        whole = len(rows) == len(source.frame)
        found = (source if whole else source.only(rows)).times(cutoff, "cutoff")
        found = found._replace(values=found.values[rows if whole else slice(None)])
        where = f"column {cutoff!r}"
    else:
        found, where = _one_cutoff(source, cutoff, times), "cutoff"
        found = found._replace(values=found.values.repeat(len(rows)))
    if times.labels:
        if (ranks := times.ranks_of(found.shown(found.values))).min() >= 0:
            return ranks
    elif found.kind == times.kind or not len(times.values):
        return found.values
    raise ValueError(
        f"The times in column {time!r} are {times.kind}, such as "
        f"{times.shown(times.values[:1])[0]}, but {where} holds {found.kind}, such as "
        f"{found.shown(found.values[:1])[0]}. Convert both to one kind, and give both a time zone "
        "or neither."
    )


def is_column(source: SourceTable, cutoff: Any) -> bool:
    return isinstance(cutoff, str) and cutoff in source.columns


def _one_cutoff(source: SourceTable, cutoff: Any, times: Times) -> Times:
    if np.ndim(cutoff) or is_missing(np.array([cutoff], object))[0]:
        raise ValueError(
            f"cutoff must be one time, or the name of a column; got {str(cutoff)[:60]}."
        )
    if times.labels:
        return Times(np.zeros(1, np.int64), labels=(cutoff,))
    try:
        if isinstance(cutoff, str) and times.period:
            cutoff = sys.modules["pandas"].Period(cutoff, times.period)
        elif isinstance(cutoff, str) and times.kind == "durations":
            cutoff = read_span(cutoff, "cutoff", times.kind, allow_zero=True)
        return read_objects([cutoff])
    except ValueError:
        raise ValueError(
            f"{source.unknown_column('cutoff', cutoff)} Nor is it a time like those of the table."
        ) from None
