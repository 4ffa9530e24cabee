"""The stages of `from_long`: roles, times, events, values, steps, and then the Panel."""

from dataclasses import replace
from typing import Any

import numpy as np

from shortts._typing import Array
from shortts.io import _channels, _cutoffs, _grids, _samples, _targets
from shortts.io._events import Events, Steps, Values, own_steps
from shortts.io._follow_up import Clock
from shortts.io._long_roles import check_roles, guess_value_column, refuse_row_names
from shortts.io._table import SourceTable, listed
from shortts.io._times import Times
from shortts.panel import (
    Column,
    Covariates,
    Found,
    Origin,
    Panel,
    in_days,
    read_column,
    read_span,
    time_kind,
)


class LongReader:
    def __init__(
        self, table: Any, samples: Any, target: Any, options: dict[str, Any], is_serving: bool
    ) -> None:
        self.options, self.is_serving, self.has_samples = options, is_serving, samples is not None
        self.target = target
        roles = {k: listed(options[k]) for k in ("id", "time", "variable", "static", "values")}
        self.roles = roles = {**roles, "target": listed(target)}
        cutoff = [options["cutoff"]] if isinstance(options["cutoff"], str) else []
        named = {**roles, "cutoff": cutoff}
        self.source = SourceTable(table, named)
        self.about = self.source  # The table with the cutoffs, covariates and targets.
        if self.has_samples:
            self.about = SourceTable(samples, named, "samples table")
        self.about.refuse_empty()
        if not is_serving:
            self.source.refuse_empty()
        self.guesses_values = options["values"] is None
        if self.guesses_values:
            own = ["id", "time", "variable", "cutoff"]
            if not self.has_samples:
                own += ["static", "target"]
            taken = {name for role in own for name in named[role]}
            roles["values"] = [name for name in self.source.columns if name not in taken]
        self._settle_roles()
        self.series = self.source.keys(roles["id"], "id")
        self.sample_rows = (
            np.arange(len(self.about.frame)) if self.has_samples else self.series.first_rows
        )

    def _settle_roles(self) -> None:
        """Check that the columns are there and may play their roles, and guess any values."""
        roles, options = self.roles, self.options
        self.source.require({k: roles[k] for k in ("id", "time", "variable")})
        has_some = not set(roles["values"]).isdisjoint(self.source.columns)
        if not (self.is_serving and has_some and not roles["variable"]):  # Else they are gaps.
            self.source.require({"values": roles["values"]})
        self.about.require({k: roles[k] for k in ("id", "static", "target")})
        if self.guesses_values and roles["variable"]:
            roles["values"] = guess_value_column(self.source, roles)
        check_roles(roles, options["channels"], self.has_samples)
        if self.guesses_values:
            refuse_row_names(self.source, roles["values"])

    def _kinds(self, name: Any) -> bool | None:
        is_listed = str(name) in map(str, listed(self.options["categorical"]))
        return is_listed or (False if self.is_serving else None)

    def _counts_events(self) -> bool:
        return not (self.roles["values"] or self.roles["variable"] or self.options["time_channel"])

    def _rows(self, name: Any, role: str, among: Array | slice = slice(None)) -> Array:
        """For each sample, the row of `about` that has its value of a column."""
        if self.has_samples:
            return self.sample_rows
        return _samples.fixed_rows(self.source, name, role, self.roles["id"], self.series, among)

    def read(self) -> Any:
        self._read_times()
        events = self._events()
        covariates = {name: self._covariate(name, events) for name in self.roles["static"]}
        y, targets = None, self.roles["target"]
        if targets:
            rows = {name: self._rows(name, "target") for name in targets}
            clock = Clock(self.times, self.roles["time"][0], self.cutoffs)
            y = _targets.read_targets(self.about, self.target, rows, clock)
            _targets.refuse_target_among(covariates, y, targets)
        values, events = self._values(events)
        X = self._panel(*self._steps(events, values), values.names, covariates)
        X = X._with(reading=self._reading(values, covariates))
        return X if y is None else (X, y)

    def _read_times(self) -> None:
        """The events' times, and the grid, cutoffs and lookback in their terms."""
        (time,), options = self.roles["time"], self.options
        times, grid, cutoff = self.source.times(time), options["grid"], options["cutoff"]
        self.points: Any = np.asarray(grid) if np.ndim(grid) else None
        if self.points is not None and len(times.values):
            self.points, times = _grids.read_points(grid, times, time)
        self.cutoffs: Any = None
        if cutoff is not None:
            is_column = _cutoffs.is_column(self.about, cutoff)
            rows = self._rows(cutoff, "cutoff") if is_column else self.sample_rows
            self.cutoffs = _cutoffs.read_cutoffs(self.about, cutoff, rows, times, time)
        if not len(times.values):  # An empty column may have any type.
            times = Times(np.zeros(0, options["time_type"]))
        self.times = times
        self.kind = "labels" if times.labels else time_kind(times.values)
        self.lookback = self.span = None
        if options["lookback"] is not None:
            self.lookback = read_span(options["lookback"], "lookback", self.kind)
        if _grids.is_span(grid):
            self.span = read_span(grid, "grid, unless True, False or a list of times,", self.kind)

    def _covariate(self, name: Any, events: Events) -> Column:
        rows = self._rows(name, "static", slice(None) if self.cutoffs is None else events.rows)
        return _samples.read_covariate(self.about, name, self._kinds(name), rows, self.ends)

    def _panel(
        self,
        steps: Steps,
        categories: dict[int, Any],
        names: list[str],
        covariates: dict[Any, Column],
    ) -> Panel:
        times, (time,), ids = self.times, self.roles["time"], self.roles["id"]
        static = Covariates.of(covariates)
        panel = Panel(
            Found(steps.storage, steps.extents.copy(), covariates=static, categories=categories),
            ids=self.about.ids(ids, self.sample_rows),
            times=replace(steps.times, array=times.shown(steps.times.array)),
            channel_names=names,
        )
        library = self.source.library.value
        order = times.labels if times.are_categories else ()
        return panel._with(
            origin=Origin(library, tuple(ids), time, times.zone, order, times.period),
            cutoffs=None if times.labels else self.cutoffs,
            extents=None if self.points is None and self.span is None else steps.extents,
        )

    def _reading(self, values: Values, covariates: dict[Any, Column]) -> dict[str, Any]:
        """The options, with all that was worked out from the data, for like=."""
        found = {**self.options, **{role: self.roles[role] for role in ("id", "values", "static")}}
        found.update(
            reader="from_long", lookback=self.lookback, time_type=self.times.values.dtype.str
        )
        found["categorical"] = [values.names[c] for c in values.categories]
        found["categorical"] += [k for k, column in covariates.items() if column.levels is not None]
        if values.channels is not None:
            found["channels"] = values.names[:-1] if found["time_channel"] else values.names[:]
            found["lookalikes"] = values.lookalikes
        if self.points is not None or self.span is not None:
            found["grid"] = self.span if self.points is None else self.times.shown(self.points)
        if self.cutoffs is not None and not _cutoffs.is_column(self.about, found["cutoff"]):
            found["needs_cutoff"] = self.kind == "dates"
            found["cutoff"] = None if self.kind == "dates" else self.times.shown(self.cutoffs)[0]
        return found

    def _events(self) -> Events:
        """The events that are seen. This also settles the grid, and where each series `ends`."""
        series, times = self.series.codes, self.times.values
        n_series = len(self.series.first_rows)
        rows, wanted = None, np.arange(n_series)
        if self.has_samples:
            wanted = _samples.match_ids(
                self.source, self.series, self.about, self.roles["id"], not self.is_serving
            )
            is_wanted = np.bincount(wanted, minlength=n_series)[:n_series] > 0
            if not is_wanted.all():
                rows = np.flatnonzero(is_wanted[series])
                series, times = series[rows], times[rows]
        events = Events.of(series, times, rows, wanted)
        cutoffs, lookback = self.cutoffs, self.lookback
        if cutoffs is not None:
            events = events.cut(cutoffs, None if lookback is None else cutoffs - lookback)
        if not (len(events.rows) or self.is_serving):
            raise ValueError(
                "No sample has an event before its cutoff and within its lookback: the earliest "
                f"time is {times.min()}, and the first cutoff is {cutoffs[0]}. Check their units."
            )
        if isinstance(self.options["grid"], bool | np.bool_) and self.options["grid"]:
            self.points = _grids.all_times(events)
        if cutoffs is not None:
            self.ends = cutoffs
        elif self.points is not None:
            self.ends = self.points[-1:].repeat(len(wanted))
        else:
            self.ends = events.last_times()
        if cutoffs is None and lookback is not None:
            events = events.cut(None, self.ends - lookback)
        return events

    def _values(self, events: Events) -> tuple[Values, Events]:
        times = self.times
        roles, options, (time,) = self.roles, self.options, self.roles["time"]
        if times.labels and (options["time_channel"] or time in roles["values"]):
            in_days(times.shown(times.values[:1]))  # Raises.
        if options["time_channel"] and options["lookback"] is not None:
            events = events.unshared()
        if roles["variable"] and roles["values"]:
            columns = roles["variable"][0], roles["values"][0]
            left_out = options.get("lookalikes", ()) if self.is_serving else None
            values, events = _channels.variable_values(
                self.source, *columns, options["channels"], events, self._kinds, left_out
            )
        elif roles["variable"]:
            values = _channels.column_values(
                self.source, roles["variable"], events, time, lambda _: True
            )
        else:
            self._drop_copies(events)
            if self._counts_events():
                values = _channels.event_counts(events)
            else:
                values = _channels.column_values(
                    self.source, roles["values"], events, time, self._kinds
                )
            if self.guesses_values and roles["target"]:
                _channels.refuse_fixed_channels(values, events)
        known = {*values.names, *map(str, roles["static"] + roles["values"] + roles["variable"])}
        for name in listed(options["categorical"]):
            if str(name) not in known:
                raise ValueError(
                    f"categorical names {name!r}, which is no channel or covariate. They are "
                    f"{sorted(known)[:20]}."
                )
        if options["time_channel"]:
            values, events = _channels.with_time_channel(values, events, time)
        if len(set(values.names)) < len(values.names):
            raise ValueError(f"The channels {values.names} do not all differ. Name each once.")
        return values, events

    def _drop_copies(self, events: Events) -> None:
        """A channel may be named as a column of the samples, but not end in that very value."""
        roles = self.roles
        suspects = roles["target"] + roles["static"] if self.guesses_values else roles["target"]
        for name in [name for name in suspects if name in roles["values"]]:
            rows = np.flatnonzero(events.stops > events.firsts)
            rows = rows[events.is_new_time()[events.stops[rows] - 1]]  # A tie has no last value.
            last_rows = events.rows[events.stops[rows] - 1]
            last = read_column(self.source.column(name), name, True, last_rows)
            if _targets.is_copy(last, self.about.targets(name, rows)):
                if not self.guesses_values:
                    raise ValueError(
                        f"Column {name!r} is the target, and at each cutoff its channel already "
                        "has that value, which would hand the model its answer. Take it out of "
                        "values, or shift the target to a later event."
                    )
                roles["values"].remove(name)

    def _steps(self, events: Events, values: Values) -> tuple[Steps, dict[int, tuple[Any, ...]]]:
        points, aggregate, roles = self.points, self.options["aggregate"], self.roles
        has_grid = self.span is not None or points is not None
        if aggregate is None and has_grid and self._counts_events():
            aggregate = "count"
        if self.span is not None:
            layout = _grids.bin_times(events, self.span, self.ends, self.lookback)
        elif points is not None:
            nearest = points[np.searchsorted(points, events.times).clip(max=len(points) - 1)]
            is_off = nearest != events.times if aggregate is None else nearest < events.times
            if is_off.any():
                raise _grids.off_grid(self.times.shown(events.times[is_off])[0], roles["time"][0])
            layout = _grids.grid_times(points, self.ends, self.lookback, aggregate is not None)
        elif aggregate is not None:
            raise ValueError('aggregate needs bins. Pass grid too, such as grid="7D" or grid=True.')
        else:
            return own_steps(events, values), values.categories
        aggregates = _grids.read_aggregates(aggregate, values, self.options["time_channel"])
        try:
            return _grids.grid_steps(events, values, *layout, aggregates)
        except _grids.RepeatedCellError as error:
            first, second = sorted(events.rows[list(error.args)])
            where = self.source.describe(roles["id"] + roles["time"] + roles["variable"], first)
            raise ValueError(
                f"Rows {first} and {second} (counting from 0) fall on one step of the grid, that "
                f'of {where}. Say how to combine them, as with aggregate="mean". If a column '
                "names what each row measures, pass it as variable=."
            ) from None
