"""Spans of time, and times as numbers."""

import datetime
import math
import re
from numbers import Real
from typing import Any

import numpy as np

from shortts._typing import Array

_UNITS = {
    "W": ("w", "week", "weeks"),
    "D": ("d", "day", "days"),
    "h": ("h", "hour", "hours"),
    "m": ("min", "minute", "minutes"),
    "s": ("s", "sec", "second", "seconds"),
    "ms": ("ms",),
    "us": ("us",),
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words}
_KINDS = {"M": "dates", "m": "durations", "O": "labels", "U": "labels"}
_SPAN = re.compile(r"\s*(\d+\.?\d*)\s*([a-zA-Z]+)\s*")
_MICROSECOND = np.timedelta64(1, "us")


def time_kind(times: Array) -> str:
    return _KINDS.get(times.dtype.kind, "numbers")


def read_span(span: Any, name: str, kind: str, *, allow_zero: bool = False) -> Any:
    """A number if the times are of that `kind`, and otherwise a timedelta64."""
    found = span
    if isinstance(span, str) and (match := _SPAN.fullmatch(span)) and match[2].lower() in _UNIT_OF:
        unit = np.timedelta64(1, _UNIT_OF[match[2].lower()])  # type: ignore[call-overload]
        found = round(float(match[1]) * (unit / _MICROSECOND)) * _MICROSECOND
    elif isinstance(span, datetime.timedelta):
        found = np.timedelta64(span, "us")
    if isinstance(found, np.timedelta64):
        suits = kind in ("dates", "durations") and np.datetime_data(found.dtype)[0] not in "YM"
    else:
        is_number = isinstance(found, Real) and not isinstance(found, bool)
        suits = is_number and math.isfinite(found) and (kind == "numbers" or found == 0)
    if not (suits and (found > 0 * found or (allow_zero and found == 0 * found))):
        wanted = 'a timedelta or text such as "30D", "12h" or "15min" (months vary: use days)'
        raise ValueError(
            f"The times are {kind}, so {name} must be a positive span: "
            f"{'a number in their unit' if kind == 'numbers' else wanted}; got {span!r}."
        )
    return found


def span_label(span: Any) -> str:
    """Such as 30D, 90min or 2.5."""
    if not isinstance(span, np.timedelta64):
        return f"{span:.12g}"
    sizes = {unit: span / np.timedelta64(1, unit) for unit in list(_UNITS)[1:]}  # type: ignore[call-overload]
    unit = next((unit for unit, size in sizes.items() if size % 1 == 0), "us")
    return f"{sizes[unit]:.12g}{'min' if unit == 'm' else unit}"


def in_days(times: Array) -> Array:
    """Numbers as they are, durations in days, and dates in days since 1970."""
    if times.dtype.kind == "M":
        times = times - np.datetime64(0, "D")
    if times.dtype.kind == "m":
        return times / np.timedelta64(1, "D")
    if times.dtype.kind == "O":
        raise ValueError(
            f"Times such as {times[0]!r} have no size, so they cannot be a channel. Convert them "
            "to numbers, dates or durations."
        )
    return times.astype(np.float64)
