"""Time to an event as a target: whether the event came, and how long after the cutoff."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from shortts._typing import Array
from shortts.io._table import SourceTable
from shortts.io._times import Times
from shortts.panel import NUMBER, in_days

_FIELDS = [("event", bool), ("time", np.float64)]


class Clock(NamedTuple):
    """The times of a long table, the name of their column, and each sample's cutoff."""

    times: Times
    name: Any
    cutoffs: Array | None


def is_survival(y: Any) -> bool:
    """Whether y is a structured array, as scikit-survival's targets are."""
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def read_survival(y: Any, owner: str) -> Array:
    """y, whatever its two fields are called, with the fields "event" and "time"."""
    if not is_survival(y) or y.ndim != 1 or len(y.dtype) != 2:
        raise ValueError(
            f"{owner} models the time to an event, so y must be a structured array of (event, "
            "time). Make it with shortts.from_long(..., target=(event, time)), as a tuple, or with "
            "sksurv.util.Surv. For classes or numbers, use a classifier or a regressor."
        )
    event, time = (y[name] for name in y.dtype.names)
    if event.dtype != bool or time.dtype.kind not in "fiu":
        raise ValueError(
            "The fields of y must be the event, as True or False, and then the time, as a number; "
            f"got {y.dtype}. Make y with sksurv.util.Surv.from_arrays(event, time)."
        )
    if not (is_valid := np.isfinite(time) & (time >= 0)).all():
        raise ValueError(
            f"The times in y must be finite and from 0 up, but row {is_valid.argmin()} has "
            f"{time[is_valid.argmin()]}. Correct it, or leave that row out of X and y."
        )
    return y.astype(_FIELDS)


def read_follow_up(source: SourceTable, rows: Mapping[Any, Array], clock: Clock | None) -> Array:
    """The structured y of an event column and a time column, each with its samples' rows."""
    (event, event_rows), (time, time_rows) = rows.items()
    y = np.empty(len(time_rows), _FIELDS)
    y["event"] = _read_events(source, event, event_rows)
    try:
        ends = source.only(time_rows).times(time)
    except ValueError as error:
        raise ValueError(f"The target column {time!r} must hold times. {error}") from None
    cutoffs = _cutoffs_to_subtract(ends, time, clock)
    y["time"] = in_days(ends.values if cutoffs is None else ends.values - cutoffs)
    # An event at the cutoff is known by then, but follow-up may well stop there.
    over = y["time"] < 0
    if cutoffs is not None:
        over |= (y["time"] == 0) & y["event"]
    if over.any():
        row = time_rows[over.argmax()]
        example = f"row {row} (counting from 0) has {source.cell(time, row)}"
        if cutoffs is None:
            raise ValueError(
                f"The target column {time!r} is a length of follow-up, but {example}, so it ended "
                f"before the cutoff. Drop such samples, of which there are {over.sum():,}."
            )
        are_dates = ends.values.dtype.kind == "M"
        hint = "" if are_dates else " If it counts from the cutoff already, add the cutoff to it."
        raise ValueError(
            f"For {over.sum():,} of {len(y):,} samples, the follow-up in column {time!r} ended "
            f"before the cutoff, or with an event at it: {example}, and its cutoff is "
            f"{cutoffs[over.argmax()]}. Nothing is left to predict for them. Pass as samples= only "
            f"those whose {time!r} is later than their cutoff.{hint}"
        )
    return y


def _read_events(source: SourceTable, name: Any, rows: Array) -> Array:
    values = source.targets(name, rows)
    is_valid = [isinstance(x, NUMBER) and x in (0, 1) for x in values.tolist()]
    if not all(is_valid):
        row = rows[is_valid.index(False)]
        raise ValueError(
            f"A tuple as target is (event, time), so column {name!r} must be True or 1 where the "
            f"event happened, and otherwise False or 0. Row {row} (counting from 0) has "
            f"{source.cell(name, row)}. Make such a column by comparing it with the value that "
            "marks the event. For two targets of another kind, pass a list."
        )
    return values.astype(bool)


def _cutoffs_to_subtract(ends: Times, name: Any, clock: Clock | None) -> Array | None:
    """Times of the table's own kind are on its clock. Other numbers and durations are lengths."""
    if clock is not None and ends.kind == clock.times.kind != "labels":
        if clock.cutoffs is None:
            raise ValueError(
                f"The time to an event counts from a cutoff, and there is none. Without one, a "
                f"series runs on towards its {name!r}, and its length gives the answer away. Pass "
                "cutoff=, with the time at which the prediction is made."
            )
        return clock.cutoffs
    if ends.kind in ("numbers", "durations"):
        return None
    own = "" if clock is None else f", or {clock.times.kind} as column {clock.name!r} does"
    raise ValueError(
        f"The target column {name!r} holds {ends.kind}, such as {ends.shown(ends.values[:1])[0]}. "
        f"Convert it to hold the length of follow-up, as numbers or durations{own}."
    )
