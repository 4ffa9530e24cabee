"""Laying events on a grid of times, or in bins that count back from the cutoff."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from shortts._kernels import events as kernels
from shortts._options import check_choice
from shortts._runtime import dispatch
from shortts._runtime.memory import allocate, check_fits
from shortts._typing import Array
from shortts.io._events import Events, Steps, Values
from shortts.io._times import Times, UnreadableTimeError, as_ticks, read_objects
from shortts.panel import Packed, counts_before, ranks, time_kind

# A grid of all times is refused if it has this many cells, and series do not share its times.
_MANY_CELLS = 2 * 10**6


class RepeatedCellError(ValueError):
    """The arguments are the two events."""


def is_span(grid: Any) -> bool:
    return not isinstance(grid, bool | np.bool_) and np.ndim(grid) == 0


def read_points(grid: Any, times: Times, column: Any) -> tuple[Array, Times]:
    """The listed times of a grid, and `times`, which take its order if they are labels."""
    points = np.asarray(grid)
    if times.labels:
        on_grid = times._replace(labels=tuple(points.tolist()))
        places = on_grid.ranks_of(times.labels)[times.values]
        if (places < 0).any():
            raise off_grid(times.labels[times.values[places.argmin()]], column)
        return np.arange(len(points)), on_grid._replace(values=places)
    if points.dtype.kind in "OU" and points.ndim == 1 and len(points):
        try:
            points = read_objects(points.tolist()).values
        except UnreadableTimeError as error:
            raise ValueError(f"In grid, {error}") from None
    if points.ndim != 1 or not len(points) or time_kind(points) != time_kind(times.values):
        raise ValueError(
            f"grid must hold times like those of column {column!r}, which are {times.kind}; got "
            f"{points[:3]}."
        )
    return np.unique(points), times


def off_grid(time: Any, column: Any) -> ValueError:
    return ValueError(
        f"Column {column!r} has the time {time}, which is not on the grid. Add the time to grid, "
        "drop those rows, or pass aggregate= to put each event in the bin that ends after it."
    )


def all_times(events: Events) -> Array:
    points = np.unique(events.times)
    n_events = int(events.is_new_time().sum())
    n_cells = len(points) * len(events.firsts)
    is_sparse = n_events < 2 * len(points) or n_cells > max(10**8, 100 * n_events)
    if n_cells > _MANY_CELLS and is_sparse:
        raise MemoryError(
            f"grid=True would give each of {len(events.firsts):,} series {len(points):,} steps, as "
            'they share few of their times. Give grid a span, such as "7D", with aggregate=, or '
            "round the times."
        )
    return points


def grid_times(points: Array, cutoffs: Array, lookback: Any, in_bins: bool) -> tuple[Packed, Array]:
    """The times of each series' steps, and their number. A last bin may be cut short."""
    stops = np.searchsorted(points, cutoffs, "right")
    if in_bins:
        stops = np.minimum(np.searchsorted(points, cutoffs) + 1, len(points))
    firsts = 0 * stops if lookback is None else np.searchsorted(points, cutoffs - lookback, "right")
    return Packed(points, firsts, is_shared=not firsts.any()), (stops - firsts).clip(0)


def bin_times(events: Events, span: Any, cutoffs: Array, lookback: Any) -> tuple[Packed, Array]:
    """The ends of bins that reach from each cutoff back through the lookback or the history."""
    if lookback is None:
        earliest = np.append(events.times, np.zeros(1, events.times.dtype))[events.firsts]
        counts = np.where(events.stops > events.firsts, (cutoffs - earliest) // span + 1, 0)
    else:
        counts = np.full(len(cutoffs), np.ceil(round(lookback / span, 9)))
    counts = counts.astype(np.int64)
    check_fits((counts.sum(), 4), np.int64, what="The bins", remedy="Give grid a longer span.")
    back = np.repeat(counts - 1, counts) - ranks(counts)
    return Packed(np.repeat(cutoffs, counts) - back * span, counts_before(counts)[:-1]), counts


def read_aggregates(aggregate: Any, values: Values, has_time_channel: bool) -> Array:
    """The kernel's code for each channel. One rule for all takes the last of a category."""
    by_name = isinstance(aggregate, Mapping)
    rules = aggregate if by_name else dict.fromkeys(values.names, aggregate)
    given = {str(name): how for name, how in rules.items()}
    for name in given.keys() - set(values.names):
        raise ValueError(f"aggregate names {name!r}, but the channels are {values.names[:20]}.")
    found = []
    for c, name in enumerate(values.names):
        how = given.get(name)
        if how is not None:
            check_choice("aggregate", how, kernels.AGGREGATES[1:])
        if c in values.categories and how not in (None, "last", "count"):
            if by_name:
                check_choice(f"aggregate for the categories of {name!r}", how, ("last", "count"))
            how = "last"
        found.append(kernels.AGGREGATES.index(how))
    return np.array([*found[:-1], kernels.LAST] if has_time_channel else found)


def grid_steps(
    events: Events, values: Values, times: Packed, extents: Array, aggregates: Array
) -> tuple[Steps, dict[int, tuple[Any, ...]]]:
    """The steps, and the channels that are still categories."""
    starts, remedy = counts_before(extents), "Take fewer channels, or a coarser grid."
    out = allocate((len(aggregates), starts[-1]), np.float64, what="The series", remedy=remedy)
    out[:] = np.where(np.isin(aggregates, (kernels.SUM, kernels.COUNT)), 0, np.nan)[:, None]
    channels = np.zeros(len(events.times), np.int32) if values.channels is None else values.channels
    ranges = np.column_stack([events.firsts, events.stops, times.starts, starts[:-1]])
    clash = np.full(2, -1)
    ticks, edges = as_ticks(events.times, times.array)
    inputs = ticks, channels.astype(np.int32), values.array, ranges, edges, aggregates
    dispatch.call(kernels.fill_bins, *inputs, out=(out, clash))
    if clash[0] >= 0:
        raise RepeatedCellError(*clash)
    categories = {c: v for c, v in values.categories.items() if aggregates[c] != kernels.COUNT}
    return Steps(Packed(out, starts[:-1]), extents, times), categories
