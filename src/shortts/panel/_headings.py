"""What the names of a table's columns suggest. A refusal needs evidence in the data as well."""

import functools
import itertools
import re
from collections.abc import Iterable
from typing import Any

_ID = re.compile(
    r"(?i:(.*[_. ])?(id|key|nr|no|number)|subject|patient|customer|user|index)|.*[a-z](ID|Id|Nr|No)"
)
_TIME = re.compile(
    r"(.*[_. ])?(t|time|timestamp|timepoints?|period|wave|date"
    r"|datetime|step|visit|day|week|month|year)",
    re.IGNORECASE,
)
# What pandas, polars, pyarrow and R call the row numbers that were saved with a table.
_ROW_NUMBER = re.compile(r"|Unnamed: 0(\.\d+)?|rownames|__index_level_\d+__|\.\.\.1")
_STEP = re.compile(
    r"((.*[_. ])?(t|lag|step|time|[hdwmy]|hour|day|wk|week|month|year|visit))?[\W_q]*#[\W_q]*",
    re.IGNORECASE,
)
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


def names_time(name: Any) -> bool:
    return bool(_TIME.fullmatch(str(name)))


def name_steps(columns: Iterable[Any]) -> bool:
    """Whether all are named like steps: numbers, dates, or such as week3 and lag1."""
    return all(_STEP.fullmatch(stem(name)) for name in columns)


def have_moved_on(fitted: list[Any], given: list[Any]) -> bool:
    """Whether two lists of names are the same steps of two periods, in one order."""
    if len(given) != len(fitted) or set(fitted) == set(given):
        return False
    if any(fitted[k:] == given[:-k] or given[k:] == fitted[:-k] for k in range(1, len(fitted))):
        return True

    def direction(names: list[Any]) -> set[bool]:
        numbers = [list(map(int, _DIGITS.findall(str(name)))) for name in names]
        return {first < second for first, second in itertools.pairwise(numbers)}

    are_alike = len(set(map(stem, fitted + given))) == 1
    return are_alike and len(direction(fitted) | direction(given)) < 2


@functools.lru_cache(maxsize=8)
def refuse_sorted_as_text(names: tuple[Any, ...]) -> None:
    if _is_sorted_as_text(list(names)):
        raise ValueError(
            f"The columns {list(names)[:12]} are sorted as text, in which 10 comes before 2, but "
            "they must be in time order. List them by their numbers."
        )


def _is_sorted_as_text(names: list[Any]) -> bool:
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
