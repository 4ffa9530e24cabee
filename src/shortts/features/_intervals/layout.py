"""Where intervals lie. Each function gives rows of (start, stop, base length).

The base length of a partition is that of its shorter parts. It sets the number of quantiles, so
that all parts have as many.
"""

import math
from numbers import Integral
from typing import Any

import numpy as np

from shortts._options import check_choice, check_integer, check_number
from shortts._typing import Array


def count_intervals(n_intervals: Any, n_steps: int) -> int:
    if isinstance(n_intervals, str):
        rule = check_choice("n_intervals, unless a number,", n_intervals, ("sqrt", "log"))
        return max(1, math.ceil(math.sqrt(n_steps) if rule == "sqrt" else math.log2(n_steps)))
    if isinstance(n_intervals, Integral) or n_intervals == 0:
        return check_integer("n_intervals", n_intervals, 1)
    share = check_number("n_intervals, unless an integer or a name,", n_intervals, 0, 1)
    return max(1, math.ceil(_share_of(share, n_steps)))


def _share_of(share: float, total: int) -> float:
    """The product as the user means it: 0.07 of 100 is 7, not a hair more."""
    return round(share * total, 9)


def _consecutive(first: int, count: int, base: int, n_longer: int) -> Array:
    i = np.arange(count + 1, dtype=np.int64)
    bounds = first + i * base + np.minimum(i, n_longer)
    return np.column_stack([bounds[:-1], bounds[1:], np.full(count, base)])


def fixed(n_steps: int, count: int) -> Array:
    count = min(count, n_steps)
    return _consecutive(0, count, *divmod(n_steps, count))


def sampled(n_steps: int, count: int, share: float, rng: np.random.Generator) -> Array:
    intervals = fixed(n_steps, count)
    n_kept = max(1, int(_share_of(share, len(intervals))))
    return intervals[np.sort(rng.choice(len(intervals), n_kept, replace=False))]


def random(
    n_steps: int, count: int, min_share: float, max_share: float, rng: np.random.Generator
) -> Array:
    shortest = min(n_steps, max(2, int(_share_of(min_share, n_steps))))
    longest = max(shortest, int(_share_of(max_share, n_steps)))
    lengths = rng.integers(shortest, longest, count, endpoint=True)
    starts = rng.integers(0, n_steps - lengths, endpoint=True)
    return np.column_stack([starts, starts + lengths, lengths])


def dyadic(n_steps: int, depth: int) -> Array:
    counts = [2**level for level in range(min(depth, n_steps.bit_length()))]
    levels = [fixed(n_steps, count) for count in counts]
    for count in counts[1:]:
        base = n_steps // count
        levels.append(_consecutive(base // 2, count - 1, base, (n_steps - base // 2) % (count - 1)))
    return np.concatenate(levels)
