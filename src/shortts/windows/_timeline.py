"""The times and ids of a recording's steps, and the unbroken runs that follow from them."""

from typing import Any, NamedTuple

import numpy as np

from shortts._typing import Array
from shortts.io import read_objects
from shortts.panel import in_days, is_pandas, time_level
from shortts.windows._steps import per_step, run_edges

# A gap this many times the usual one is a hole. Months and days differ in length by less.
_HOLE = 1.5
# Where times are uneven throughout, a hole is this many times the longer of the usual gaps.
_UNEVEN_HOLE = 10


class Timeline(NamedTuple):
    times: Array | None  # Numbers, datetime64 or timedelta64.
    groups: Array | None
    edges: Array  # Where each run begins, and then where the last ends.


def read_timeline(X: Any, n_steps: int, groups: Any, times: Any, span_holes: bool) -> Timeline:
    """What is not given comes from the index of a pandas X. Time must rise within each run."""
    if is_pandas(X) and n_steps:
        index, level = X.index, time_level(X.index)
        if level is None and index.nlevels > 1 and index.get_level_values(-1).dtype.kind in "iuf":
            level = index.nlevels - 1
        if times is None and level is not None:
            times = index.get_level_values(level)
        if groups is None and index.nlevels > 1:
            groups = index.droplevel(-1 if level is None else level).to_flat_index()
    edges = np.array([0, n_steps])
    if groups is not None:
        groups = per_step(groups, "groups", n_steps, max_ndim=1)
        edges = run_edges(groups)
    if times is None:
        return Timeline(None, groups, edges)
    times, local = _read_times(times, n_steps)
    gaps = in_days(np.diff(times))
    is_inside = np.ones(n_steps + 1, bool)
    is_inside[edges] = False
    is_inside = is_inside[1:-1]
    if (stalls := ~(gaps > 0) & is_inside).any():
        step = stalls.argmax() + 1
        fault = "repeats a time" if gaps[step - 1] == 0 else "goes back in time"
        raise ValueError(
            f"Windower's X {fault} at step {step}, from {times[step - 1]} to {times[step]}. Sort "
            "it by time. If it holds several recordings, sort it by recording first, and pass "
            "those as groups to Windower.cut. To go by rows alone, pass X.to_numpy()."
        )
    if not span_holes and is_inside.any():
        edges = np.union1d(edges, 1 + np.flatnonzero(_are_holes(gaps, is_inside, local)))
    return Timeline(times, groups, edges)


def _read_times(times: Any, n_steps: int) -> tuple[Array, Array]:
    """The times, in UTC if they have a zone, and as they read on the local clock."""
    times = local = times.array if is_pandas(times) else times
    if getattr(times, "tz", None):
        times, local = times.tz_convert(None), times.tz_localize(None)
    values = per_step(times, "times", n_steps, max_ndim=1)
    if values.dtype.kind in "OU":
        values = read_objects(values.tolist()).values
    return values, values if local is times else np.asarray(local)


def _are_holes(gaps: Array, is_inside: Array, local: Array) -> Array:
    usual = np.quantile(gaps[is_inside], 0.5, method="lower")
    if local.dtype.kind == "M" and usual < 2 and np.is_busday(days := local.astype("M8[D]")).all():
        weekends = np.diff(days).astype(np.int64) - np.busday_count(days[:-1], days[1:])
        gaps = gaps - weekends
    if np.mean(np.abs(gaps[is_inside] - usual) <= 0.2 * usual) < 0.5:
        return gaps > _UNEVEN_HOLE * np.quantile(gaps[is_inside], 0.75)
    return gaps > _HOLE * usual
