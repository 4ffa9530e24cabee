"""Series that take some of their parts from one series, and the rest from a background series."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shortts._typing import Array
from shortts.inspection._joining import covariate_columns, joined
from shortts.inspection._shuffling import end_times, span_edges, span_of, step_ages, step_edges
from shortts.panel import Packed, Padded, Panel, Sparse, counts_before, has_own_times, ranks

# Floating-point times that agree in this many digits are one time.
_DIGITS = 13


class Pairs(NamedTuple):
    """One series lined up with each of some background series, on the steps that either has."""

    row: int
    others: Array
    may_differ: Array  # For each pair and part.
    pair: Array  # For each step: its pair,
    is_common: Array  # whether both series have it,
    times: Any  # and for records at uneven times, when it is.
    values: Array  # In the order of the steps,
    channels: Array
    steps: Array
    origins: Array  # with their flat positions in (pairs, [other, row], parts).


class Mixer:
    """Swaps parts, which are each channel's spans and then the covariates.

    Its `panel` holds the background, and then the series to explain. The background alone decides
    how they are lined up and cut into spans, so no series has a say in another's explanation.
    """

    def __init__(self, background: Panel, panel: Panel, max_spans: int) -> None:
        self.panel = both = joined(background, panel)
        events, extents, n_known = both._storage, both.extents, int(background.extents.sum())
        self.in_time = has_own_times(background)
        self._is_uneven = self.in_time and background._extents is None  # Records off a grid.
        self._is_sparse = isinstance(background._storage, Sparse)
        is_padded = isinstance(background._storage, Padded) and not self._is_uneven
        self._width = background.shape[2] if is_padded else 0
        self._counts = np.bincount(events.steps, minlength=events.n_steps)
        self._firsts = counts_before(self._counts)

        # Steps of two series meet if they have the same place, and the same rank among its ties.
        if self._is_uneven:
            self._places = _offsets(both, n_known)
        else:
            self._places = ranks(extents)
            if self.in_time:  # Records line up at their ends.
                self._places = self._places - extents.repeat(extents)
        is_new = _changes(np.arange(len(both)).repeat(extents), self._places)
        self._ties = ranks(np.diff(np.flatnonzero(is_new), append=len(is_new)))

        if self.in_time:
            ages = step_ages(both)
            self.edges = _age_edges(ages[events.steps[: self._firsts[n_known]]], max_spans)
            self.edges[-1] = ages.max(initial=0)
            self._spans = span_of(ages, self.edges)
        else:
            self.edges = step_edges(int(background.lengths.max(initial=1)), max_spans)
            self.edges[-1] = both.lengths.max(initial=1)
            self._spans = span_of(self._places, self.edges)

        self.n_spans = len(self.edges) - 1
        counts = [self.n_spans] * both.n_channels + [1] * len(covariate_columns(both))
        self.groups = np.arange(len(counts)).repeat(counts)  # The channel or covariate of a part.
        n_values = np.diff(self._firsts[counts_before(extents)])
        self.sizes = n_values + extents if self._is_sparse else extents * both.n_channels

    def pairs(self, row: int, others: Array) -> Pairs:
        storage, rows = self.panel._storage, np.append(others, np.full(len(others), row))
        counts = self.panel.extents[rows]
        sources = storage.starts[rows].repeat(counts) + ranks(counts)
        side, pair = np.divmod(np.arange(len(rows)).repeat(counts), len(others))
        order = np.lexsort((self._ties[sources], self._places[sources], pair))
        sources, pair, side = sources[order], pair[order], side[order]
        is_new_time = _changes(pair, self._places[sources])
        is_new = is_new_time | _changes(self._ties[sources])
        steps, times = is_new.cumsum() - 1, None
        if self._is_uneven:
            clock: Any = self.panel._times
            found, ends = clock.array[sources], end_times(self.panel)
            times = np.minimum(found + (ends[row] - ends[others])[pair], ends[row])[is_new_time]
            moments = is_new_time.cumsum() - 1
            times[moments[side == 1]] = found[side == 1]  # The row's own times stay exact.
            times = times[moments[is_new]]

        counts, n_parts = self._counts[sources], len(self.groups)
        events = self._firsts[sources].repeat(counts) + ranks(counts)
        spans = self._spans[sources[np.roll(is_new, -1)]]  # The row's, where it has the step.
        origins = (2 * pair + side) * n_parts + spans[steps]
        origins = origins.repeat(counts) + storage.channels[events] * self.n_spans
        may_differ = np.zeros((len(others), 2, n_parts), bool)
        may_differ.flat[origins] = True
        if covariates := self.panel._covariates:
            differs = covariates.values[others] != covariates.values[row]
            may_differ[:, 0, -len(covariates.names) :] = differs
        return Pairs(
            row,
            others,
            may_differ[:, 0] | may_differ[:, 1],
            pair[is_new],
            np.bincount(steps) > 1,
            times,
            storage.array[events],
            storage.channels[events],
            steps.repeat(counts),
            origins,
        )

    def mixed(self, pairs: Pairs, kept: Array) -> tuple[Panel, Array]:
        """The series for `kept`, which marks the row's parts in (coalitions, pairs, parts).

        A series that repeats the coalition before it is made once, so their positions come too.
        """
        both, (n_coalitions, n_pairs, _) = self.panel, kept.shape
        is_new = np.ones((n_coalitions, n_pairs), bool)
        is_new[1:] = ((kept[1:] != kept[:-1]) & pairs.may_differ).any(axis=2)
        positions = np.maximum.accumulate(is_new * (is_new.cumsum().reshape(is_new.shape) - 1))
        others = np.tile(pairs.others, n_coalitions)[is_new.ravel()]

        is_taken = np.stack([~kept, kept], axis=2) & is_new[..., None, None]
        taken = np.flatnonzero(is_taken.reshape(n_coalitions, -1).take(pairs.origins, axis=1))
        n_taken = np.diff(taken.searchsorted(np.arange(n_coalitions + 1) * len(pairs.values)))
        taken -= (np.arange(n_coalitions) * len(pairs.values)).repeat(n_taken)
        steps = pairs.steps.take(taken)
        steps += (np.arange(n_coalitions) * len(pairs.pair)).repeat(n_taken)

        # A step stays if it has a value, or if both series have it.
        series, is_made = positions.take(pairs.pair, 1).ravel(), is_new.take(pairs.pair, 1)
        has_value, is_common = np.zeros(len(series), bool), (is_made & pairs.is_common).ravel()
        has_value[steps] = True
        stays, bases = has_value | is_common, np.full(len(others), pairs.row)
        if not self._is_uneven:
            # Even steps cannot be left out: they and their times are the shorter's or the longer's.
            is_long = np.bincount(series[has_value & ~is_common], minlength=len(others)) > 0
            stays |= is_long[series] & is_made.ravel()
            surplus = both.extents[others] - both.extents[pairs.row]
            bases = np.where(np.where(is_long, surplus > 0, surplus < 0), others, bases)

        places, stayed = counts_before(stays), np.flatnonzero(stays)
        starts = series[stayed].searchsorted(np.arange(len(others) + 1))
        storage = replace(
            both._storage,
            array=pairs.values.take(taken),
            steps=places.take(steps),
            channels=pairs.channels.take(taken),
            n_steps=len(stayed),
            starts=starts[:-1],
        )
        extents, panel = np.diff(starts), both[bases]
        if self._is_uneven:
            panel._times = Packed(np.tile(pairs.times, n_coalitions)[stayed], storage.starts)
        if covariates := both._covariates:
            own = kept[is_new][:, -len(covariates.names) :]
            values = np.where(own, covariates.values[pairs.row], covariates.values[others])
            panel._covariates = covariates._replace(values=values)
        panel = panel._with(storage=self._stored(storage, extents), extents=extents)
        return panel._with(lengths=extents.copy())._measured(), positions

    def _stored(self, storage: Sparse, extents: Array) -> Any:
        """Storage like the background's, as a model may count on an array's width."""
        if not self._width:
            return storage if self._is_sparse else storage.packed()
        values = storage.block(slice(None), extents)
        padding = (0, 0), (0, 0), (0, max(0, self._width - values.shape[2]))
        return Padded(np.pad(values, padding, constant_values=np.nan))


def without_gaps(panel: Panel) -> Panel:
    """The panel with its gaps filled as shortts' own estimators fill them."""
    values = np.full(panel.shape, np.nan)
    for block in panel.blocks():
        filled = block.interpolated(np.zeros(panel.n_channels), holds=bool(panel._categories))
        steps = np.arange(filled.values.shape[2])
        inside = steps < block.lengths[:, None, None]
        values[block.rows, :, : len(steps)] = np.where(inside, filled.values, np.nan)
    return panel.with_values(values)._with(extents=panel._extents)


def _age_edges(ages: Array, max_spans: int) -> Array:
    """The ages at which the spans start, and a place for the end of the last."""
    if max_spans == 1 or not len(ages):
        return np.zeros(2)
    return np.append(np.unique(span_edges(ages, np.linspace(0, 1, max_spans + 1))[:-1]), 0)


def _offsets(panel: Panel, n_known: int) -> Array:
    """The time of each step, counted from its series' end. `n_known` steps set the rounding."""
    clock: Any = panel._times
    ends = end_times(panel).repeat(panel.extents)
    if np.result_type(clock.array, ends).kind != "f":
        return -(ends - clock.array).astype(np.int64)
    largest = np.abs([clock.array[:n_known], ends[:n_known]]).max(initial=0) or 1
    return np.round(clock.array - ends, _DIGITS - int(np.ceil(np.log10(largest))))


def _changes(*keys: Array) -> Array:
    """Whether each entry differs from the one before it in any of the keys."""
    found = np.ones(len(keys[0]), bool)
    found[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return found
