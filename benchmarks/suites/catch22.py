"""Catch22 against aeon, pycatch22 and pycatch22-rs, each on one thread."""

import os
from functools import partial

import numpy as np

import shortts as st
from benchmarks.harness import check, draw_shapes, installed, race, walks


def _rivals(X):
    """A job for each installed peer. X is an array, or a list of series of unequal lengths."""
    os.environ.setdefault("RAYON_NUM_THREADS", "1")
    rows, rivals = [channel for series in X for channel in series], {}
    if aeon := installed("aeon.transformations.collection.feature_based"):
        rivals["aeon"] = partial(aeon.Catch22().fit(X).transform, X)
    if c := installed("pycatch22"):
        rivals["pycatch22"] = lambda: [c.catch22_all(x, mask_nans=False) for x in rows]
    if rust := installed("pycatch22_rs"):
        if isinstance(X, np.ndarray):
            rivals["pycatch22-rs"] = partial(rust.compute_batch, np.array(rows))
        else:
            rivals["pycatch22-rs"] = lambda: [rust.compute_all(x) for x in rows]
    return rivals


def _compare(case, shape, X):
    ours = partial(st.Catch22().fit(X).transform, X)
    features = ours().reshape(len(X), -1, 22)
    check(np.isfinite(features[..., :20]).all(), "Catch22 left a defined feature out")
    if oracle := installed("pycatch22"):
        expected = [oracle.catch22_all(x[0], mask_nans=False)["values"] for x in X[:8]]
        is_equal = np.allclose(features[:8, 0], expected, rtol=1e-5, atol=1e-5, equal_nan=True)
        check(is_equal, "Catch22 differs from pycatch22")
    if rivals := _rivals(X):
        yield race(case, shape, ours, rivals)


def run(rng, n_shapes):
    for shape in draw_shapes(rng, n_shapes, budget=1.5e4):
        yield from _compare("Catch22", shape, walks(rng, shape))
    for shape in draw_shapes(rng, max(1, n_shapes // 3), steps=(18, 2048), budget=1.5e4):
        n_series, n_channels, longest = shape
        lengths = rng.integers(longest // 2, longest + 1, n_series)
        X = [walks(rng, (n_channels, length)) for length in lengths]
        yield from _compare("Catch22, unequal lengths", shape, X)
