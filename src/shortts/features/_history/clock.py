"""A Panel's series on a clock of float64 ticks, as the history kernel takes them."""

from typing import Any

import numpy as np

from shortts._kernels.history.features import Series
from shortts._typing import Array
from shortts.panel import Padded, Panel, Sparse, counts_before, time_kind

_MICROSECOND, _DAY = np.timedelta64(1, "us"), 86_400e6
_EXACT = 2**53


def kind_of_time(panel: Panel) -> str:
    kind = "labels" if panel._times is None else time_kind(panel._times.array)
    return "steps" if kind == "labels" else kind


def ticks_in_a_unit(kind: str) -> float:
    return _DAY if kind in ("dates", "durations") else 1.0


def span_in_ticks(span: Any) -> float:
    return float(span / _MICROSECOND if isinstance(span, np.timedelta64) else span)


def ticks_as_span(ticks: float, kind: str) -> Any:
    return round(ticks) * _MICROSECOND if ticks_in_a_unit(kind) > 1 else ticks


def _as_ticks(times: Array, origin: int) -> Array:
    """Dates and durations count microseconds, which float64 holds exactly for 285 years."""
    if times.dtype.kind not in "mM":
        return (times - origin if origin else times).astype(np.float64, copy=False)
    if np.datetime_data(times.dtype)[0] != "ns":
        microseconds = times.astype(f"{times.dtype.kind}8[us]", copy=False)
        return microseconds.view(np.int64).astype(np.float64)
    whole = times.view(np.int64) // 1000
    return whole + (times.view(np.int64) - 1000 * whole) / 1000


def read_histories(panel: Panel) -> tuple[Series, Array]:
    """The samples in order, and the first of each history that they share."""
    storage, lengths, times = panel._storage, panel.lengths, panel._times
    if times is None or kind_of_time(panel) == "steps":
        clock, clock_starts = np.arange(panel.extents.max(initial=1), dtype=float), 0 * lengths
        cutoffs, can_share = panel.extents - 1.0, False
    else:
        is_large = times.array.dtype.kind in "iu" and times.array.max(initial=0) > _EXACT
        origin = int(times.array.min()) if is_large else 0
        clock, clock_starts, can_share = _as_ticks(times.array, origin), times.starts, True
        if panel.cutoffs is not None:
            cutoffs = _as_ticks(panel.cutoffs, origin)
        else:
            cutoffs = clock[clock_starts + panel.extents - 1] if len(clock) else 0.0 * lengths
        _refuse_falling(panel, clock)
    none = np.empty(0, np.int64)
    if isinstance(storage, Sparse):
        layout, starts = (storage.array, 0, storage.steps, storage.channels), storage.starts
    else:
        values = np.ascontiguousarray(storage.array, np.float64)
        layout = values.ravel(), max(values.shape[-1], 1), none, none.astype(np.int32)
        starts = storage.starts * (panel.n_channels if isinstance(storage, Padded) else 1)
    ends, rows = starts + lengths, np.arange(len(panel))
    if (ends[:-1] <= starts[1:]).all():
        series = Series(*layout, clock, starts, clock_starts, lengths, cutoffs, rows)
        return series, np.arange(len(rows) + 1)
    rows = np.lexsort((cutoffs, ends, starts, lengths == 0))
    starts, ends, cutoffs, clock_starts = (x[rows] for x in (starts, ends, cutoffs, clock_starts))
    goes_on = (
        (starts[1:] < ends[:-1])
        & (ends[1:] >= ends[:-1])
        & (cutoffs[1:] >= cutoffs[:-1])
        & (starts[1:] < ends[1:])
    )
    goes_on &= can_share & (np.diff(starts) == np.diff(clock_starts))
    histories = np.flatnonzero(np.concatenate([[True], ~goes_on, [True]]))
    return Series(*layout, clock, starts, clock_starts, ends - starts, cutoffs, rows), histories


def _refuse_falling(panel: Panel, clock: Array) -> None:
    if panel._reading and panel._reading["reader"] == "from_long":
        return
    starts: Any = panel._times and panel._times.starts
    falls = counts_before(~(clock[1:] >= clock[:-1]))
    rows = np.flatnonzero(panel.lengths)
    if (wrong := falls[starts[rows] + panel.lengths[rows] - 1] > falls[starts[rows]]).any():
        raise ValueError(
            f"The times of {panel.describe(rows[wrong][0]).lower()} do not rise. "
            "Put its steps in the order of time, or pass X.values to count in steps."
        )
