"""Shuffling parts of series among the series."""

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shortts._typing import Array
from shortts.panel import Panel, Sparse, counts_before, in_days

_MOST_SPANS_OF_TIME = 4


class Part(NamedTuple):
    channels: range
    spans: range


class StepShuffler:
    """For series whose steps line up."""

    in_time = False

    def __init__(self, panel: Panel, max_spans: int) -> None:
        n_steps = int(panel.lengths.max())
        n_spans = min(max_spans, n_steps)
        self.panel, self.edges = panel, np.arange(n_spans + 1) * n_steps // n_spans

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
    """For records, whose spans are of the time before the cutoff."""

    in_time = True

    def __init__(self, panel: Panel, max_spans: int) -> None:
        self.panel, self.ages = observed_events(panel)
        levels = np.linspace(0, 1, min(max_spans, _MOST_SPANS_OF_TIME) + 1)
        self.edges = span_edges(self.ages, levels)

    def shuffled(self, part: Part, rng: np.random.Generator) -> Panel:
        storage, spans = self.panel._storage, np.searchsorted(self.edges[1:-1], self.ages, "right")
        values, inside = (
            storage.array.copy(),
            (spans >= part.spans.start) & (spans < part.spans.stop),
        )
        for channel in part.channels:
            events = np.flatnonzero(inside & (storage.channels == channel))
            values[events] = values[rng.permutation(events)]
        return self.panel._with(storage=replace(storage, array=values))


def span_edges(ages: Array, levels: Array) -> Array:
    """Ages that part the events evenly, from 0 to the oldest."""
    return np.append(0, np.unique(np.quantile(ages, levels[1:], method="higher")))


def observed_events(panel: Panel) -> tuple[Panel, Array]:
    """The panel with a copy of the values for each series, and each one's age at the cutoff."""
    starts, parts = counts_before(panel.extents), []
    for rows, values, _, _ in panel.blocks():
        series, steps, channels = np.nonzero(~np.isnan(values.swapaxes(1, 2)))
        parts.append((values[series, channels, steps], rows.start + series, steps, channels))
    values, series, steps, channels = map(np.concatenate, zip(*parts, strict=True))
    storage = Sparse(
        values,
        starts[series] + steps,
        channels.astype(np.int32),
        panel.n_channels,
        int(starts[-1]),
        starts[:-1],
    )
    times: Any = panel._times
    ends = (
        times.array[(times.starts + panel.extents - 1).clip(0, times.n_steps - 1)]
        if panel.cutoffs is None
        else panel.cutoffs
    )
    ages = in_days(ends[series] - times.array[times.starts[series] + steps]).clip(0)
    return panel._with(storage=storage), ages
