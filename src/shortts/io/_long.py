"""Long tables: a row for each id and time."""

from typing import Any

import numpy as np

from shortts._options import check_flag
from shortts._typing import Array
from shortts.io import _steps, _times
from shortts.io._long_roles import check_roles, refuse_fixed_channels, refuse_row_names
from shortts.io._table import Groups, SourceTable, Times, is_blank, listed
from shortts.panel import Origin, Panel, with_static


def from_long(
    table: Any,
    *,
    id: Any,
    time: Any,
    values: Any = None,
    target: Any = None,
    static: Any = None,
    variable: Any = None,
    channels: Any = None,
    grid: Any = False,
    time_channel: bool = False,
) -> Any:
    """Turn a table with a row for each id and time into one series for each id.

    Rows may come in any order. Series are in the order in which their ids first appear.

    Parameters
    ----------
    table : pandas, polars or pyarrow table
    id : column name, or a list of them
        What tells the series apart. This and `time` may also be levels of a pandas index.
    time : column name
        Numbers, dates, timestamps, durations, ordered categories or ISO 8601 text.
    values : column name, or a list of them, optional
        The channels. The default is every column that has no other role. It refuses one that is
        named like an id or a row number and, with a `target`, one that is fixed for each id.
    target : column name, optional
        The label of each id. It may be left empty on some of the id's rows.
    static : column name, or a list of them, optional
        Covariates that are fixed for each id, such as sex. X is then a table for a
        `ColumnTransformer`, with a row for each id: a column of arrays for each channel, and these.
    variable : column name, optional
        For the (id, time, variable, value) form: the column that names each row's channel.
        `values` is then the one column of values.
    channels : list, optional
        The variables to keep, in order. The default is all, in order of first appearance. Pass the
        training panel's `channel_names` for new data, which may lack some.
    grid : bool or array-like of times, default=False
        By default a series' steps are its own times. With True they are all the times in the
        table, so a skipped visit is a gap. Give the times themselves to line new data up with the
        training data.
    time_channel : bool, default=False
        Add the time as a last channel. Durations are in days, and dates in days since the
        series' first row.

    Returns
    -------
    X : Panel, or with `static` a table of the same library
        Zone-aware times are in UTC in `X.times`.
    y : ndarray of shape (n_series,)
        Only with a `target`.

    See Also
    --------
    Panel.to_long, from_wide

    Examples
    --------
    >>> import pandas as pd
    >>> from shortts import from_long
    >>> visits = pd.DataFrame(
    ...     {"patient": ["b", "a", "b"], "day": [30, 0, 0], "bili": [2, 5, 1], "ill": [0, 1, 0]}
    ... )
    >>> X, y = from_long(visits, id="patient", time="day", target="ill")
    >>> list(X.ids), X[0], y
    (['b', 'a'], array([[1., 2.]]), array([0, 1]))
    """
    check_flag("time_channel", time_channel)
    roles = {
        "id": listed(id),
        "time": listed(time),
        "variable": listed(variable),
        "target": listed(target),
        "static": listed(static),
        "values": listed(values),
    }
    source = SourceTable(table, roles)
    if values is None:
        taken = {name for names in roles.values() for name in names}
        roles["values"] = [name for name in source.frame.columns if name not in taken]
    check_roles(roles, channels, time_channel)
    if values is None:
        refuse_row_names(roles["values"])

    series = source.keys(roles["id"], "id")
    panel = _read_series(source, roles, series, channels, grid, time_channel)
    if values is None and target is not None and variable is None:
        refuse_fixed_channels(panel, roles["values"])
    X = panel
    if static is not None:
        rows = {
            name: _fixed_rows(source, name, "static", roles, series) for name in roles["static"]
        }
        X = with_static(panel, {name: source.column(name)[at] for name, at in rows.items()})
    if target is None:
        return X
    (name,) = roles["target"]
    return X, source.targets(name, _fixed_rows(source, name, "target", roles, series))


def _read_series(
    source: SourceTable,
    roles: dict[str, list[Any]],
    series: Groups,
    channels: Any,
    grid: Any,
    time_channel: bool,
) -> Panel:
    (time,) = roles["time"]
    times = source.times(time)
    on_grid = not isinstance(grid, bool | np.bool_) or bool(grid)
    names, codes, kept = roles["values"], None, np.s_[:]
    if roles["variable"]:
        names, codes, kept = _read_variables(source, roles["variable"][0], channels)
    if not isinstance(grid, bool | np.bool_):
        times = _place_on_grid(times, grid, time)
    labels = [*map(str, names), *[str(time)] * time_channel]
    if len(set(labels)) < len(labels):
        raise ValueError(f"The channels {labels} do not all differ. Name each once.")

    try:
        steps = _steps.arrange(
            series.codes[kept],
            times.ranks[kept],
            times.values,
            len(series.first_rows),
            codes,
            len(names),
            on_grid=on_grid,
        )
    except _steps.RepeatedStepError as error:
        rows = np.arange(len(series.codes))[kept][[error.earlier_row, error.row]]
        raise ValueError(_repeat_message(source, roles, rows)) from None

    def numbers(name: Any) -> Array:
        is_time = name == time
        return _times.as_numbers(times.values)[times.ranks] if is_time else source.numbers(name)

    if codes is None:
        values = steps.blank(len(labels))
        for name, channel in zip(names, values, strict=False):
            steps.put(numbers(name), channel)
    else:
        values = steps.spread(numbers(roles["values"][0])[kept], codes, len(labels))
    if time_channel:
        clock = numbers(time)[kept]
        if times.values.dtype.kind == "M":  # The date itself would tell a model who joined when.
            first = np.full(len(series.first_rows), np.inf)
            np.minimum.at(first, series.codes[kept], clock)
            clock -= first[series.codes[kept]]
        steps.put(clock, values[-1])
    panel = steps.panel(
        values, ids=source.ids(roles["id"], series.first_rows), channel_names=labels
    )
    order = tuple(times.values) if times.are_categories else ()
    panel._origin = Origin(source.library.value, tuple(roles["id"]), time, times.zone, order)
    return panel


def _read_variables(
    source: SourceTable, column: Any, channels: Any
) -> tuple[list[str], Array, Any]:
    """The channels' names, the channel of each row that is kept, and those rows."""
    groups = source.keys([column], "variable")
    found = list(map(str, source.column(column)[groups.first_rows].to_list()))
    if channels is None:
        return found, groups.codes, np.s_[:]
    names = list(map(str, listed(channels)))
    lacking = {name.strip().casefold(): name for name in names if name not in found}
    for name in found:
        if name not in names and (meant := lacking.get(name.strip().casefold())):
            raise ValueError(
                f"Column {column!r} has {name!r}, but channels has {meant!r}. Spell them alike."
            )
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of.get(name, -1) for name in found])[groups.codes]
    if not (kept := codes >= 0).any():
        raise ValueError(
            f"Column {column!r} has none of the channels {names}. It has {found[:20]}."
        )
    return names, codes[kept], kept


def _place_on_grid(times: Times, grid: Any, column: Any) -> Times:
    points = np.asarray(grid)
    if points.ndim != 1:
        raise ValueError(f"grid must be True, False or a sequence of times; got {grid!r}.")
    if times.values.dtype == object:  # Categories and the like take the grid's order.
        points = points.astype(object)
        place_of = {point: place for place, point in enumerate(points)}
        places = np.array([place_of.get(value, -1) for value in times.values])
    else:
        if points.dtype.kind in "OU" and len(points):
            try:
                points = _times.from_objects(points.tolist())[0]
            except _times.UnreadableTimeError as error:
                raise ValueError(f"In grid, {error}") from None
        points = np.unique(points)
        kinds = {points.dtype.kind, times.values.dtype.kind}
        if not len(points) or (len(kinds) > 1 and not kinds <= set("iuf")):
            raise ValueError(
                f"grid must hold times like those of column {column!r}, such as "
                f"{times.values[0]}; got {points[:3]}."
            )
        places = np.searchsorted(points, times.values).clip(max=len(points) - 1)
        places[points[places] != times.values] = -1
    if places.min() < 0:
        raise ValueError(
            f"Column {column!r} has the time {times.values[places.argmin()]}, which is not on the "
            "grid. Round the times to the grid, drop those rows, or add the time to grid."
        )
    return times._replace(values=points, ranks=places[times.ranks])


def _repeat_message(source: SourceTable, roles: dict[str, list[Any]], rows: Array) -> str:
    where = source.describe(roles["id"] + roles["time"] + roles["variable"], rows[0])
    message = (
        f"Rows {rows[0]} and {rows[1]} (counting from 0) both have {where}, but a series has one "
        "value at each time. Drop or average the repeated rows, or add the column that tells them "
        "apart to id."
    )
    if roles["variable"]:
        return message
    return f"{message} If a column names what each row measures, pass it as variable=."


def _fixed_rows(
    source: SourceTable, name: Any, role: str, roles: dict[str, list[Any]], series: Groups
) -> Array:
    """For each series, a row that has its one value of a column, if any row has."""
    groups, rows = source.groups(name), series.first_rows
    is_known = ~is_blank(source.column(name)[groups.first_rows])
    known: Any = True
    if not is_known.all():
        known, rows = is_known[groups.codes], rows.copy()
        rows[series.codes[known]] = np.flatnonzero(known)
    if (differs := known & (groups.codes != groups.codes[rows][series.codes])).any():
        row = int(differs.argmax())
        raise ValueError(
            f"The {role} column {name!r} varies within a series: "
            f"{source.describe(roles['id'], row)} has both "
            f"{source.cell(name, rows[series.codes[row]])} and {source.cell(name, row)}. Give each "
            "id one value first, such as its last, or make the column a channel."
        )
    if role == "target" and not (has_value := is_known[groups.codes[rows]]).all():
        raise ValueError(
            f"The target column {name!r} is empty for "
            f"{source.describe(roles['id'], rows[has_value.argmin()])}. Drop that id's rows, or "
            "leave target out to predict for it."
        )
    return rows
