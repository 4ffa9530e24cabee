"""Choosing windows that suit the training histories."""

from typing import Any

import numpy as np

from shortts.features._history import clock
from shortts.panel import Panel, ranks

# What an automatic window may span, in days if the times are dates or durations.
_ROUND_MINUTES = np.array([1, 5, 15, 60, 180, 360, 720])
_ROUND_DAYS = np.append(_ROUND_MINUTES / 1440, [1, 3, 7, 14, 30, 90, 180, 365, 730, 1825, 3650])
_ROUND_FACTORS = np.array([1, 2, 3, 5, 10])
_SHARES_OF_HISTORY = (1 / 2, 1 / 6, 1 / 18)
_SAMPLED = 2000


def suitable_windows(panel: Panel, kind: str) -> list[Any]:
    """Round shares of a fairly long history, but none shorter than the usual least gap."""
    rows = np.flatnonzero(panel.lengths)
    series, _ = clock.read_histories(panel[rows[:: -(-len(rows) // _SAMPLED)]])
    ages = series.cutoffs - series.clock[series.clock_starts]
    if not (ages > 0).any():
        return []
    counts = np.minimum(series.lengths - 1, 100)
    at = np.repeat(series.clock_starts, counts) + ranks(counts)
    gaps = series.clock[at + 1] - series.clock[at]
    least = np.quantile(gaps[gaps > 0], 0.1, method="lower") if (gaps > 0).any() else 0
    wanted = np.maximum(np.quantile(ages[ages > 0], 0.75) * np.array(_SHARES_OF_HISTORY), least)
    unit = clock.ticks_in_a_unit(kind)
    found = (clock.ticks_as_span(_rounded(span / unit, unit > 1) * unit, kind) for span in wanted)
    return list(dict.fromkeys(found))[::-1]


def _rounded(span: float, is_in_days: bool) -> float:
    is_calendar = is_in_days and _ROUND_DAYS[0] <= span <= _ROUND_DAYS[-1]
    choices = _ROUND_DAYS if is_calendar else _ROUND_FACTORS * 10.0 ** np.floor(np.log10(span))
    return float(choices[np.abs(np.log(choices / span)).argmin()])
