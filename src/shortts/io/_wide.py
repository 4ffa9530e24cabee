"""Wide tables: a row for each series, and a column for each channel and step."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from shortts._runtime.memory import allocate
from shortts.io._table import SourceTable, is_blank, listed, refuse_target_in
from shortts.panel import Origin, Panel, is_sorted_as_text, with_static


def from_wide(
    table: Any,
    channels: Mapping[Any, Any],
    *,
    id: Any = None,
    target: Any = None,
    static: Any = None,
    times: Any = None,
) -> Any:
    """Turn each row of a table with several repeated measurements into one series.

    Parameters
    ----------
    table : pandas, polars or pyarrow table
    channels : mapping from a channel's name to its columns
        Each list is in time order, and all are equally long. None stands for a step at which the
        channel was not measured.
    id : column name, or a list of them, optional
        The default is the index of a pandas table.
    target : column name, optional
    static : column name, or a list of them, optional
        Covariates such as age. X is then a table for a `ColumnTransformer`: a column of arrays
        for each channel, and these.
    times : array-like of shape (n_steps,), optional
        The time of each step.

    Returns
    -------
    X : Panel, or with `static` a table of the same library
    y : ndarray of shape (n_series,)
        Only with a `target`.

    See Also
    --------
    from_long

    Examples
    --------
    >>> import pandas as pd
    >>> from shortts import from_wide
    >>> cards = pd.DataFrame({"bill_1": [90], "bill_2": [70], "pay_1": [20], "pay_2": [30]})
    >>> from_wide(cards, {"bill": ["bill_1", "bill_2"], "pay": ["pay_1", "pay_2"]})[0]
    array([[90., 70.],
           [20., 30.]])
    """
    columns = _check_channels(channels)
    ids, statics, targets = listed(id), listed(static), listed(target)
    measured = [name for names in columns for name in names if name is not None]
    roles = {"channels": measured, "id": ids, "static": statics, "target": targets}
    source = SourceTable(table, roles)
    if len(targets) > 1:
        raise ValueError(f"target must name one column; got {targets}.")
    refuse_target_in(roles, "channels", "static")

    rows = np.arange(len(source.frame))
    values = allocate(
        (len(columns), len(columns[0]), len(rows)),
        np.float64,
        what="The series",
        remedy="Take the table in parts.",
    )
    for channel, names in zip(values, columns, strict=True):
        for step, name in zip(channel, names, strict=True):
            step[:] = np.nan if name is None else source.numbers(name)
    index = source.frame.to_native().index if source.library.is_pandas() else None
    X = panel = Panel(
        np.ascontiguousarray(values.transpose(2, 0, 1)),
        ids=_read_ids(source, ids) if ids else index,
        times=times,
        channel_names=list(channels),
    )
    panel._origin = Origin(source.library.value, tuple(ids))
    if static is not None:
        X = with_static(panel, {name: source.column(name) for name in statics})
    if target is None:
        return X
    if (missing := is_blank(source.column(targets[0]))).any():
        raise ValueError(
            f"The target column {targets[0]!r} is empty in row {missing.argmax()} (counting from "
            "0). Drop that row, or leave target out to predict for it."
        )
    return X, source.targets(targets[0], rows)


def _check_channels(channels: Any) -> list[list[Any]]:
    if not isinstance(channels, Mapping) or any(isinstance(c, Set) for c in channels.values()):
        raise TypeError(
            "channels must map each channel's name to a list of its columns in time order, as in "
            f"{{'bill': ['bill_1', 'bill_2'], 'pay': ['pay_1', 'pay_2']}}; got {channels!r}."
        )
    columns = list(map(listed, channels.values()))
    if len(set(map(len, columns))) != 1 or not columns[0]:
        sizes = dict(zip(channels, map(len, columns), strict=True))
        raise ValueError(
            f"Every channel needs one column for each step, but their numbers are {sizes}. Put "
            "None at the steps that a channel lacks."
        )
    for names in filter(is_sorted_as_text, columns):
        raise ValueError(
            f"The columns {names} are sorted as text, in which 10 comes before 2, but they must be "
            "in time order. List them by their numbers."
        )
    return columns


def _read_ids(source: SourceTable, names: list[Any]) -> Any:
    groups = source.keys(names, "id")
    if len(groups.first_rows) < len(groups.codes):
        row = int((groups.codes != np.arange(len(groups.codes))).argmax())
        raise ValueError(
            f"Rows {groups.codes[row]} and {row} (counting from 0) both have "
            f"{source.describe(names, row)}, but a wide table has one row for each id. Drop one, "
            "or use shortts.from_long if there is a row for each id and time."
        )
    return source.ids(names, groups.first_rows)
