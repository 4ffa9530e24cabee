"""Input that no peer takes, against our own time on the nearest plain array."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import shortts as st
from benchmarks.harness import check, draw_shapes, race, walks

METHODS = ("MiniRocket", "Hydra", "Quant", "HDCTimeEncoder")


def variants(rng, X):
    n_series, n_channels, n_steps = X.shape
    lengths = rng.integers(n_steps // 2, n_steps + 1, n_series)
    yield "ragged list", [x[:, :length].copy() for x, length in zip(X, lengths, strict=True)]
    yield "10% gaps", np.where(rng.random(X.shape) < 0.1, np.nan, X)
    if n_channels == 1:
        yield "data frame", pd.DataFrame(X[:, 0])
        yield "data frame", pl.DataFrame(X[:, 0], orient="row")


def run(rng, n_shapes):
    for method in METHODS:
        for shape in draw_shapes(rng, n_shapes // 2, series=(100, 100_000), steps=(5, 2048)):
            X = walks(rng, shape)
            transform = getattr(st, method)().fit(X).transform
            for kind, other in variants(rng, X):
                check(np.isfinite(transform(other[:50])).all(), f"{method} on a {kind}")
                plain = {"plain array": partial(transform, X)}
                yield race(
                    f"{method} {kind}", shape, partial(transform, other), plain, is_cost=True
                )
        short, nine = (walks(rng, (2000, 1, n_steps)) for n_steps in (rng.integers(5, 9), 9))
        ours, other = (partial(getattr(st, method)().fit(X).transform, X) for X in (short, nine))
        yield race(f"{method} under 9 steps", short.shape, ours, {"9 steps": other}, is_cost=True)

    X = walks(rng, (1_000_000, 1, 8))
    fit_transform = partial(st.recommend(8)["representation"].fit_transform, X)
    copy = {"a copy of X": X.copy}
    yield race("Features of recommend(8)", X.shape, fit_transform, copy, is_cost=True)
