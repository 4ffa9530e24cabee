"""Wide tables: a row for each series, and a column for each channel and step."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from shortts._runtime.memory import allocate
from shortts.io._like import reading_of
from shortts.io._samples import read_covariate
from shortts.io._table import SourceTable, listed, refuse_target_in
from shortts.io._targets import read_targets, refuse_target_among
from shortts.panel import (
    Column,
    Covariates,
    Found,
    Origin,
    Padded,
    Panel,
    counts_before,
    from_cells,
    levels_of,
    read_column,
    refuse_sorted_as_text,
)


def from_wide(
    table: Any,
    channels: Mapping[Any, Any] | None = None,
    *,
    id: Any = None,
    target: Any = None,
    static: Any = None,
    categorical: Any = None,
    times: Any = None,
    like: Any = None,
) -> Any:
    """Turn each row of a table with several repeated measurements into one series.

    Parameters
    ----------
    table : pandas, polars or pyarrow table
        A row for each series.
    channels : mapping from a channel's name to its columns
        Each list is in time order, and all are equally long. None stands for a step at which the
        channel was not measured.
    id : column name, or a list of them, optional
        The default is the index of a pandas table.
    target : column name, a list of them, or a tuple (event, time), optional
        What is to be predicted. A tuple is the time to an event: whether it happened, and the
        length of follow-up from the end of the series, as numbers or durations.
    static : column name, or a list of them, optional
        Covariates such as age.
    categorical : name, or a list of them, optional
        Channels and covariates whose numbers are codes. Text is categorical anyway.
    times : array-like of shape (n_steps,), optional
        The time of each step.
    like : Panel or fitted estimator, optional
        Read the table as that one's training data was read. It supplies all options but `target`.

    Returns
    -------
    X : Panel
        A series for each row, in their order.
    y : ndarray of shape (n_series,) or (n_series, n_targets)
        Only with a `target`. For a tuple, a structured array with the fields "event" and "time".

    See Also
    --------
    from_long : For a table with a row for each id and time.

    Examples
    --------
    >>> import pandas as pd
    >>> from shortts import from_wide
    >>> cards = pd.DataFrame({"bill_1": [90], "bill_2": [70], "pay_1": [20], "pay_2": [30]})
    >>> from_wide(cards, {"bill": ["bill_1", "bill_2"], "pay": ["pay_1", "pay_2"]})[0]
    array([[90., 70.],
           [20., 30.]])
    """
    options = {
        "channels": channels,
        "id": id,
        "static": static,
        "categorical": categorical,
        "times": times,
    }
    if like is not None:
        given = {name: value for name, value in options.items() if value is not None}
        options = reading_of(like, "from_wide") | given
    columns = _check_channels(options["channels"])
    roles = {
        "id": listed(options["id"]),
        "static": listed(options["static"]),
        "target": listed(target),
    }
    roles["channels"] = [name for names in columns.values() for name in names if name is not None]
    source = SourceTable(table, roles)
    source.require(roles)
    source.refuse_empty()
    refuse_target_in(roles, "channels", "static")
    coded = listed(options["categorical"])
    for name in set(coded) - {*columns, *roles["static"]}:
        raise ValueError(f"categorical names {name!r}, which is no channel or covariate.")

    def kind(name: Any) -> bool | None:
        return name in coded or (None if like is None else False)

    rows = np.arange(len(source.frame))
    shape = (len(source.frame), len(columns), len(next(iter(columns.values()))))
    values = allocate(shape, np.float64, what="The series", remedy="Take the table in parts.")
    found = [_read_channel(source, names, kind(name)) for name, names in columns.items()]
    for c, channel in enumerate(found):
        values[:, c] = channel.values.T
    covariates = {name: read_covariate(source, name, kind(name), rows) for name in roles["static"]}
    index = source.frame.to_native().index if source.library.is_pandas() else None
    lengths, static = np.full(len(rows), shape[2]), Covariates.of(covariates)
    X = Panel(
        Found(Padded(values), lengths, covariates=static, categories=levels_of(found)),
        ids=_read_ids(source, roles["id"]) if roles["id"] else index,
        times=options["times"],
        channel_names=list(columns),
    )
    read = zip([*columns, *covariates], [*found, *covariates.values()], strict=True)
    coded = [name for name, column in read if column.levels is not None]
    reading = {**options, "reader": "from_wide", "channels": columns, "categorical": coded}
    X = X._with(origin=Origin(source.library.value, tuple(roles["id"])), reading=reading)
    if target is None:
        return X
    y = read_targets(source, target, dict.fromkeys(roles["target"], rows))
    refuse_target_among(covariates, y, roles["target"])
    return X, y


def _read_channel(source: SourceTable, names: list[Any], categorical: bool | None) -> Column:
    """The (steps, series) values. If one step has categories, all share their levels."""
    gap = Column(np.full(len(source.frame), np.nan))

    def read(kind: bool | None) -> list[Column]:
        return [gap if k is None else read_column(source.column(k), k, kind) for k in names]

    steps = read(categorical)
    if all(step.levels is None for step in steps):
        return Column(np.array([step.values for step in steps]))
    has_numbers = any(step.levels is None and not np.isnan(step.values).all() for step in steps)
    if has_numbers and not categorical:
        read(False)  # Raises, as the channel mixes numbers and text.
    cells = np.fromiter([None, *(label for step in steps for label in step.levels or ())], object)
    offsets = 1 + counts_before(np.array([len(step.levels or ()) for step in steps]))[:-1]
    codes = np.nan_to_num([step.values for step in steps] + offsets[:, None]).astype(np.int64)
    values, levels = from_cells(cells, codes.ravel(), names[0], True)
    return Column(values.reshape(codes.shape), levels)


def _check_channels(channels: Any) -> dict[Any, list[Any]]:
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
    for names in columns:
        refuse_sorted_as_text(tuple(names))
    return dict(zip(channels, columns, strict=True))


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
