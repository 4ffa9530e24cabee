"""Whom to predict and when: the ids, cutoffs, covariates and targets of a long table's series."""

import itertools
import sys
from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from shortts._typing import Array
from shortts.io._follow_up import Clock, read_follow_up
from shortts.io._table import SourceTable
from shortts.io._times import Times, read_objects
from shortts.panel import (
    NUMBER,
    Column,
    Groups,
    in_days,
    is_blank,
    is_missing,
    read_column,
    read_span,
)

# Among fewer samples, two columns may agree by chance.
_SAMPLES_TO_TELL = 20


def match_ids(
    events: SourceTable, series: Groups, samples: SourceTable, names: list[Any], must_share: bool
) -> Array:
    """The series of each sample. One with no events gets a number beyond them all."""
    own = samples.keys(names, "id")
    parts = [
        [t.column(name)[g.first_rows] for name in names]
        for t, g in ((events, series), (samples, own))
    ]
    theirs, ours = ([column.to_list() for column in columns] for columns in parts)
    for name, first, second in zip(names, theirs, ours, strict=True):
        if first and _id_kind(first[0]) != _id_kind(second[0]):
            raise ValueError(
                f"The ids in column {name!r} are of unlike types: {first[0]!r} in the table, and "
                f"{second[0]!r} in samples. Convert them to one type."
            )
    known, wanted = (
        list(zip(*ids, strict=True)) if names[1:] else ids[0] for ids in (theirs, ours)
    )
    code_of = dict(zip(known, range(len(known)), strict=True))
    codes = np.array([code_of.get(id, len(known)) for id in wanted])
    if must_share and (codes == len(known)).all():
        raise ValueError(
            f"The table and samples have no id in common in {names}: the first are {known[0]!r} "
            f"and {wanted[0]!r}. Spell the ids alike in both."
        )
    return codes[own.codes]


def _id_kind(id: Any) -> type:
    return float if isinstance(id, NUMBER) else str if isinstance(id, str) else object


def fixed_rows(
    source: SourceTable,
    name: Any,
    role: str,
    ids: list[Any],
    series: Groups,
    rows: Array | slice = slice(None),
) -> Array:
    """For each series, one of `rows` that has its one value of a column, or else -1."""
    groups = source.groups(name)
    rows = np.arange(len(series.codes))[rows]
    rows = rows[~is_blank(source.column(name)[groups.first_rows])[groups.codes[rows]]]
    found, owners = np.full(len(series.first_rows), -1), series.codes[rows]
    found[owners[::-1]] = rows[::-1]
    if (differs := groups.codes[rows] != groups.codes[found][owners]).any():
        row = rows[differs.argmax()]
        raise ValueError(
            f"The {role} column {name!r} varies within a series: {source.describe(ids, row)} has "
            f"both {source.cell(name, found[series.codes[row]])} and {source.cell(name, row)}. "
            "Give each id one value first, or make the column a channel. For a prediction at "
            "each row, pass the table as samples= too."
        )
    if role != "static" and (found < 0).any():
        raise ValueError(
            f"The {role} column {name!r} is empty for "
            f"{source.describe(ids, series.first_rows[found.argmin()])}. Fill it in, or drop that "
            f"id's rows.{' To predict for it, leave target out.' * (role == 'target')}"
        )
    return found


def read_cutoffs(source: SourceTable, cutoff: Any, rows: Array, times: Times, time: Any) -> Array:
    """The cutoff of each sample. If it is a column, their values are in `rows`."""
    if is_column(source, cutoff):
        whole = len(rows) == len(source.frame)
        found = (source if whole else source.only(rows)).times(cutoff, "cutoff")
        found, where = (
            found._replace(values=found.values[rows if whole else slice(None)]),
            f"column {cutoff!r}",
        )
    else:
        found, where = _one_cutoff(source, cutoff, times), "cutoff"
        found = found._replace(values=found.values.repeat(len(rows)))
    if times.labels:
        if (ranks := times.ranks_of(found.shown(found.values))).min() >= 0:
            return ranks
    elif found.kind == times.kind or not len(times.values):
        return found.values
    raise ValueError(
        f"The times in column {time!r} are {times.kind}, such as "
        f"{times.shown(times.values[:1])[0]}, but {where} holds {found.kind}, such as "
        f"{found.shown(found.values[:1])[0]}. Convert both to one kind, and give both a time zone "
        "or neither."
    )


def is_column(source: SourceTable, cutoff: Any) -> bool:
    return isinstance(cutoff, str) and cutoff in source.columns


def _one_cutoff(source: SourceTable, cutoff: Any, times: Times) -> Times:
    if np.ndim(cutoff) or is_missing(np.array([cutoff], object))[0]:
        raise ValueError(
            f"cutoff must be one time, or the name of a column; got {str(cutoff)[:60]}."
        )
    if times.labels:
        return Times(np.zeros(1, np.int64), labels=(cutoff,))
    try:
        if isinstance(cutoff, str) and times.period:
            cutoff = sys.modules["pandas"].Period(cutoff, times.period)
        elif isinstance(cutoff, str) and times.kind == "durations":
            cutoff = read_span(cutoff, "cutoff", times.kind, allow_zero=True)
        return read_objects([cutoff])
    except ValueError:
        raise ValueError(
            f"{source.unknown_column('cutoff', cutoff)} Nor is it a time like those of the table."
        ) from None


def read_covariate(
    source: SourceTable,
    name: Any,
    categorical: bool | None,
    rows: Array,
    cutoffs: Array | None = None,
) -> Column:
    """The column at `rows`, where -1 is a gap. A date becomes the days from it to the cutoff."""
    column, found = source.column(name), np.full(len(rows), np.nan)
    known = rows[rows >= 0]
    if isinstance(column.dtype, nw.Datetime | nw.Date) and not categorical:
        if cutoffs is None or cutoffs.dtype.kind != "M":
            raise ValueError(
                f"The covariate {name!r} holds dates, but the series have none to count from. "
                "Convert it to a number, such as an age."
            )
        has_date = rows >= 0
        has_date[has_date] = ~is_blank(column)[known]
        dates = source.only(rows[has_date]).times(name).values
        found[has_date] = in_days(cutoffs[has_date] - dates) if len(dates) else ()
        return Column(np.where(found >= 0, found, np.nan))  # What is yet to come is unknown.
    found[rows >= 0], levels = read_column(column, name, categorical, known)
    return Column(found, levels)


def read_targets(
    source: SourceTable, target: Any, rows: Mapping[Any, Array], clock: Clock | None = None
) -> Array:
    """One column of targets, several side by side, or for a tuple of two the time to an event."""
    for name, at in rows.items():
        if (missing := is_blank(source.column(name))[at]).any():
            raise ValueError(
                f"The target column {name!r} is empty in row {at[missing.argmax()]} (counting from "
                "0). Drop that row, or leave target out to predict for it."
            )
    if isinstance(target, tuple) and len(target) == 2:
        return read_follow_up(source, rows, clock)
    columns = [source.targets(name, at) for name, at in rows.items()]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def is_copy(column: Column, other: Array, least: int = 1) -> bool:
    """Whether a column, where it has a value, is `other`. That must show in `least` rows."""
    observed = ~np.isnan(column.values)
    values, other = column.values[observed], other[observed]
    if column.levels is not None:
        values = np.fromiter(column.levels, object)[values.astype(np.int64)]
    return len(values) >= least and bool(np.all(values == other))


def refuse_target_among(covariates: Mapping[Any, Column], y: Array, names: list[Any]) -> None:
    for (name, column), (j, target) in itertools.product(covariates.items(), enumerate(names)):
        values = y[y.dtype.names[j]] if y.dtype.names else y.reshape(len(y), -1)[:, j]
        if is_copy(column, values, _SAMPLES_TO_TELL) and np.nanmin(column.values) < np.nanmax(
            column.values
        ):
            raise ValueError(
                f"The covariate {name!r} equals the target {target!r} in every row, such as "
                f"{values[0]} in the first, which would hand the model its answer. Take it out of "
                "static."
            )
