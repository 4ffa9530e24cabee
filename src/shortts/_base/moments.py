"""Means and standard deviations of channels and of columns, at any offset and scale."""

from collections.abc import Iterable

import numpy as np

from shortts._kernels import moments
from shortts._runtime import dispatch
from shortts._runtime.batches import Table, fold_rows, spans
from shortts._typing import Array
from shortts.panel import Panel

_CACHED = 2**17


def _moments(blocks: Iterable[tuple[Array, Array]], n_channels: int) -> Array:
    """The count, mean and standard deviation of each channel of some (values, lengths)."""
    origins, units = np.full(n_channels, np.nan), np.zeros(n_channels)
    sums = np.zeros((n_channels, *moments.SUMS_SHAPE))
    for values, lengths in blocks:
        dispatch.call(moments.accumulate, values, lengths, out=(origins, units, sums))
    count, total, squares = np.einsum("csl->sc", sums)
    shift = total / count.clip(1)
    std = units * np.sqrt(np.maximum(squares / count.clip(1) - shift**2, 0))
    return np.array([count, np.where(count, origins + units * shift, 0), std])


def channel_moments(panel: Panel) -> tuple[Array, Array]:
    """Each channel's mean and standard deviation: 0 and 1 where it has none."""
    _, mean, std = _moments(((b.values, b.lengths) for b in panel.blocks()), panel.n_channels)
    return mean, np.where(std > 0, std, 1)


def column_moments(table: Table) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, which is 0 where it is mere rounding."""
    _, mean, std = fold_rows(table, _add_block, _merge)
    return mean, np.where(std > 2e-15 * np.abs(mean), std, 0)


def _add_block(known: Array | None, block: Array) -> Array:
    """The columns of a table are the channels of one series."""
    strips = (block[:, part].T[None] for part in spans(block.shape[1], len(block), _CACHED))
    lengths = np.array([len(block)])
    found = np.hstack(
        [_moments([(np.ascontiguousarray(s, np.float64), lengths)], s.shape[1]) for s in strips]
    )
    return found if known is None else _merge(known, found)


def _merge(first: Array, second: Array) -> Array:
    count, gap = first[0] + second[0], second[1] - first[1]
    share = second[0] / count.clip(1)
    within = np.hypot(first[2] * np.sqrt(1 - share), second[2] * np.sqrt(share))
    between = gap * np.sqrt(share * (1 - share))
    return np.array([count, first[1] + share * gap, np.hypot(within, between)])
