"""Shuffling parts of series among the series."""

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shortts._typing import Array
from shortts.panel import Packed, Panel, Sparse, counts_before, in_days, ranks

_MOST_SPANS_OF_TIME = 4


class Part(NamedTuple):
    channels: range
    spans: range


class StepShuffler:
    """For series whose steps line up."""

    in_time = False

    def __init__(self, panel: Panel, max_spans: int) -> None:
        self.panel, self.edges = panel, step_edges(int(panel.lengths.max()), max_spans)

    def shuffled(self, part: Part, rng: np.random.Generator) -> Panel:
        values, order = self.panel.values.copy(), rng.permutation(len(self.panel))
        # One order serves all channels and steps, so neighbouring values travel together.
        steps = range(self.edges[part.spans.start], self.edges[part.spans.stop])
        for channel, step in itertools.product(part.channels, steps):
            column = values[:, channel, step]
            rows = order[~np.isnan(column[order])]
            column[rows] = column[np.roll(rows, 1)]
        return self.panel.with_values(values)._with(extents=self.panel._extents)


class EventShuffler:
    """For records, whose spans are of the time before the cutoff.

    Events move whole, so that their number and times count too. But a channel that is mostly
    observed along with others has only its values shuffled: moving it alone would make up visits.
    """

    in_time = True

    def __init__(self, panel: Panel, max_spans: int) -> None:
        self.panel, self.ages = observed_events(panel)
        levels = np.linspace(0, 1, min(max_spans, _MOST_SPANS_OF_TIME) + 1)
        self.edges = span_edges(self.ages, levels)

    def shuffled(self, part: Part, rng: np.random.Generator) -> Panel:
        storage, spans = self.panel._storage, span_of(self.ages, self.edges)
        inside = (spans >= part.spans.start) & (spans < part.spans.stop)
        is_chosen = inside & np.isin(storage.channels, part.channels)
        is_shared = np.isin(storage.steps[is_chosen], storage.steps[~is_chosen])
        is_on_grid = self.panel._extents is not None
        if not is_on_grid and 2 * is_shared.sum() < len(is_shared):
            return _moved(self.panel, is_chosen, rng.permutation(len(self.panel)))
        values = storage.array.copy()
        for channel in part.channels:
            events = np.flatnonzero(inside & (storage.channels == channel))
            values[events] = values[rng.permutation(events)]
        return self.panel._with(storage=replace(storage, array=values))


def _moved(panel: Panel, is_chosen: Array, takers: Array) -> Panel:
    """Each series' chosen events go to its taker, at the same times before the end."""
    storage, ends, n_steps = panel._storage, end_times(panel), panel._storage.n_steps
    # Step i has a twin, i + n_steps, for its chosen events. It stays unless they were all it had.
    steps = storage.steps + n_steps * is_chosen
    n_events = np.bincount(steps, minlength=2 * n_steps)
    is_used = n_events > 0
    is_used[:n_steps] |= ~is_used[n_steps:]
    givers, times = np.arange(len(panel)).repeat(panel.extents), step_times(panel)
    new_ends = ends[takers[givers]]
    series = np.append(givers, takers[givers])
    times = np.append(times, np.minimum(times + (new_ends - ends[givers]), new_ends))

    order = np.lexsort((times, series))
    order = order[is_used[order]]
    places = np.empty(2 * n_steps, np.int64)
    places[order] = np.arange(len(order))
    events = np.argsort(places[steps], kind="stable")
    extents = np.bincount(series[order], minlength=len(panel))
    starts = counts_before(extents)[:-1]
    values, channels = storage.array[events], storage.channels[events]
    storage = Sparse(values, places[steps][events], channels, panel.n_channels, len(order), starts)
    return panel._with(
        storage=storage, times=Packed(times[order], starts), lengths=extents
    )._measured()


def step_edges(n_steps: int, max_spans: int) -> Array:
    n_spans = min(max_spans, n_steps)
    return np.arange(n_spans + 1) * n_steps // n_spans


def span_edges(ages: Array, levels: Array) -> Array:
    """Ages that part the events evenly, from 0 to the oldest."""
    return np.append(0, np.unique(np.quantile(ages, levels[1:], method="higher")))


def span_of(places: Array, edges: Array) -> Array:
    """The span of each step or age. The last span has no end."""
    return np.searchsorted(edges[1:-1], places, "right")


def span_labels(spans: Array, are_ages: bool) -> list[str]:
    if are_ages:
        return [f"{a:.4g} to {b:.4g}" for a, b in spans.tolist()]
    return [f"{a}" if b == a + 1 else f"{a}-{b - 1}" for a, b in spans.tolist()]


def own_events(panel: Panel) -> Sparse:
    """The observed values, with a copy of its steps for each series."""
    starts, storage, parts = counts_before(panel.extents), panel._storage, []
    if isinstance(storage, Sparse):
        firsts = storage.steps.searchsorted(storage.starts)
        counts = storage.steps.searchsorted(storage.starts + panel.lengths) - firsts
        events = firsts.repeat(counts) + ranks(counts)
        steps = storage.steps[events] + (starts[:-1] - storage.starts).repeat(counts)
        is_observed = ~np.isnan(storage.array[events])
        events = events[is_observed]
        values = storage.array[events]
        steps = steps[is_observed]
        channels = storage.channels[events]
    else:
        for rows, block, _, _ in panel.blocks():
            series, steps, channels = np.nonzero(~np.isnan(block.swapaxes(1, 2)))
            parts.append((block[series, channels, steps], starts[rows][series] + steps, channels))
        values, steps, channels = map(np.concatenate, zip(*parts, strict=True))
    return Sparse(
        values, steps, channels.astype(np.int32), panel.n_channels, int(starts[-1]), starts[:-1]
    )


def step_times(panel: Panel) -> Array:
    """The time of each step of `own_events`."""
    times: Any = panel._times
    return times.array[np.repeat(times.starts, panel.extents) + ranks(panel.extents)]


def end_times(panel: Panel) -> Array:
    """Each series' cutoff, or else the time of its last step."""
    times: Any = panel._times
    if panel.cutoffs is not None:
        return panel.cutoffs
    return times.array.take(times.starts + panel.extents - 1, mode="clip")


def step_ages(panel: Panel) -> Array:
    """How long before its series' end each step of `own_events` is."""
    return in_days(np.repeat(end_times(panel), panel.extents) - step_times(panel)).clip(0)


def observed_events(panel: Panel) -> tuple[Panel, Array]:
    """The panel with a copy of the values for each series, and each one's age at the cutoff."""
    events = own_events(panel)
    return panel._with(storage=events), step_ages(panel)[events.steps]
