"""The catch22 features that read autocovariances and spectra.

Buffers hold one series in each lane. A function that takes `lane` reads that series alone.
"""

import math

import numpy as np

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

# Counts and ratings give correlations that are exactly equal, or exactly zero. Differences below
# this are the transform's rounding, which must not decide such a tie.
TIE = 1e-12
SPLINE_TERMS = 5
MAX_AMI_LAG = 40


@subroutine
def first_below(covariance: Array, lane: int, n: int, level: float) -> int:
    """The first lag whose correlation is below `level`, or n."""
    level *= covariance[lane]
    lag = 1
    while lag < n and covariance[lag * LANES64 + lane] >= level:
        lag += 1
    return lag


@subroutine
def crossing(covariance: Array, lane: int, n: int, level: float) -> float:
    lag = first_below(covariance, lane, n, level - TIE)
    if lag == n:
        return n - 1.0
    before, after = covariance[(lag - 1) * LANES64 + lane], covariance[lag * LANES64 + lane]
    return lag - 1 + (before - level * covariance[lane]) / (before - after)


@subroutine
def first_minimum(x: Array, lane: int, start: int, stop: int, margin: float) -> int:
    """The first position from `start` that lies `margin` below both neighbours, or `stop`."""
    for k in range(start, stop - 1):
        at = k * LANES64 + lane
        if x[at] + margin < x[at - LANES64] and x[at] + margin < x[at + LANES64]:
            return k
    return stop


@subroutine
def spectral_features(power: Array, lane: int, n: int, size: int) -> tuple[float, float]:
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
def lagged_dependence(z: Array, n: int, covariance: Array, n_lags: int, out: Array) -> None:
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
            explained = where(squares > 0, products * products / squares, np.nan)
            store(out, lag * LANES64, 0 - maximum(1e-12, 1 - explained))


@subroutine
def make_spline_basis(n: int, basis: Array) -> None:
    """Orthonormal rows that span the cubic splines with a knot at n // 2 - 1."""
    for term in range(SPLINE_TERMS):
        for t in range(n):
            u = (t - (n // 2 - 1)) / n
            if term == SPLINE_TERMS - 1:
                basis[term, t] = abs(u * u * u)
            else:
                basis[term, t] = u * basis[term - 1, t] if term else 1.0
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
