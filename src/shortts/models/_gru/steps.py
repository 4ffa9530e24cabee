"""Series of any length as a fixed number of steps that end at the cutoff.

A step is one of the latest events, or a bin of time, and the first also takes all earlier events.
Its statistics are differences of running totals, so a long history is read once for all its
cutoffs.
"""

from collections.abc import Iterator

import numpy as np

from shortts._base.schema import Schema, covariate_names, covariate_table, level_codes
from shortts._runtime.batches import spans
from shortts._typing import Array
from shortts.features import kind_of_time, read_histories
from shortts.panel import Panel
from shortts.tabular import State, robust_scaling

_N_QUANTILES = 256
_LIMIT = 4.0  # After robust scaling: about 14 standard deviations.
# Totals of multiples of this are exact, so no series leaves a rounding error in the next.
_RESOLUTION = 2.0**-20


def _fit_scaling(values: Array) -> State:
    ordered = np.sort(values[~np.isnan(values)])
    ranks = np.linspace(0, len(ordered) - 1, _N_QUANTILES).round().astype(np.int64)
    return robust_scaling.fit((ordered[ranks] if len(ordered) else np.zeros(1))[:, None])


def _scaled(scaling: State, values: Array) -> Array:
    scaled = robust_scaling.apply(scaling, values[:, None])[:, 0].clip(-_LIMIT, _LIMIT)
    return (scaled.astype(np.float64) / _RESOLUTION).round() * _RESOLUTION


def _with_bends(values: Array) -> list[Array]:
    """A linear map of these can treat low, usual and high values differently."""
    return [values, np.abs(values + 1), np.abs(values - 1)]


class Histories:
    """The observed values and times of a Panel, from which steps are cut."""

    def __init__(self, panel: Panel, schema: Schema | None) -> None:
        storage = panel._storage.compacted(panel.lengths)
        self.starts, self.lengths, self.extents = storage.starts, panel.lengths, panel.extents
        self.codes, self.channels = level_codes(schema, panel), []
        for c in range(panel.n_channels):
            places, values = storage.channel(c)
            seen = np.flatnonzero(~np.isnan(values))
            places = seen if isinstance(places, slice) else places[seen]
            self.channels.append((places, values[seen].astype(np.float64, copy=False)))
        self.time_kind = kind_of_time(panel)
        series, _ = read_histories(panel)
        order = np.argsort(series.rows)
        self.clock = series.clock if len(series.clock) else np.zeros(1)
        self.clock_starts, self.cutoffs = series.clock_starts[order], series.cutoffs[order]
        self.covariates, self.is_number = np.empty((len(panel), 0)), []
        if schema and (known := list(schema["covariates"].values())):
            self.covariates = covariate_table(schema, panel, keeps_gaps=True)
            sources = covariate_names(schema, keeps_gaps=True)
            self.is_number = ["levels" not in known[j] for j, _ in sources]

    def plan(self, max_steps: int) -> State:
        """The steps that suit these series, and the scaling of their numbers."""
        rows = np.flatnonzero(self.lengths)
        ages = self._ages(rows, np.zeros((len(rows), 1), np.int64))
        extents = self.extents[rows] if len(rows) else np.ones(1)
        reach = float(np.quantile(ages[ages > 0], 0.9)) if (ages > 0).any() else 0.0
        n_steps = min(max_steps, int(np.quantile(extents, 0.99, method="higher")))
        is_binned = np.quantile(extents, 0.75) > max_steps
        return {
            "time_kind": self.time_kind,
            "n_steps": n_steps,
            "bin_width": reach / n_steps if is_binned and reach else None,
            "time_unit": reach / n_steps or 1.0,
            "channels": [_fit_scaling(values) for _, values in self.channels],
            "covariates": [_fit_scaling(values) for values in self.covariates.T],
        }

    def width(self) -> int:
        """The inputs at each step."""
        channels = sum(8 if np.isnan(codes[0]) else 3 + 3 * len(codes) for codes in self.codes)
        return 3 + channels + sum(4 if is_number else 1 for is_number in self.is_number)

    def chunks(self, plan: State) -> list[Array]:
        """The rows in parts that are small, and whose events lie close together."""
        order = np.argsort(self.starts, kind="stable")
        return [order[part] for part in spans(len(order), plan["n_steps"] * self.width())]

    def inputs(self, plan: State, rows: Array) -> Array:
        """The (rows, steps, inputs) float32 array."""
        out = np.empty((self.width(), len(rows), plan["n_steps"]), np.float32)
        for place, column in zip(out, self._columns(plan, rows), strict=True):
            place[:] = column
        return out.transpose(1, 2, 0)

    def _ages(self, rows: Array, events: Array) -> Array:
        """How long before its cutoff each of a row's events lies, or 0 if it has no such event."""
        times = self.clock.take(self.clock_starts[rows, None] + events, mode="clip")
        exists = (events >= 0) & (events < self.lengths[rows, None])
        return np.where(exists, self.cutoffs[rows, None] - times, 0)

    def _ends(self, plan: State, rows: Array) -> Array:
        """The number of a row's events up to the end of each step."""
        steps_left, lengths = np.arange(plan["n_steps"])[::-1], self.lengths[rows, None]
        if plan["bin_width"] is None:
            return (self.extents[rows, None] - steps_left).clip(0, lengths)
        # A binary search in every row's times at once.
        ends = np.zeros((len(rows), len(steps_left)), np.int64)
        for stride in 2 ** np.arange(int(lengths.max()).bit_length())[::-1]:
            is_earlier = self._ages(rows, ends + stride - 1) >= steps_left * plan["bin_width"]
            ends += stride * (is_earlier & (ends + stride <= lengths))
        return ends

    def _columns(self, plan: State, rows: Array) -> Iterator[Array]:
        ends = self._ends(plan, rows)
        ages, earlier_ages = self._ages(rows, ends - 1), self._ages(rows, ends - 2)
        for span in (ages, earlier_ages - ages):
            yield np.log1p((span / plan["time_unit"]).clip(0, 1e4))
        yield ends > 0
        edges = self.starts[rows, None] + np.pad(ends, ((0, 0), (1, 0)))
        for (places, values), codes, scaling in zip(
            self.channels, self.codes, plan["channels"], strict=True
        ):
            bounds = np.searchsorted(places, edges)
            values, bounds = values[bounds.min() : bounds.max()], bounds - bounds.min()
            so_far = bounds[:, 1:] - bounds[:, :1]
            yield from (np.log1p(np.diff(bounds)), np.log1p(so_far) / 2, so_far > 0)
            if np.isnan(codes[0]):
                mean, *others = _statistics(_scaled(scaling, values), bounds)
                yield from (*_with_bends(mean), *others)
            else:
                for code in codes:
                    yield from _statistics(values == code, bounds)
        for values, is_number, scaling in zip(
            self.covariates[rows].T, self.is_number, plan["covariates"], strict=True
        ):
            if is_number:
                yield from _with_bends(np.nan_to_num(_scaled(scaling, values))[:, None])
            yield (np.isnan(values) if is_number else values)[:, None]


def _statistics(values: Array, bounds: Array) -> tuple[Array, Array, Array]:
    """Each step's mean, the last value so far and the mean so far. A gap takes that last value."""
    values = np.append(0.0, values)
    totals, counts, so_far = values.cumsum()[bounds], np.diff(bounds), bounds[:, 1:] - bounds[:, :1]
    last = np.where(so_far, values[bounds[:, 1:]], 0)
    mean = np.where(counts, np.diff(totals) / counts.clip(1), last)
    return mean, last, (totals[:, 1:] - totals[:, :1]) / so_far.clip(1)
