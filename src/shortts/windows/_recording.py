"""Reading one recording, with time down its rows, and taking windows from it."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from shortts._runtime.memory import allocate
from shortts._typing import Array
from shortts.panel import (
    Panel,
    as_numbers,
    column_names,
    frame_numbers,
    id_and_time,
    refuse_long_table,
)

# The values copied at a time: indexing makes a temporary array, which should stay in the cache.
_COPY_SIZE = 2**16
_LONG_TABLE_REMEDY = (
    "Windows would run from one id into the next. Pass the measurements to Windower.cut with the "
    "ids as groups=, or make one series of each id with shortts.from_long."
)
_COLUMN_REMEDY = (
    "Leave the column out of X, or convert it to numbers. If it holds times, ids or labels, pass "
    "its values to Windower.cut as times=, groups= or y."
)


def read_numbers(X: Any, name: str) -> Array:
    """X as a numeric array, with NaN for missing values. A numeric array is not copied."""
    if sparse.issparse(X):
        raise TypeError(f"{name} is sparse, and must be dense. Call its toarray method.")
    if (numbers := frame_numbers(X)) is not None:
        return numbers
    # Converted as a whole, a frame may turn its dates into numbers.
    for column in column_names(X) or ():
        _refuse_text(np.asarray(X[column]), f"Column {column!r} of {name}", _COLUMN_REMEDY)
    try:
        values = np.atleast_1d(np.asanyarray(X))
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length, and must be alike.") from None
    _refuse_text(values, name, "Pass only numbers, and keep times, ids and labels apart from them.")
    return as_numbers(values)


def _refuse_text(values: Array, name: str, remedy: str) -> None:
    if values.dtype.kind not in "fiubc":
        for at, value in np.ndenumerate(values):
            is_time = isinstance(value, np.datetime64 | np.timedelta64)
            if is_time or isinstance(value, str | bytes) or hasattr(value, "isoformat"):
                raise ValueError(
                    f"{name} contains text or a date, {str(value)[:40]!r}, in row {at[0]}. {remedy}"
                )


def variable_names(X: Any) -> tuple[str, ...] | None:
    """The columns of a data frame, if all are strings."""
    columns = column_names(X)
    return tuple(columns) if columns and all(isinstance(x, str) for x in columns) else None


def refuse_column_names(X: Any, **given: Any) -> None:
    """`from_long` takes the names of columns, where `cut` takes their values."""
    names = variable_names(X) or ()
    for role, value in given.items():
        is_list = isinstance(value, list) and 0 < len(value) <= len(names) and len(value) != len(X)
        if isinstance(value, str) or (is_list and all(str(x) in names for x in value)):
            raise ValueError(
                f"{role} takes a value for each step, not a column's name. Pass {role}="
                f"df[{value!r}], and as X only the columns of numbers that the windows should hold."
            )


def read_recording(X: Any, *, allow_1d: bool = False) -> Array:
    """X as a (steps, variables) array. It may still hold infinity."""
    if (columns := column_names(X)) and None not in id_and_time(tuple(columns)):
        refuse_long_table(columns, np.asarray(X), _LONG_TABLE_REMEDY)
    recording = None if isinstance(X, Panel) else read_numbers(X, "Windower's X")
    if recording is None or recording.ndim > 2:
        raise ValueError(
            f"Windower takes one recording of shape (steps, variables); got shape {np.shape(X)}. "
            "For many series, use shortts.WindowedClassifier or shortts.WindowedRegressor."
        )
    if recording.ndim == 1 and not allow_1d:
        raise ValueError(
            f"Windower takes one recording of shape (steps, variables); got shape "
            f"{recording.shape}. Reshape your data: X.reshape(-1, 1) makes one variable."
        )
    if recording.ndim == 2 and not recording.shape[1]:
        raise ValueError(
            f"Windower's X is empty: it has 0 feature(s) (shape={recording.shape}) while a "
            "minimum of 1 is required."
        )
    return recording[:, None] if recording.ndim == 1 else recording


def take_windows(recording: Array, starts: range | Array, length: int, flatten: bool) -> Array:
    """The windows at the rising `starts`: a read-only view if strides can describe them."""
    count, n_variables = len(starts), recording.shape[1]
    shape = (count, n_variables * length) if flatten else (count, n_variables, length)
    if not count:
        return np.empty(shape, recording.dtype)
    views, index = sliding_window_view(recording, length, axis=0), _as_slice(starts)
    # A flat row steps through time and then through variables, which one stride rarely covers.
    if isinstance(index, slice) and (not flatten or 1 in (n_variables, length)):
        return views[index].reshape(shape)
    out = allocate(
        (count, n_variables, length),
        recording.dtype,
        what="The windows",
        remedy="Use a longer stride, or flatten=False on one unbroken recording for a view.",
    )
    if isinstance(index, slice):
        out[:] = views[index]
    else:
        batch = max(1, _COPY_SIZE // (n_variables * length))
        for first in range(0, count, batch):
            out[first : first + batch] = views[index[first : first + batch]]
    return out.reshape(shape)


def _as_slice(starts: range | Array) -> slice | Array:
    """Evenly spaced starts as a slice, and any others as they are."""
    step = starts[1] - starts[0] if len(starts) > 1 else 1
    if isinstance(starts, range) or (np.diff(starts) == step).all():
        return slice(starts[0], starts[-1] + 1, step)
    return starts
