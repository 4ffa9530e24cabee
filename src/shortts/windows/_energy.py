"""The energy distance between two sets of windows, and the sums of distances behind it."""

from typing import Any

import numpy as np

from shortts import _dispatch
from shortts._kernels import energy
from shortts._kernels.energy import TILE
from shortts._memory import allocate
from shortts._options import check_n_jobs
from shortts._typing import Array
from shortts.panel._read import column_names
from shortts.windows._recording import read_numbers

# Within one set, this many rows at a time meet only the rows after them, which halves the work.
_TRIANGLE_ROWS = 256


def read_points(Z: Any, name: str) -> Array:
    """A float64 copy of Z, in which every value is finite."""
    values = read_numbers(Z, name)
    if not values.size:
        raise ValueError(f"{name} is empty: it has shape {values.shape}. Pass at least one window.")
    points = allocate(values.shape, np.float64, what=f"A copy of {name}", remedy="Pass fewer rows.")
    points[...] = values
    if not (finite := np.isfinite(points)).all():
        raise ValueError(
            f"Row {finite.argmin() // finite[0].size} of {name} contains NaN or infinity, so it "
            "has no distance to the others. Fill the gaps, or leave such windows out with "
            "Windower.cut(X, invalid=np.isnan(X))."
        )
    return points


def rescale(*sets: Array) -> int:
    """Divide the sets in place, and exactly, by 2**exponent, so that their squares are in range."""
    exponent = int(np.frexp(max(max(x.max(), -x.min()) for x in sets))[1].clip(-1000, 1000))
    for x in sets:
        x *= 2.0**-exponent
    return exponent


def to_tiles(points: Array) -> Array:
    """The points as the kernels take them, with one in each lane and zeros after the last."""
    whole, rest = divmod(len(points), TILE)
    tiles = np.empty((whole + bool(rest), points.shape[1], TILE))
    by_point = tiles.swapaxes(1, 2)
    by_point[:whole] = points[: whole * TILE].reshape(by_point[:whole].shape)
    by_point[whole:, :rest], by_point[whole:, rest:] = points[whole * TILE :], 0
    return tiles


def unit_weights(count: int) -> Array:
    """1 for each of `count` tiled points, and 0 for the padding."""
    return (np.arange(count + -count % TILE) < count).astype(np.float64)


def _row_ns(tiles: Array) -> float:
    return len(tiles) * TILE * (0.5 + 0.05 * tiles.shape[1])


def weighted_sums(points: Array, tiles: Array, weights: Array, n_jobs: int | None) -> Array:
    """For each of `points`, the weighted sum of its distances to the tiled points."""
    sums = np.empty(len(points))

    def work(rows: slice) -> None:
        _dispatch.call(energy.weighted_sums, points[rows], tiles, weights, out=sums[rows])

    _dispatch.map_rows(work, len(points), row_ns=_row_ns(tiles), n_jobs=n_jobs)
    return sums


def mean_distance_within(points: Array, tiles: Array, n_jobs: int | None) -> float:
    """The mean distance over all ordered pairs of `points`, which `tiles` holds too."""
    sums, ones = np.empty(len(points)), unit_weights(len(points))

    def work(bands: slice) -> None:
        for band in range(bands.start, bands.stop):
            rows = slice(band * _TRIANGLE_ROWS, (band + 1) * _TRIANGLE_ROWS)
            weights = ones[rows.start :].copy()
            weights[_TRIANGLE_ROWS:] *= 2
            later = tiles[rows.start // TILE :]
            _dispatch.call(energy.weighted_sums, points[rows], later, weights, out=sums[rows])

    n_bands, band_ns = -(-len(points) // _TRIANGLE_ROWS), _TRIANGLE_ROWS * _row_ns(tiles) / 2
    _dispatch.map_rows(work, n_bands, row_ns=band_ns, n_jobs=n_jobs)
    return float(sums.sum()) / len(points) ** 2


def energy_distance(A: Any, B: Any, *, n_jobs: int | None = None) -> float:
    """How far apart the distributions of the rows of A and of B are, in their own units.

    This is ``2 E|a - b| - E|a - a'| - E|b - b'|`` (Székely and Rizzo), with Euclidean distances
    and means over all pairs, a row with itself included. For single numbers it is the square of
    `scipy.stats.energy_distance`. No matrix of pairs is built.

    Parameters
    ----------
    A, B : array or data frame of shape (n_rows, ...)
        Windows or any other rows of finite numbers, of the same shape in both.
    n_jobs : int, optional
        Threads. None means one, and -1 all cores.

    Examples
    --------
    >>> from shortts import energy_distance
    >>> energy_distance([[0, 0], [6, 8]], [[3, 4]])
    5.0
    """
    check_n_jobs(n_jobs)
    a, b = read_points(A, "A"), read_points(B, "B")
    if a[0].size != b[0].size or (a.ndim == b.ndim and a.shape[1:] != b.shape[1:]):
        raise ValueError(
            f"A has shape {a.shape} and B has shape {b.shape}, but their rows must be alike. "
            "Cut both with the same Windower."
        )
    if (names := column_names(A)) and (others := column_names(B)) and names != others:
        raise ValueError("A and B have different columns. Give both the same, in the same order.")
    a, b = sorted((a.reshape(len(a), -1), b.reshape(len(b), -1)), key=len)
    exponent = rescale(a, b)
    tiles = to_tiles(b)
    between = weighted_sums(a, tiles, unit_weights(len(b)), n_jobs).mean() / len(b)
    within = mean_distance_within(a, to_tiles(a), n_jobs) + mean_distance_within(b, tiles, n_jobs)
    return float(np.ldexp(max(2 * between - within, 0), exponent))
