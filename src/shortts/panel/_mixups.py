"""Frames whose columns are not the steps of a series, as their values show."""

import re
from numbers import Integral, Real
from typing import Any

import numpy as np

from shortts._typing import Array
from shortts.panel._headings import (
    id_and_time,
    name_steps,
    names_rows,
    names_time,
    refuse_sorted_as_text,
    stem,
)
from shortts.panel._storage import ranks

LONG_TABLE_REMEDY = "For a long table, with a row for each id and time, use shortts.from_long."
# In fewer rows, a column may count up, stand still or equal another by chance.
ROWS_TO_TELL = 20


def _codes(values: Array) -> Array | None:
    """A number for each distinct value, if they are text or whole numbers, as ids are."""
    if values.dtype.kind in "OUS":
        if not all(isinstance(value, str | Integral) for value in values):
            are_numbers = all(isinstance(value, Real) for value in values)
            return _codes(values.astype(np.float64)) if are_numbers else None
        values = values.astype(str)
    elif values.dtype.kind not in "fiu" or not np.array_equal(values, np.round(values)):
        return None
    return np.unique(values, return_inverse=True)[1]


def numbers_rows(name: Any, values: Array) -> bool:
    """Whether a column tells the rows apart. If it just counts them, it needs no telling name."""
    if not names_rows(name):
        if len(values) < ROWS_TO_TELL or values.dtype.kind not in "fiu":
            return False
        return values[:2].tolist() in ([0, 1], [1, 2]) and bool((np.diff(values) == 1).all())
    codes = _codes(values)
    return codes is not None and 1 < len(values) == codes.max() + 1


def refuse_long_table(columns: list[Any], cells: Array, remedy: str) -> None:
    """Raise if columns named like an id and a time hold ids that recur, each time at another."""
    id, time = id_and_time(tuple(columns))
    if id is None or time is None or (ids := _codes(cells[:, columns.index(id)])) is None:
        return
    pairs = set(zip(ids.tolist(), cells[:, columns.index(time)].tolist(), strict=True))
    n_runs, n_ids = np.count_nonzero(np.diff(ids)) + 1, ids.max(initial=0) + 1
    if 1.5 * n_ids <= len(ids) and (len(pairs) == len(ids) or n_runs == n_ids):
        raise ValueError(
            f"X has the columns {id!r} and {time!r}, and each id has several rows, so it is a long "
            f"table. {remedy}"
        )


def refuse_other_than_steps(frame: Any, columns: list[Any], cells: Array) -> None:
    refuse_long_table(columns, cells, f"Each row of X must be one series. {LONG_TABLE_REMEDY}")
    id = id_and_time(tuple(columns))[0]
    j = 0 if id is None else columns.index(id)
    is_id = cells.size and numbers_rows(columns[j], cells[:, j])
    if is_id and stem(columns[j]) != stem(columns[j - 1]):
        raise ValueError(
            f"Column {columns[j]!r} has another whole number or name in each row, as an id or a "
            "row number does, but every column of X is read as a step. Drop it or make it the "
            "index."
        )
    refuse_sorted_as_text(tuple(columns))
    if getattr(getattr(frame, "index", None), "nlevels", 1) > 1:
        _refuse_long_index(frame.index, columns)


def time_level(index: Any) -> int | None:
    """The level of a pandas index that holds times, or numbers that are named as such."""
    for level in reversed(range(index.nlevels)):
        values = index.get_level_values(level)
        is_text = len(values) and isinstance(values[0], str) and re.match(r"\d{4}-\d\d", values[0])
        is_time = values.inferred_type.startswith(("date", "period", "timedelta"))
        if is_text or is_time or (values.dtype.kind in "iuf" and names_time(values.name)):
            return level
    return None


def counts_within_ids(index: Any) -> bool:
    """Whether the last level of a pandas index runs 0, 1, 2, ... or 1, 2, 3, ... for each id."""
    steps, ids = np.asarray(index.get_level_values(-1)), index.droplevel(-1).factorize()[0]
    if steps.dtype.kind not in "iu" or (np.diff(ids) < 0).any():
        return False
    return steps[0] in (0, 1) and np.array_equal(steps - steps[0], ranks(np.bincount(ids)))


def _refuse_long_index(index: Any, columns: list[Any]) -> None:
    level = time_level(index)
    are_numbered = columns == list(range(len(columns)))
    if level is None and not are_numbered and counts_within_ids(index):
        level = index.nlevels - 1
    if level is None or (name_steps(columns) and not are_numbered):
        return
    if not index.droplevel(level).is_unique:
        raise ValueError(
            f"X is indexed by {list(index.names)}, with several times for each id, but each row "
            f"of X must be one series. {LONG_TABLE_REMEDY} If the columns are steps, pass "
            "X.to_numpy()."
        )
