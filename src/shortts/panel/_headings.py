"""What the names of a table's columns give away. It only ever serves to refuse a mix-up."""

import functools
import re
from collections.abc import Iterable
from typing import Any

_ID = re.compile(r"(.*[_. ])?id|subject|patient", re.IGNORECASE)
_TIME = re.compile(
    r"(.*[_. ])?(t|time|timestamp|date|datetime|step|visit|day|week|month|year)", re.IGNORECASE
)
# What pandas, polars, pyarrow and R call the row numbers that were saved with a table.
_ROW_NUMBER = re.compile(r"|Unnamed: 0(\.\d+)?|rownames|__index_level_\d+__|\.\.\.1")
_DECIMALS = re.compile(r"\d+(?:\.\d+)?")
_DIGITS = re.compile(r"\d+")


# Matching every name takes longer than transforming one series.
@functools.lru_cache(maxsize=8)
def id_and_time(columns: tuple[Any, ...]) -> tuple[Any, Any]:
    """The first column that looks like an id or a row number, and like a time. None if none."""
    times = (name for name in columns if _TIME.fullmatch(str(name)))
    return next(filter(names_rows, columns), None), next(times, None)


def names_rows(name: Any) -> bool:
    """Whether a column of this name tells rows apart, and measures nothing."""
    return isinstance(name, str) and bool(_ID.fullmatch(name) or _ROW_NUMBER.fullmatch(name))


def stem(name: Any) -> str:
    """The name without its numbers, which the columns of one channel share."""
    return _DIGITS.sub("#", str(name))


def is_sorted_as_text(names: list[Any]) -> bool:
    """Whether numbered names run like 1, 10, 2."""
    if set(map(type, names)) != {str} or len(set(map(stem, names))) > 1 or names != sorted(names):
        return False
    readings = ([list(map(float, form.findall(x))) for x in names] for form in (_DIGITS, _DECIMALS))
    return not any(numbers in (sorted(numbers), sorted(numbers)[::-1]) for numbers in readings)


def repeated_measures(columns: Iterable[Any]) -> list[str]:
    """The first column of each measure, if several have a column for each of the same steps."""
    groups: dict[str, list[str]] = {}
    for name in map(str, columns):
        groups.setdefault(stem(name), []).append(name)
    steps = {tuple(tuple(_DIGITS.findall(name)) for name in names) for names in groups.values()}
    are_alike = len(groups) > 1 and len(steps) == 1 and len(steps.pop()) > 1
    return [names[0] for names in groups.values()] if are_alike else []
