"""Dynamic time warping against aeon and dtaidistance, on one thread."""

import math

import numpy as np

import shortts as st
from benchmarks.harness import check, installed, race, spread, walks

# Cells in one comparison, which holds a peer to about a tenth of a second.
BUDGET = 2e7


def steps_first(series):
    """dtaidistance's layout."""
    if len(series[0]) == 1:
        converted = [x[0] for x in series]
    else:
        converted = [np.ascontiguousarray(x.T) for x in series]
    return np.array(converted) if isinstance(series, np.ndarray) else converted


def dtaidistance_for(n_channels):
    return installed("dtaidistance.dtw" if n_channels == 1 else "dtaidistance.dtw_ndim")


def pairwise_rivals(X, Y, window, expected):
    rivals, series = {}, X if Y is None else [*X, *Y]
    if peer := dtaidistance_for(len(X[0])):
        joined = steps_first(np.array(series) if isinstance(X, np.ndarray) else series)
        block = None if Y is None else ((0, len(X)), (len(X), len(series)))
        options = {"window": window and window + 1, "block": block, "compact": True}
        rivals["dtaidistance"] = lambda: peer.distance_matrix_fast(
            joined, parallel=False, **options
        )
        needed = expected[np.triu_indices(len(X), 1)] if Y is None else expected.ravel()
        check(np.allclose(rivals["dtaidistance"](), needed), "pairwise_dtw against dtaidistance")
    if aeon := installed("aeon.distances"):
        # aeon's window is a share of the length, and its band for unequal lengths is narrower.
        share = window and (window + 0.5) / max(x.shape[1] for x in series)
        rivals["aeon"] = lambda: aeon.dtw_pairwise_distance(X, Y, window=share)
    return rivals


def pairwise(rng, n_channels, n_steps, n_cells, *, ragged, windowed, square):
    n_pairs = n_cells / n_steps**2 / math.sqrt(n_channels)
    n_x = max(3, round(math.sqrt(n_pairs) * (1.4 if square else rng.uniform(0.3, 1))))
    n_y = n_x if square else max(3, round(n_pairs / n_x))
    X, Y = walks(rng, (n_x, n_channels, n_steps)), walks(rng, (n_y, n_channels, n_steps))
    if ragged:
        X, Y = ([x[:, rng.integers(n_steps // 2 + 1) :].copy() for x in side] for side in (X, Y))
    Y = None if square else Y
    window = max(1, round(n_steps * rng.uniform(0.05, 0.2))) if windowed else None
    if rivals := pairwise_rivals(X, Y, window, st.pairwise_dtw(X, Y, window=window)):
        case = "pairwise_dtw" + ", ragged" * ragged + ", windowed" * windowed
        shape = f"({n_x}x{n_y}, {n_channels}, {n_steps})"
        yield race(case, shape, lambda: st.pairwise_dtw(X, Y, window=window), rivals)


def single(rng, n_channels, n_steps):
    a, b = pair = walks(rng, (2, n_channels, n_steps))
    rivals = {}
    if peer := dtaidistance_for(n_channels):
        converted = steps_first(pair)
        rivals["dtaidistance"] = lambda: peer.distance_fast(*converted)
        check(np.isclose(rivals["dtaidistance"](), st.dtw(a, b)), "dtw against dtaidistance")
    if aeon := installed("aeon.distances"):
        rivals["aeon"] = lambda: aeon.dtw_distance(a, b)
    if rivals:
        yield race("dtw, one pair", pair.shape, lambda: st.dtw(a, b), rivals)


def run(rng, n_shapes):
    channels = rng.permutation([1] * (n_shapes - n_shapes // 2) + spread(rng, 2, 12, n_shapes // 2))
    shapes = list(zip(channels.tolist(), sorted(spread(rng, 9, 1024, n_shapes)), strict=True))
    for ragged in (False, True):
        for windowed in (False, True):
            for shape, n_cells in zip(shapes, spread(rng, 2e5, BUDGET, n_shapes), strict=True):
                options = {"ragged": ragged, "windowed": windowed, "square": rng.random() < 0.5}
                yield from pairwise(rng, *shape, n_cells, **options)
    for shape in shapes:
        yield from single(rng, *shape)
