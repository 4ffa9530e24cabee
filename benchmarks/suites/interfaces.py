"""Every transformer and default model through every container, against its own plain array."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import shortts as st
from benchmarks.harness import Result, best_times, walks

# Series for which each takes some milliseconds. TSFresh and TS2Vec spend theirs elsewhere.
LARGE = {
    50_000: "RawVectorizer NaNSafeDerived SummaryStats IntervalFeatures Quant ChannelScaler PAA "
    "SAX Difference Derivative Fourier EMA",
    1000: "Catch22 MiniRocket Hydra HDCTimeEncoder Rocket MultiRocket",
}


def containers(X):
    yield "float32", X.astype(np.float32)
    yield "Fortran order", np.asfortranarray(X)
    yield "pandas", pd.DataFrame(X)
    yield "polars", pl.DataFrame(X, orient="row")
    yield "pyarrow", pa.table({f"t{t}": column for t, column in enumerate(X.T)})
    yield "list", list(X)
    yield "Panel", st.as_panel(X)


def compare(name, use, X):
    for size, part in (("one series", X[:1]), ("many series", X)):
        jobs = {kind: partial(use, held) for kind, held in [(None, part), *containers(part)]}
        times = best_times(jobs, seconds=0.03)
        for kind in list(jobs)[1:]:
            shape = f"{name} {part.shape}"
            yield Result(f"{kind}, {size}", shape, times[kind], times[None], "array", is_cost=True)


def run(rng, n_shapes):
    n_steps = int(rng.integers(12, 40))
    for n_series, names in LARGE.items():
        X = walks(rng, (n_series, n_steps))
        for name in names.split():
            yield from compare(name, getattr(st, name)().fit(X).transform, X)
    for name, model in (("recommend", st.recommend(n_steps)), ("Auto", st.AutoClassifier())):
        yield from compare(name, model.fit(X[:200], X[:200, -1] > 0).predict, X)
