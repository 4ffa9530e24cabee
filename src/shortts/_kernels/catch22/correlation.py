"""The catch22 features that read autocovariances and spectra.

Buffers hold one series in each lane. A function that takes `lane` reads that series alone.
"""

import math

import numpy as np

from shortts._kernels.catch22 import table as slot
from shortts._kernels.catch22.table import TIE
from shortts._kernels.simd import (
    LANES64,
    ONE,
    broadcast,
    full,
    load,
    maximum,
    store,
    subroutine,
    where,
)
from shortts._typing import Array

SPLINE_TERMS = 5
_MAX_AMI_LAG = 40


@subroutine
def _first_below(covariance: Array, lane: int, n: int, level: float) -> int:
    """The first lag whose correlation is below `level`, or n."""
    level *= covariance[lane]
    lag = 1
    while lag < n and covariance[lag * LANES64 + lane] >= level:
        lag += 1
    return lag


@subroutine
def _crossing(covariance: Array, lane: int, n: int, level: float) -> float:
    lag = _first_below(covariance, lane, n, level - TIE)
    if lag == n:
        return n - 1.0
    before, after = covariance[(lag - 1) * LANES64 + lane], covariance[lag * LANES64 + lane]
    return lag - 1 + (before - level * covariance[lane]) / (before - after)


@subroutine
def _first_minimum(x: Array, lane: int, start: int, stop: int, margin: float) -> int:
    """The first position from `start` that lies `margin` below both neighbours, or `stop`."""
    for k in range(start, stop - 1):
        at = k * LANES64 + lane
        if x[at] + margin < x[at - LANES64] and x[at] + margin < x[at + LANES64]:
            return k
    return stop


@subroutine
def _spectral_features(power: Array, lane: int, n: int, size: int) -> tuple[float, float]:
    """low_freq_power and median_freq. They are defined on every second bin of `power`."""
    low = total = 0.0
    for k in range(1, size // 4 + 1):
        total += power[2 * k * LANES64 + lane]
        if k <= size // 20:
            low = total
    k, rest = 0, total * (0.5 - TIE)
    while rest > 0:
        k += 1
        rest -= power[2 * k * LANES64 + lane]
    return 4 * low / n, 4 * math.pi * k / size


@subroutine
def _lagged_dependence(z: Array, n: int, covariance: Array, n_lags: int, out: Array) -> None:
    """For lags from 1, what orders them as Gaussian mutual information does: -(1 - r^2)."""
    head_mean = tail_mean = head_squares = tail_squares = full(0, np.float64, ONE)
    for count in range(1, n):
        lag = n - count
        head, tail = load(z, (count - 1) * LANES64) - head_mean, load(z, lag * LANES64) - tail_mean
        head_mean, tail_mean = head_mean + head * (1 / count), tail_mean + tail * (1 / count)
        head_squares += head * head * (1 - 1 / count)
        tail_squares += tail * tail * (1 - 1 / count)
        if lag <= n_lags:
            products = load(covariance, lag * LANES64) - head_mean * tail_mean * count
            squares = head_squares * tail_squares
            # A constant part has no correlation. Like pycatch22, count that as a perfect one.
            explained = where(squares > 0, products * products / squares, 1)
            store(out, lag * LANES64, 0 - maximum(1e-12, 1 - explained))


@subroutine
def timescales(
    z: Array, n: int, n_lanes: int, covariance: Array, power: Array, size: int, table: Array
) -> None:
    """Everything that follows from the `autocovariance` of z. `power` is overwritten."""
    for lane in range(n_lanes):
        table[slot.ACF_TIMESCALE + lane] = _crossing(covariance, lane, n, 1 / math.e)
        table[slot.WHITEN_TIMESCALE + lane] = _crossing(covariance, lane, n, 0.0)
        table[slot.EMBEDDING_LAG + lane] = min(_first_below(covariance, lane, n, TIE), n // 10)
        table[slot.DECIMATION + lane] = min(_first_below(covariance, lane, n, -TIE), n // 50)
        if n >= 3:
            table[slot.ACF_FIRST_MIN + lane] = _first_minimum(covariance, lane, 1, n, TIE * n)
            low, median = _spectral_features(power, lane, n, size)
            table[slot.LOW_FREQ_POWER + lane], table[slot.MEDIAN_FREQ + lane] = low, median
    n_lags, dependence = min(_MAX_AMI_LAG, (n + 1) // 2), power
    _lagged_dependence(z, n, covariance, n_lags, dependence)
    for lane in range(n_lanes):
        lag = _first_minimum(dependence, lane, 2, n_lags + 1, TIE / 100)
        table[slot.AMI_TIMESCALE + lane] = min(lag, n_lags)


@subroutine
def whiten_timescale(covariance: Array, n: int, n_lanes: int, table: Array) -> None:
    """From the covariance of n differences, and the crossing of z that `timescales` left."""
    for lane in range(n_lanes):
        lag = _crossing(covariance, lane, n, 0.0) if covariance[lane] > TIE * TIE * n else np.nan
        table[slot.WHITEN_TIMESCALE + lane] = lag / table[slot.WHITEN_TIMESCALE + lane]


@subroutine
def make_spline_basis(n: int, basis: Array) -> None:
    """Orthonormal rows that span the cubic splines with a knot at n // 2 - 1."""
    for t in range(n):
        u = (t - (n // 2 - 1)) / n
        for term, value in enumerate((1.0, u, u * u, u * u * u, abs(u * u * u))):
            basis[term, t] = value
    for term in range(SPLINE_TERMS):
        for other in range(term + 1):
            product = 0.0
            for t in range(n):
                product += basis[term, t] * basis[other, t]
            share = product if other < term else 1 - 1 / math.sqrt(product)
            for t in range(n):
                basis[term, t] -= share * basis[other, t]


@subroutine
def remove_spline(x: Array, n: int, basis: Array) -> None:
    for term in range(SPLINE_TERMS):
        row, weight = term * basis.shape[1], full(0, np.float64, ONE)
        for t in range(n):
            weight += load(x, t * LANES64) * broadcast(basis, row + t)
        for t in range(n):
            store(x, t * LANES64, load(x, t * LANES64) - weight * broadcast(basis, row + t))


@subroutine
def periodicity(covariance: Array, lane: int, n: int, n_lags: int) -> int:
    trough = np.inf
    before, here = covariance[LANES64 + lane] / (n - 1), covariance[2 * LANES64 + lane] / (n - 2)
    for lag in range(2, n_lags):
        after = covariance[(lag + 1) * LANES64 + lane] / (n - lag - 1)
        if before > here < after:
            trough = here
        elif before < here > after and here >= 0 and here - trough >= 0.01:
            return lag
        before, here = here, after
    return 0
