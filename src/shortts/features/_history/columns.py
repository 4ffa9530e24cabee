"""Which statistics each channel gets, their names, and the kernel's plan for them."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from shortts._base.schema import MAX_LEVELS
from shortts._kernels.history import features as kernel
from shortts._kernels.history import table as slot
from shortts._kernels.simd import LANES64
from shortts._options import check_choices
from shortts._typing import Array
from shortts.panel import counts_before

_NUMBERED = re.compile(r"(prev)([1-9]\d{0,5})|(q)(100|\d\d?)")
_SHARES = {"share": "count", "decayed_share": "decayed_count"}
_OF_CATEGORIES = {"count", "since_last", "since_first", "distinct", "changes", "decayed_count"}
_OF_LEVELS = {"last", "first", "prev", *_OF_CATEGORIES - {"distinct", "changes"}, *_SHARES}
_OF_KIND = {"numbers": slot.STATISTICS, "categories": _OF_CATEGORIES, "times": _OF_CATEGORIES}
_NAMES = [*(k for k in slot.STATISTICS if k not in ("prev", "quantile")), "median", *_SHARES]
# The default statistics of the whole history, and those of each window that was asked for.
_DEFAULTS = {
    "numbers": (
        "last first mean min max std count sum slope change since_last since_first prev1 "
        "median mean_abs_change",
        "mean min max std count sum slope decayed_mean decayed_count decayed_sum",
    ),
    "categories": ("count since_last distinct changes", ""),
    "level": ("last prev1 count share since_last", "decayed_share"),
    "rare level": ("count since_last", ""),
    "times": ("count since_last since_first", "count decayed_count"),
}


# Further statistics of automatic windows cost time, and gain nothing.
_OF_AUTOMATIC_WINDOWS = {"decayed_mean", "decayed_sum", "decayed_share"}


class Output(NamedTuple):
    """A column."""

    channel: int  # One past the last for the times of all events.
    level: int  # A position among the channel's levels, or -1.
    statistic: str
    window: int  # 0 for the whole history.


def check_statistics(statistics: Any) -> list[str]:
    names = [statistics] if isinstance(statistics, str) else list(statistics)
    numbered = [name for name in names if isinstance(name, str) and _NUMBERED.fullmatch(name)]
    return check_choices("statistics", names, dict.fromkeys([*_NAMES, "prev1", "q25", *numbered]))


def _parse(name: str) -> tuple[str, int]:
    """The kernel's statistic, and its parameter."""
    if match := _NUMBERED.fullmatch("q50" if name == "median" else name):
        return ("prev", int(match[2])) if match[1] else ("quantile", int(match[4]))
    return name, 0


def choose_outputs(
    statistics: list[str] | None,
    windows: list[int],
    n_channels: int,
    levels: Mapping[int, tuple[str, ...]],
    is_automatic: bool,
) -> list[Output]:
    def outputs(channel: int, level: int, kind: str) -> Iterator[Output]:
        allowed = _OF_KIND.get(kind, _OF_LEVELS)
        for window in windows:
            for name in _DEFAULTS[kind][window > 0].split() if statistics is None else statistics:
                if _parse(name)[0] in allowed and (window or not name.startswith("decayed")):
                    yield Output(channel, level, name, window)

    found: list[Output] = []
    for c in range(n_channels):
        found += outputs(c, -1, "categories" if c in levels else "numbers")
        for level in range(len(levels.get(c, ()))):
            found += outputs(c, level, "level" if level < MAX_LEVELS else "rare level")
    if is_automatic and statistics is None:
        found = [x for x in found if not x.window or x.statistic in _OF_AUTOMATIC_WINDOWS]
    return found + list(outputs(n_channels, -1, "times") if statistics is None else ())


class Layout(NamedTuple):
    """The kernel's tasks, and what is done with their columns afterwards."""

    tasks: Array
    task_starts: Array
    width: int  # With the further columns that the steps below need.
    shares: Array  # Rows of (column, the column that it is divided by).
    indicators: Array  # Rows of (column, position among all levels): whether it has that code.


@functools.lru_cache(maxsize=16)
def lay_out(outputs: tuple[Output, ...], n_levels: tuple[int, ...]) -> Layout:
    """`n_levels` has a number for each channel."""
    first_levels, tasks, shares, indicators = counts_before(np.array(n_levels)), [], [], []
    totals: dict[Output, int] = {}

    def add(column: int, channel: int, level: int, name: str, window: int) -> None:
        statistic, parameter = _parse(name)
        own = channel if level < 0 else len(n_levels) + 1 + first_levels[channel] + level
        register = 0
        if statistic.startswith("decayed"):
            window, parameter, register = 0, window - 1, (window - 1) // LANES64
        tasks.append((own, window, register, slot.STATISTICS.index(statistic), parameter, column))

    for column, (channel, level, name, window) in enumerate(outputs):
        if name in _SHARES:
            whole = Output(channel, -1, _SHARES[name], window)
            total = totals.setdefault(whole, len(outputs) + len(totals))
            shares.append((column, total))
        elif level >= 0 and _parse(name)[0] in ("last", "first", "prev"):
            indicators.append((column, first_levels[channel] + level))
            level = -1
        add(column, channel, level, _SHARES.get(name, name), window)
    for output, column in totals.items():
        add(column, *output)
    table = np.array(sorted(tasks), np.int64)
    starts = np.searchsorted(table[:, 0], np.arange(len(n_levels) + first_levels[-1] + 2))
    pairs = (np.array(rows, np.int64).reshape(-1, 2) for rows in (shares, indicators))
    return Layout(table[:, [3, 1, 4, 5]].copy(), starts, len(outputs) + len(totals), *pairs)


def make_plan(
    layout: Layout, codes: list[Array], n_codes: list[int], spans: Array, unit: float
) -> kernel.Plan:
    """`codes` has the value of each known level in the data, which has `n_codes` of them."""
    level_starts = counts_before(np.array([*n_codes, 0]))
    level_lists, own = np.full(level_starts[-1], -1), len(codes) + 1
    for start, known in zip(level_starts, codes, strict=False):
        if not np.isnan(known[0]):
            present = np.flatnonzero(known >= 0)
            level_lists[start + known[present].astype(np.int64)] = own + present
            own += len(known)
    rates, spans = np.append(1 / spans[1:], np.zeros(LANES64)), np.minimum(spans, spans[0])
    tasks = layout.tasks, layout.task_starts
    return kernel.Plan(level_starts, level_lists, *tasks, spans, rates, unit)
