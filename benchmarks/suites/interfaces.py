"""The public names that take data, through every container, against their own plain array.

The readers take only files, and `from_long` and `from_wide` only tables, of which the fastest
library is the baseline. `plot` reads series as `diagnose` does, and spends its time in matplotlib.
"""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.linear_model import Ridge, RidgeClassifier

import shortts as st
from benchmarks.harness import Result, best_times, installed, walks

# Series for which each takes some milliseconds.
TRANSFORMERS = {
    50_000: "RawVectorizer NaNSafeDerived SummaryStats IntervalFeatures Quant ChannelScaler PAA "
    "SAX Difference Derivative Fourier EMA",
    1000: "Catch22 MiniRocket Hydra HDCTimeEncoder Rocket MultiRocket Shapelets",
}
FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}


def tables(X):
    yield "float32", X.astype(np.float32)
    yield "Fortran order", np.asfortranarray(X)
    yield "list", list(X)
    columns = {f"t{t}": column for t, column in enumerate(X.T)}
    yield from ((library, make(columns)) for library, make in FRAMES.items())


def collections(X):
    yield from tables(X)
    yield "Panel", st.as_panel(X)


def single_series(x):
    yield "float32", x.astype(np.float32)
    yield "list", x.tolist()
    yield from zip(FRAMES, (pd.Series(x), pl.Series(x), pa.chunked_array([x])), strict=True)


def costs(group, name, prepare, X, sizes, containers=collections):
    """`prepare(X)` gives the function to time on the first rows of X, in the same container."""
    uses = {
        kind: prepare(held) for kind, held in [(None, X[: sizes[1]]), *containers(X[: sizes[1]])]
    }
    for size, n_rows in zip(("small", "large"), sizes, strict=True):
        part = X[:n_rows]
        jobs = {kind: partial(uses[kind], held) for kind, held in [(None, part), *containers(part)]}
        times = best_times(jobs, seconds=0.02)
        for kind in list(jobs)[1:]:
            case, shape = f"{group}, {size}, {kind}", f"{name} {part.shape}"
            yield Result(case, shape, times[kind], times[None], "array", is_cost=True)


def transformers(rng, n_steps):
    made = [(n, getattr(st, name)) for n, names in TRANSFORMERS.items() for name in names.split()]
    made.append((200, partial(st.TS2Vec, max_iter=0)))
    if installed("tsfresh"):
        made.append((100, partial(st.TSFresh, features="minimal")))
    for n_series, make in made:
        X, name = walks(rng, (n_series, n_steps)), type(make()).__name__
        yield from costs(
            "transform", name, lambda X, m=make: m().fit(X).transform, X, (1, n_series)
        )


def models(rng, n_steps):
    X, y = walks(rng, (1000, n_steps)), np.arange(1000) % 2
    of_series = {
        "recommend": partial(st.recommend, n_steps),
        "AutoClassifier": st.AutoClassifier,
        "AutoRegressor": st.AutoRegressor,
        "WindowedClassifier": partial(st.WindowedClassifier, RidgeClassifier(), 8),
        "WindowedRegressor": partial(st.WindowedRegressor, Ridge(), 8),
    }
    for name, make in of_series.items():
        fit = lambda X, make=make: make().fit(X, y[: len(X)])  # noqa: E731
        yield from costs("fit", name, lambda _, fit=fit: fit, X, (20, 200))
        yield from costs("predict", name, lambda X, fit=fit: fit(X).predict, X, (1, 300))
    names = "LOORidgeClassifier LOORidgeRegressor BlendClassifier BlendRegressor"
    for width in (n_steps, 2000):
        X = np.abs(walks(rng, (300, width)))
        for name in [*names.split(), "SparseScaler", "TableScaler"]:

            def prepare(X, name=name):
                fitted = getattr(st, name)().fit(X, y[: len(X)])
                return getattr(fitted, "predict", None) or fitted.transform

            yield from costs("tables of features", name, prepare, X, (1, 300), tables)


def functions(rng, n_steps):
    X, y = walks(rng, (100_000, n_steps)), np.arange(100_000) % 2
    fitted = st.WindowedRegressor(Ridge(), n_steps).fit(X[:50], y[:50])
    quiet = {"progress": False, "random_state": 0}
    of_series = {
        "pairwise_dtw": (st.pairwise_dtw, 2, 500),
        "diagnose": (st.diagnose, 20, 20_000),
        "importance": (lambda X: st.importance(fitted, X, y[: len(X)], **quiet), 20, 2000),
        "compare": (lambda X: st.compare(X, y[: len(X)], st.Quant(), cv=2, **quiet), 20, 200),
    }
    for name, (use, *sizes) in of_series.items():
        yield from costs("functions", name, lambda _, use=use: use, X, sizes)
    of_rows = {
        "Windower": (st.Windower(8).fit_transform, 16, 100_000),
        "Windower.cut": (st.Windower(8).cut, 16, 100_000),
        "select_windows": (partial(st.select_windows, n=10), 20, 20_000),
        "energy_distance": (lambda X: st.energy_distance(X, X), 20, 2000),
    }
    for name, (use, *sizes) in of_rows.items():
        yield from costs("functions", name, lambda _, use=use: use, X, sizes, tables)
    for use in (st.dtw, st.dtw_path):
        prepare, sizes = lambda _, use=use: lambda x: use(x, x), (n_steps, 2000)
        yield from costs(
            "functions", use.__name__, prepare, X[:2000, 0].copy(), sizes, single_series
        )


def readers(rng, n_steps):
    for size, n_series in (("small", 3), ("large", 20_000)):
        X, rows = walks(rng, (n_series, n_steps)), np.arange(n_series * n_steps)
        long = {"id": rows // n_steps, "day": rows % n_steps, "x": X.ravel()}
        wide = {f"t{t}": column for t, column in enumerate(X.T)}
        from_long = partial(st.from_long, id="id", time="day")
        uses = {
            "from_long": (from_long, lambda make, long=long: make(long)),
            "from_wide": (
                partial(st.from_wide, channels={"x": list(wide)}),
                lambda m, w=wide: m(w),
            ),
            "Panel.to_long": (st.Panel.to_long, lambda make, t=long, f=from_long: f(make(t))),
        }
        for name, (use, prepare) in uses.items():
            jobs = {library: partial(use, prepare(make)) for library, make in FRAMES.items()}
            times = best_times(jobs, seconds=0.05)
            for library, seconds in times.items():
                case, shape = f"long and wide tables, {size}, {library}", f"{name} {X.shape}"
                yield Result(case, shape, seconds, min(times.values()), "fastest", is_cost=True)


def run(rng, n_shapes):
    n_steps = int(rng.integers(12, 40))
    for part in (transformers, models, functions, readers):
        yield from part(rng, n_steps)
