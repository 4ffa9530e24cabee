"""Transposing between rows of series and buffers that hold one series in each lane."""

from shortts._kernels.simd import (
    LANES32,
    LANES64,
    Tile,
    interleave,
    keep_loops_rolled,
    load,
    load_before,
    load_tile,
    store_before,
    store_tile,
    subroutine,
    tile_of,
)
from shortts._typing import Array

# As many registers as a register has lanes, for 32-bit and for 64-bit values.
SQUARE32, SQUARE64 = tile_of(LANES32), tile_of(LANES64)


@subroutine
def gather(values: Array, first_row: int, channel: int, square: Tile, buffer: Array) -> None:
    """Make register t of `buffer` step t of one channel of the rows from `first_row` on.

    Lanes past the last row hold zero. `buffer` needs room for a whole number of squares.
    """
    _, n_channels, width = values.shape
    lanes, start = len(square), (first_row * n_channels + channel) * width
    for t in range(0, width, lanes):
        rows = load_before(values, start + t, n_channels * width, values.size, square)
        store_tile(buffer, t * lanes, lanes, interleave(rows))


@subroutine
def scatter(
    buffer: Array, n_columns: int, square: Tile, out: Array, first_row: int, first_column: int
) -> None:
    """The reverse of `gather`: register j of `buffer` fills column `first_column + j` of `out`.

    `buffer` needs room for a whole number of squares, and is overwritten.
    """
    lanes, width = len(square), out.shape[1]
    n_rows, start = min(lanes, len(out) - first_row), first_row * width + first_column
    for j in range(0, n_columns, lanes):
        rows = interleave(load_tile(buffer, j * lanes, lanes, square))
        if n_rows == lanes and j + lanes <= n_columns:
            store_tile(out, start + j, width, rows)
            continue
        store_tile(buffer, j * lanes, lanes, rows)
        for row in range(n_rows):
            at = start + row * width
            store_before(out, at + j, at + n_columns, load(buffer, (j + row) * lanes))


@subroutine
def gather_rows(
    values: Array, lengths: Array, rows: Array, channel: int, square: Tile, buffer: Array
) -> None:
    """As `gather`, for any `rows`. Steps past a series' length hold zero."""
    keep_loops_rolled()
    for lane in range(len(rows)):
        row = rows[lane]
        for t in range(values.shape[2]):
            buffer[t * len(square) + lane] = values[row, channel, t] if t < lengths[row] else 0


@subroutine
def scatter_rows(
    buffer: Array, n_columns: int, square: Tile, out: Array, rows: Array, first_column: int
) -> None:
    """As `scatter`, for any `rows`."""
    keep_loops_rolled()
    lanes = len(square)
    for j in range(0, n_columns * lanes, lanes * lanes):
        store_tile(buffer, j, lanes, interleave(load_tile(buffer, j, lanes, square)))
    for lane in range(len(rows)):
        at = rows[lane] * out.shape[1] + first_column
        for j in range(0, n_columns, lanes):
            store_before(out, at + j, at + n_columns, load(buffer, (j + lane) * lanes))
