"""IntervalFeatures against aeon's RandomIntervals and plain NumPy, on the same intervals."""

from functools import partial

import numpy as np

import shortts as st
from benchmarks.harness import check, draw_shapes, installed, race, walks


def _moments(x):
    times = np.arange(x.shape[2]) - (x.shape[2] - 1) / 2
    return np.stack([x.mean(axis=2), x.var(axis=2), x @ times / (times @ times or 1)], axis=2)


def _numpy_moments(X, intervals):
    return np.concatenate([_moments(X[..., start:stop]) for start, stop, _ in intervals], axis=2)


def _order_statistics(x, count):
    if count == 1:
        return np.median(x, axis=2, keepdims=True)
    return np.sort(x)[..., np.arange(count) * (x.shape[2] - 1) // (count - 1)]


def _numpy_quantiles(X, intervals):
    parts = [_order_statistics(X[..., start:stop], count) for start, stop, count in intervals]
    return np.concatenate(parts, axis=2)


def _aeon_moments(X, intervals):
    """A job in which aeon's transformer summarises these intervals in place of its own."""
    from aeon.transformations.collection.interval_based import RandomIntervals
    from aeon.utils.numba.stats import row_mean, row_slope, row_std

    functions, channels = [row_mean, row_std, row_slope], range(X.shape[1])
    peer = RandomIntervals(n_intervals=1, features=functions).fit(X)
    peer.intervals_ = [
        (start, stop, c, f, 1) for c in channels for start, stop, _ in intervals for f in functions
    ]
    means = _numpy_moments(X, intervals).reshape(len(X), -1)[:, ::3]
    check(np.allclose(peer.transform(X)[:, ::3], means), "aeon read other intervals")
    return partial(peer.transform, X)


CASES = {
    "fixed moments": ({}, _numpy_moments),
    "random moments": ({"intervals": "random"}, _numpy_moments),
    "dyadic quantiles": ({"intervals": "dyadic", "summaries": "quantiles"}, _numpy_quantiles),
}


def run(rng, n_shapes):
    for shape in draw_shapes(rng, n_shapes, budget=5e4):
        X = walks(rng, shape)
        for case, (options, with_numpy) in CASES.items():
            fitted = st.IntervalFeatures(random_state=rng, **options).fit(X)
            intervals = fitted.intervals_.tolist()
            rivals = {"NumPy": partial(with_numpy, X, intervals)}
            if with_numpy is _numpy_moments and installed("aeon"):
                rivals["aeon"] = _aeon_moments(X, intervals)
            expected = rivals["NumPy"]().reshape(len(X), -1)
            check(np.allclose(fitted.transform(X), expected), f"{case} differ from NumPy's")
            yield race(f"IntervalFeatures, {case}", shape, partial(fitted.transform, X), rivals)
