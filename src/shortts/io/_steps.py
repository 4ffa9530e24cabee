"""From rows that each name a series and a time, in any order, to the steps of a Panel."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shortts._runtime.memory import allocate
from shortts._typing import Array
from shortts.panel import Found, Packed, Panel


class RepeatedStepError(ValueError):
    def __init__(self, earlier_row: int, row: int) -> None:
        self.earlier_row, self.row = earlier_row, row


@dataclass(frozen=True)
class Steps:
    """The steps of all series, end to end, and the step on which each row falls."""

    lengths: Array
    times: Packed
    rows: Array | slice  # In the order of their steps.
    places: Array | slice  # The step of each of `rows`.

    def blank(self, n_channels: int) -> Array:
        """Room for the values, with NaN wherever a row may be lacking."""
        values = allocate(
            (n_channels, int(self.lengths.sum())),
            np.float64,
            what="The series",
            remedy="Take fewer channels. With a grid, round the times so that series share them.",
        )
        if not isinstance(self.places, slice):
            values.fill(np.nan)
        return values

    def put(self, column: Array, out: Array) -> None:
        """Write each row's value to its step of one channel."""
        if isinstance(self.places, slice) and not isinstance(self.rows, slice):
            column.take(self.rows, out=out, mode="clip")  # The default mode copies twice.
        else:
            out[self.places] = column[self.rows]

    def spread(self, column: Array, channels: Array, n_channels: int) -> Array:
        """The values, where each row gives one, of the channel that it names."""
        values = self.blank(n_channels)
        values[channels[self.rows], self.places] = column[self.rows]
        return values

    def panel(self, values: Array, **labels: Any) -> Panel:
        storage = Packed(values, np.cumsum(self.lengths) - self.lengths)
        return Panel(Found(storage, self.lengths.copy()), times=self.times, **labels)


def arrange(
    series: Array,
    ranks: Array,
    times: Array,
    n_series: int,
    channels: Array | None = None,
    n_channels: int = 1,
    *,
    on_grid: bool = False,
) -> Steps:
    """Order the rows. Row i is of `series[i]`, at `times[ranks[i]]`, and maybe of one channel.

    A series' steps are the times that it has, or `on_grid` all `times` up to its last.
    """
    if n_series * len(times) * n_channels >= 2**63:
        raise ValueError("There are too many series, times and channels. Take the table in parts.")
    keys = series * len(times)
    keys += ranks
    if channels is not None:
        keys *= n_channels
        keys += channels
    keys, rows = _sorted(keys)
    places: Array | slice = slice(None)
    if channels is not None:
        keys //= n_channels
    if channels is not None and not on_grid:
        is_new = np.concatenate([[True], keys[1:] != keys[:-1]])
        keys, places = keys[is_new], np.cumsum(is_new) - 1
    origins = np.arange(n_series + 1) * len(times)
    bounds = np.searchsorted(keys, origins)
    counts = np.diff(bounds)
    keys -= np.repeat(origins[:-1], counts)  # That leaves the ranks.
    if not on_grid:
        return Steps(counts, Packed(times[keys], bounds[:-1]), rows, places)
    lengths = np.where(counts, keys[bounds[1:] - 1] + 1, 0)
    keys += np.repeat(np.cumsum(lengths) - lengths, counts)
    return Steps(lengths, Packed(times, np.zeros_like(lengths), is_shared=True), rows, keys)


def _sorted(keys: Array) -> tuple[Array, Array | slice]:
    """The keys in order, which may overwrite them, and the row of each. All must differ."""
    if (keys[1:] > keys[:-1]).all():
        return keys, slice(None)
    row_bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + row_bits < 64:
        # Sorting values that carry their row in the low bits is several times quicker than argsort.
        keys <<= row_bits
        keys |= np.arange(len(keys))
        keys.sort()
        rows = keys & (2**row_bits - 1)
        keys >>= row_bits
    else:
        rows = keys.argsort()
        keys = keys[rows]
    if (repeated := keys[1:] == keys[:-1]).any():
        raise RepeatedStepError(*sorted(rows[repeated.argmax() :][:2]))
    return keys, rows
