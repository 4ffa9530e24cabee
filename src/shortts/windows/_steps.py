"""What comes with each step of a recording: its label, its group and whether it is valid."""

from collections import Counter
from typing import Any

import numpy as np

from shortts._typing import Array
from shortts.panel import counts_before, is_missing, ranks


def per_step(values: Any, name: str, n_steps: int, *, max_ndim: int) -> Array:
    array = np.asarray(values)
    if not 1 <= array.ndim <= max_ndim or len(array) != n_steps:
        raise ValueError(
            f"{name} must hold one entry for each of the {n_steps} steps of X; "
            f"got shape {array.shape}."
        )
    return array


def read_invalid(invalid: Any, n_steps: int) -> Array:
    mask = per_step(invalid, "invalid", n_steps, max_ndim=2)
    if mask.dtype != bool:
        raise ValueError(
            f"invalid must be a boolean mask that is True at the steps to avoid; got {mask.dtype} "
            "values. Pass a comparison, such as quality == 0, or np.isnan(X)."
        )
    return mask if mask.ndim == 1 else np.asarray(mask.any(axis=1))


def run_edges(groups: Array) -> Array:
    """Where each run of consecutive steps of one group begins, and then where the last ends."""
    if (missing := is_missing(groups)).any():
        raise ValueError(
            f"groups is missing at step {missing.argmax()}. Give every step a group, and mark "
            "those that belong to none in invalid."
        )
    return _edges(groups)


def _edges(values: Array) -> Array:
    is_edge = np.ones(len(values) + 1, bool)
    is_edge[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(is_edge)


def window_starts(timeline: Any, span: int, stride: int) -> Array:
    counts = np.maximum((np.diff(timeline.edges) - span) // stride + 1, 0)
    if timeline.groups is not None and not counts.any():
        _refuse_scattered(timeline.groups, span)
    return np.repeat(timeline.edges[:-1], counts) + stride * ranks(counts)


def blocks_of_time(starts: Array, span: int) -> Array | None:
    """Groups for the folds inside a model, where a window's neighbours would give it away."""
    if len(starts) < 2 or np.diff(starts).min() >= span:
        return None
    n_blocks = np.clip((starts[-1] - starts[0]) // (10 * span), 5, 100)
    return np.arange(len(starts)) * n_blocks // len(starts)


def _refuse_scattered(groups: Array, span: int) -> None:
    """For when no run holds a window: raise if a group would, were its steps together."""
    for name, count in Counter(groups.tolist()).most_common(1):
        if count >= span:
            raise ValueError(
                f"Group {name!r} has {count} steps, but no {span} of them in a row, so there is no "
                "window. Sort the rows by group, and then by time."
            )


def groups_without(starts: Array, groups: Array, edges: Array) -> list[Any]:
    """The groups with no start in any of their runs, in order of first appearance."""
    names, has_window = groups[edges[:-1]], np.diff(np.searchsorted(starts, edges)) > 0
    # Dates stay NumPy's own, which `tolist` may turn into integers.
    listed = list if groups.dtype.kind in "mM" else np.ndarray.tolist
    served = set(listed(names[has_window]))
    return [name for name in dict.fromkeys(listed(names[~has_window])) if name not in served]


def counts_in_windows(mask: Array, starts: Array, length: int) -> Array:
    totals = counts_before(mask)
    return totals[starts + length] - totals[starts]


def majority_steps(y: Array, starts: Array, length: int) -> Array:
    """For each window, the latest step that has one of its most frequent labels."""
    missing = is_missing(y)
    if (unlabelled := counts_in_windows(missing, starts, length)).any():
        start = starts[unlabelled.nonzero()[0][0]]
        raise ValueError(
            f"y is missing at step {start + missing[start:].argmax()}, so its window has no "
            "majority. Give the step a label, or mark it in invalid."
        )
    codes, labels = np.full(len(y), -1), y[~missing]
    edges = _edges(labels)
    run_codes = np.unique(labels[edges[:-1]], return_inverse=True)[1]
    codes[~missing] = np.repeat(run_codes, np.diff(edges))
    winners = starts + length - 1
    # Most windows lie within one label's run, and need no vote.
    mixed = np.flatnonzero(counts_in_windows(codes[1:] != codes[:-1], starts, length - 1))
    batch = max(1, 2**16 // length)
    for first in range(0, len(mixed), batch):
        windows = mixed[first : first + batch]
        votes = codes[starts[windows, None] + np.arange(length)]
        winners[windows] = starts[windows] + _latest_of_most_frequent(votes)
    return winners


def _latest_of_most_frequent(votes: Array) -> Array:
    length = votes.shape[1]
    positions = np.arange(length)
    # Sorted by label and then by time, each label's last entry tells its count and latest step.
    labels, steps = np.divmod(np.sort(votes * length + positions, axis=1), length)
    is_first = np.diff(labels, axis=1, prepend=-1) != 0
    counts = positions - np.maximum.accumulate(positions * is_first, axis=1)
    return (counts * length + steps).max(axis=1) % length
