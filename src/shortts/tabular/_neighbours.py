"""Comparing a table's raw steps with their neighbours, which no tree or kernel does by itself."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from shortts._typing import Array

# The ending that RawVectorizer and Windower give the columns of a channel's steps.
_STEP = re.compile(r"(.*__(?:t|lag))\d+", re.DOTALL)
# Where steps are fewer than this share of the columns, the others already describe their shape.
_LEAST_SHARE = 0.2
_MOST_STEPS = 400


def find_steps(names: Sequence[str]) -> Array | None:
    """The columns of a (channels, steps) array among these names, if they are worth comparing."""

    def channel(column: int) -> str | None:
        return (match := _STEP.fullmatch(str(names[column]))) and match[1]

    runs = [list(run) for name, run in groupby(range(len(names)), channel) if name]
    longest = max(map(len, runs), default=0)
    steps = np.array([run for run in runs if len(run) == longest])
    return steps if longest > 1 and _LEAST_SHARE * len(names) <= steps.size <= _MOST_STEPS else None


def compare_steps(series: Array) -> Array:
    """Changes and their changes, and the extremes of two and of four steps or changes in a row.

    An extreme stays the same when a peak moves by a step.
    """
    changes = np.diff(series)
    parts = [changes, np.diff(changes)]
    for values in (series, changes):
        for extreme in (np.fmax, np.fmin):
            of_two = extreme(values[..., 1:], values[..., :-1])
            parts += [of_two, extreme(of_two[..., 2:], of_two[..., :-2])]
    return np.concatenate(parts, axis=2).reshape(len(series), -1)
