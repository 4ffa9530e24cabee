"""Times, however they are held, as NumPy arrays that sort in time order."""

import datetime
import decimal
import numbers
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from shortts._typing import Array
from shortts.panel import time_kind

_ISO_DATE = re.compile(r"\d{4}(-\d\d|([-/])\d\d\2\d\d([T ].+)?)")
_MONTH_LENGTH = len("2024-01")
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)


class UnreadableTimeError(ValueError):
    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def _from_objects(times: Sequence[Any]) -> tuple[Array, str | None]:
    """Python objects as an array, and "UTC" if they had time zones."""

    def all_are(kind: Any) -> bool:
        return all(isinstance(time, kind) for time in times)

    if any(isinstance(time, str) for time in times):
        return parse_iso(list(map(str, times)))
    if all_are(datetime.datetime):
        return _from_datetimes(times)
    if all_are(np.datetime64) or all_are(np.timedelta64):
        return np.array(times), None
    if all_are(numbers.Real | decimal.Decimal):
        return np.array(times, np.int64 if all_are(numbers.Integral) else np.float64), None
    for index, time in enumerate(times):
        if type(time) is not type(times[0]):
            problem = f"the times {times[0]!r} and {time!r} differ in kind. Convert them to one."
            raise UnreadableTimeError(index, problem)
    if all_are(datetime.date) or all_are(datetime.timedelta):
        return np.array(times, "M8[D]" if all_are(datetime.date) else "m8[us]"), None
    return np.fromiter(times, object), None  # Times of day, say, sort as they are.


def is_iso_day(text: str) -> bool:
    """Whether the text is a date down to the day, or a timestamp."""
    return len(text) > _MONTH_LENGTH and bool(_ISO_DATE.fullmatch(text))


def parse_iso(texts: Sequence[str]) -> tuple[Array, str | None]:
    """Read ISO 8601 dates and times, also with slashes: only these have a single meaning."""
    moments = []
    for index, text in enumerate(re.sub(" UTC$", "Z", text.strip()) for text in texts):
        try:
            if not _ISO_DATE.fullmatch(text):
                raise ValueError
            date = f"{text}-01" if len(text) == _MONTH_LENGTH else text.replace("/", "-", 2)
            moments.append(datetime.datetime.fromisoformat(date))
        except ValueError:
            raise UnreadableTimeError(
                index,
                f"the time {text[:40]!r} is text, and no ISO 8601 date such as 2024-01-31 or "
                "2024-01-31 09:30, so its order is ambiguous: as text '10' comes before '2', and "
                "01/02/2024 is two dates. Convert the times to numbers or dates.",
            ) from None
    return _from_datetimes(moments)


def _from_datetimes(moments: Sequence[datetime.datetime]) -> tuple[Array, str | None]:
    has_zone = [moment.tzinfo is not None for moment in moments]
    if len(set(has_zone)) > 1:
        raise UnreadableTimeError(
            has_zone.index(not has_zone[0]),
            f"the time {moments[has_zone.index(True)]} has a time zone and "
            f"{moments[has_zone.index(False)]} has none. Give all times a zone, or none.",
        )
    epoch = _EPOCH.replace(tzinfo=datetime.UTC) if has_zone[0] else _EPOCH
    ticks = np.array([(moment - epoch) // _MICROSECOND for moment in moments])
    return ticks.astype("M8[us]"), "UTC" if has_zone[0] else None


class Times(NamedTuple):
    """Numbers, datetime64 or timedelta64. Times without a size are ranks among `labels`."""

    values: Array
    zone: str | None = None
    labels: tuple[Any, ...] = ()
    are_categories: bool = False
    period: str | None = None  # If they are the starts of pandas periods.

    @property
    def kind(self) -> str:
        if self.labels:
            return "labels"
        if self.period:
            return f"periods of {self.period}"
        return time_kind(self.values) + (" with a time zone" if self.zone else "")

    def shown(self, values: Array) -> Array:
        """Some such values as a user knows them."""
        return np.fromiter(self.labels, object)[values] if self.labels else values

    def ranks_of(self, labels: Iterable[Any]) -> Array:
        """-1 for a label that is unknown."""
        rank_of = {label: rank for rank, label in enumerate(self.labels)}
        return np.array([rank_of.get(label, -1) for label in labels], np.int64)


def read_objects(times: Sequence[Any]) -> Times:
    if all(hasattr(time, "freqstr") and hasattr(time, "start_time") for time in times):
        starts = np.array([time.start_time.to_datetime64() for time in times], "M8[us]")
        return Times(starts, period=times[0].freqstr)
    values, zone = _from_objects(times)
    if values.dtype != object:
        return Times(values, zone)
    labels, ranks = np.unique(values, return_inverse=True)
    return Times(ranks, labels=tuple(labels))


def as_ticks(*times: Array) -> list[Array]:
    """Times of one kind as int64 or float64 in one unit, for the kernels."""
    common = np.result_type(*times)
    if common.kind not in "mM":
        return [x.astype(np.float64 if common.kind == "f" else np.int64, copy=False) for x in times]
    found = [x.astype(common, copy=False) for x in times]
    for x, converted in zip(times, found, strict=True):
        if x is not converted and (wrong := converted.astype(x.dtype) != x).any():
            raise ValueError(
                f"The time {x[wrong][0]} is out of range for {common}. Use a nearer one."
            )
    return [x.view(np.int64) for x in found]
