"""The catch22 features of spans of values, with one span in each lane.

Spans share a register only if they are equally long, so each is treated as if it were alone.
"""

import math

import numpy as np

from shortts._kernels import catch22_correlation as correlation
from shortts._kernels import catch22_histograms as histograms
from shortts._kernels.autocovariance import autocovariance, transform_size
from shortts._kernels.catch22_correlation import TIE
from shortts._kernels.catch22_fluctuation import N_SIZES, fluctuation_break
from shortts._kernels.catch22_outliers import make_keys, outlier_timing
from shortts._kernels.simd import (
    LANES64,
    ONE,
    absolute,
    add_where,
    full,
    load,
    maximum,
    minimum,
    scratch,
    sqrt,
    store,
    subroutine,
    where,
)
from shortts._kernels.sorting import RUN_SLACK, sort
from shortts._typing import Array

FEATURES = (
    *("mode_5", "mode_10", "outlier_timing_pos", "outlier_timing_neg"),
    *("acf_timescale", "acf_first_min", "low_freq_power", "median_freq"),
    *("forecast_error", "whiten_timescale", "high_fluctuation", "stretch_high"),
    *("stretch_decreasing", "entropy_pairs", "ami2", "trev"),
    *("ami_timescale", "transition_variance", "periodicity", "embedding_dist"),
    *("rs_range", "dfa", "mean", "std"),
)
(
    _MODE_5, _MODE_10, _OUTLIER_TIMING_POS, _OUTLIER_TIMING_NEG,
    _ACF_TIMESCALE, _ACF_FIRST_MIN, _LOW_FREQ_POWER, _MEDIAN_FREQ,
    _FORECAST_ERROR, _WHITEN_TIMESCALE, _HIGH_FLUCTUATION, _STRETCH_HIGH,
    _STRETCH_DECREASING, _ENTROPY_PAIRS, _AMI2, _TREV,
    _AMI_TIMESCALE, _TRANSITION_VARIANCE, _PERIODICITY, _EMBEDDING_DIST,
    _RS_RANGE, _DFA, _MEAN, _STD,
    _UNIT, _END,
) = range(0, (len(FEATURES) + 2) * LANES64, LANES64)  # fmt: skip


@subroutine
def _read(values: Array, start: int, lane: int, n: int, z: Array, table: Array) -> None:
    peak = 0.0
    for t in range(n):
        z[t * LANES64 + lane] = values[start + t]
        peak = max(peak, abs(values[start + t]))
    # Dividing by a power of two rounds nothing, and keeps squares from overflowing or vanishing.
    table[_UNIT + lane] = math.ldexp(0.5, math.frexp(peak)[1])


@subroutine
def _standardize(z: Array, n: int, table: Array) -> None:
    """A constant series gets a deviation of 0, and a harmless ramp as its z."""
    unit, total = load(table, _UNIT), full(0, np.float64, ONE)
    squares, least, most = total, total + np.inf, total - np.inf
    for t in range(n):
        value = load(z, t * LANES64) / unit
        store(z, t * LANES64, value)
        total, least, most = total + value, minimum(value, least), maximum(value, most)
    mean = minimum(maximum(total / n, least), most)
    for t in range(n):
        deviation = load(z, t * LANES64) - mean
        squares += deviation * deviation
    std = sqrt(squares / (n - 1))
    for t in range(n):
        store(z, t * LANES64, where(std > 0, (load(z, t * LANES64) - mean) / std, t / n - 0.5))
    store(table, _MEAN, mean * unit)
    store(table, _STD, std * unit)


@subroutine
def _centre(x: Array, n: int, out: Array) -> None:
    total = full(0, np.float64, ONE)
    for t in range(n):
        total += load(x, t * LANES64)
    mean = total / n
    for t in range(n):
        store(out, t * LANES64, load(x, t * LANES64) - mean)


@subroutine
def _step_features(z: Array, centred: Array, n: int, steps: Array, table: Array) -> None:
    """The features that one pass gives. `steps` receives the differences."""
    large = cubes = falling = longest_falling = full(0, np.float64, ONE)
    high = longest_high = add_where(load(centred, 0) > 0, large, 1)
    for at in range(LANES64, n * LANES64, LANES64):
        step = load(z, at) - load(z, at - LANES64)
        store(steps, at - LANES64, step)
        large, cubes = add_where(absolute(step) > 0.04, large, 1), cubes + step * step * step
        high, falling = where(load(centred, at) > 0, high + 1, 0), where(step > 0, 0, falling + 1)
        longest_high, longest_falling = maximum(high, longest_high), maximum(falling, longest_falling)
    store(table, _HIGH_FLUCTUATION, large / (n - 1))
    store(table, _TREV, cubes / (n - 1))
    store(table, _STRETCH_HIGH, longest_high)
    store(table, _STRETCH_DECREASING, longest_falling)


@subroutine
def _forecast_error(z: Array, n: int, errors: Array, table: Array) -> None:
    for at in range(0, (n - 3) * LANES64, LANES64):
        past = load(z, at) + load(z, at + LANES64) + load(z, at + 2 * LANES64)
        store(errors, at, load(z, at + 3 * LANES64) - past * (1 / 3))
    _centre(errors, n - 3, errors)
    squares = full(0, np.float64, ONE)
    for t in range(n - 3):
        squares += load(errors, t * LANES64) * load(errors, t * LANES64)
    store(table, _FORECAST_ERROR, sqrt(squares / (n - 4)))


@subroutine
def _sort(x: Array, n: int, ordered: Array) -> None:
    sort(x, np.intp(0), n, ordered, np.intp(0))


def transform(
    values: Array,
    starts: Array,
    lengths: Array,
    order: Array,
    turns: Array,
    reversal: Array,
    out: Array,
) -> None:
    """Give row i of `out` the first features of `values[starts[i] :][: lengths[i]]`.

    `order` sorts the lengths. The tables are for a transform of twice the longest.
    """
    longest, room = lengths[order[-1]], len(reversal) + RUN_SLACK
    z, x = scratch(longest * LANES64, np.float64), scratch(room * LANES64, np.float64)
    y, ordered = scratch(room * LANES64, np.float64), scratch(room * LANES64, np.float64)
    table, curve = scratch(_END, np.float64), scratch(N_SIZES * LANES64, np.float64)
    times, numbers = scratch(longest, np.float64), scratch(longest + N_SIZES, np.float64)
    basis = np.empty((correlation.SPLINE_TERMS, longest), np.float64)
    integers = np.empty((5, max(2 * longest + 2, 40)), np.int64)
    counts, lags = integers[3], integers[4]
    for t in range(longest):
        times[t] = t
    first = basis_length = 0
    while first < len(order):
        n, n_lanes = lengths[order[first]], 0
        for lane in range(LANES64):
            n_lanes += first + lane < len(order) and lengths[order[first + lane]] == n
            _read(values, starts[order[first + n_lanes - 1]], lane, n, z, table)
        for at in range(_MEAN):
            table[at] = np.nan
        _standardize(z, n, table)

        if n >= 2:
            size = transform_size(2 * n)
            _centre(z, n, x)
            _step_features(z, x, n, ordered, table)
            autocovariance(x, n, size, turns, reversal, y)
            for lane in range(n_lanes):
                table[_ACF_TIMESCALE + lane] = correlation.crossing(y, lane, n, 1 / math.e)
                table[_WHITEN_TIMESCALE + lane] = correlation.crossing(y, lane, n, 0.0)
                lags[lane] = min(correlation.first_below(y, lane, n, TIE), n // 10)
                lags[LANES64 + lane] = max(min(correlation.first_below(y, lane, n, -TIE), n // 50), 1)
                if n >= 3:
                    lag = correlation.first_minimum(y, lane, 1, n, TIE * n)
                    low, median = correlation.spectral_features(x, lane, n, size)
                    table[_ACF_FIRST_MIN + lane] = lag
                    table[_LOW_FREQ_POWER + lane], table[_MEDIAN_FREQ + lane] = low, median
            n_lags = min(correlation.MAX_AMI_LAG, (n + 1) // 2)
            correlation.lagged_dependence(z, n, y, n_lags, x)
            for lane in range(n_lanes):
                lag = correlation.first_minimum(x, lane, 2, n_lags + 1, 0.0)
                table[_AMI_TIMESCALE + lane] = min(lag, n_lags)

            _centre(ordered, n - 1, x)
            autocovariance(x, n - 1, transform_size(2 * n - 2), turns, reversal, y)
            for lane in range(n_lanes):
                lag = correlation.crossing(y, lane, n - 1, 0.0) if y[lane] > 1e-26 * n else np.nan
                table[_WHITEN_TIMESCALE + lane] = lag / table[_WHITEN_TIMESCALE + lane]

            n_lags = (n + 2) // 3
            store(table, _PERIODICITY, full(0, np.float64, ONE))
            if n_lags >= 4:
                if basis_length != n:
                    correlation.make_spline_basis(n, basis)
                    basis_length = n
                _centre(z, n, x)
                correlation.remove_spline(x, n, basis)
                autocovariance(x, n, transform_size(n + n_lags), turns, reversal, y)
                for lane in range(n_lanes):
                    table[_PERIODICITY + lane] = correlation.periodicity(y, lane, n, n_lags)

            if n >= 5:
                _forecast_error(z, n, x, table)
            for step in range(1, 3):
                value = fluctuation_break(z, n, step, times, x, numbers, curve)
                store(table, _RS_RANGE + (step - 1) * LANES64, value)

            _sort(z, n, ordered)
            histograms.label_bins(z, ordered, n, 5, x)
            histograms.label_bins(z, ordered, n, 10, y)
            for lane in range(n_lanes):
                table[_MODE_5 + lane] = histograms.mode(x, ordered, lane, n, 5, counts)
                table[_MODE_10 + lane] = histograms.mode(y, ordered, lane, n, 10, counts)
                if n >= 3:
                    histograms.count_pairs(x, lane, n, 2, counts)
                    table[_AMI2 + lane] = histograms.mutual_information(counts, n - 2)
            histograms.label_terciles(z, ordered, n, x)
            for lane in range(n_lanes):
                histograms.count_pairs(x, lane, n, 1, counts)
                table[_ENTROPY_PAIRS + lane] = histograms.pair_entropy(counts, n - 1)
                table[_TRANSITION_VARIANCE + lane] = histograms.column_variances(counts, n - 1)
            factor = 1
            for lane in range(n_lanes):
                if lags[LANES64 + lane] == 1:
                    continue
                kept = (n - 1) // lags[LANES64 + lane] + 1
                if lags[LANES64 + lane] != factor:
                    factor = lags[LANES64 + lane]
                    histograms.decimate(z, n, factor, numbers, x)
                    _sort(x, kept, ordered)
                    histograms.label_terciles(x, ordered, kept, x)
                histograms.count_pairs(x, lane, kept, 1, counts)
                table[_TRANSITION_VARIANCE + lane] = histograms.column_variances(counts, kept - 1)

            for lane in range(n_lanes):
                histograms.embed(z, lane, n, lags[lane], x)
                make_keys(z, lane, n, y)
            _sort(x, n - 1, ordered)
            _sort(y, n, x)
            for lane in range(n_lanes):
                misfit = histograms.exponential_misfit(ordered, lane, n - 1 - lags[lane])
                table[_EMBEDDING_DIST + lane] = misfit
                table[_OUTLIER_TIMING_POS + lane] = outlier_timing(z, x, lane, n, 1, integers)
                table[_OUTLIER_TIMING_NEG + lane] = outlier_timing(z, x, lane, n, -1, integers)

        for lane in range(n_lanes):
            for j in range(out.shape[1]):
                is_defined = table[_STD + lane] > 0 or j * LANES64 >= _MEAN
                out[order[first + lane], j] = table[j * LANES64 + lane] if is_defined else np.nan
        first += n_lanes
