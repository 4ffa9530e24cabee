"""from_long and HistoryFeatures against polars, tsfresh and featuretools, on one thread.

If SHORTTS_ICU names a parquet file of ICU events, with the columns id, time, variable and value,
the pivot is timed on that and not on generated events.
"""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import shortts as st
from benchmarks.harness import Result, check, installed, race, spread
from benchmarks.records import rivals
from benchmarks.records.tasks import Task

STATISTICS = ["first", "last", "mean", "min", "max", "std", "count", "sum"]
N_EVENTS = 2_000_000
# Linux only. A million events with a cutoff at each, of which one id has 10,000.
MEMORY_PROBE = """
import re, numpy, pandas, shortts
rng = numpy.random.default_rng(0)
ids = numpy.append(numpy.zeros(10_000, int), rng.integers(1, 100_000, 990_000))
visits = pandas.DataFrame({"id": ids, "time": rng.random(10**6), "x": rng.random(10**6)})
X = shortts.from_long(visits, id="id", time="time", samples=visits, cutoff="time")
shortts.HistoryFeatures().fit_transform(X)
print(int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e9)
"""


def events(rng, n_events, n_ids, n_channels):
    """Unsorted rows at times that all differ."""
    columns = {f"x{c}": rng.standard_normal(n_events) for c in range(n_channels)}
    keys = {"id": rng.integers(n_ids, size=n_events), "time": rng.permutation(n_events)}
    return pl.DataFrame(keys | columns)


def our_statistics(table, statistics=STATISTICS):
    X = st.from_long(table, id="id", time="time")
    return X.ids, st.HistoryFeatures(statistics=statistics, windows=[None]).fit_transform(X)


def against_polars(rng, case, length):
    table = events(rng, N_EVENTS, N_EVENTS // length, int(rng.integers(1, 6)))
    wanted = [getattr(pl.col(x), k)().alias(x + k) for x in table.columns[2:] for k in STATISTICS]
    jobs = {
        "polars, by time": lambda: table.sort("time").group_by("id").agg(wanted),
        "polars, by id and time": lambda: table.sort("id", "time").group_by("id").agg(wanted),
    }
    (ids, found), expected = our_statistics(table), jobs["polars, by time"]().sort("id").drop("id")
    check(np.allclose(found[ids.argsort()], expected.to_numpy(), equal_nan=True), "the statistics")
    shape = len(ids), table.width - 2, length
    return race(f"HistoryFeatures, {case}", shape, partial(our_statistics, table), jobs)


def against_libraries(rng):
    """Each with its own default features, as a user would run it."""
    n_ids, n_channels = int(rng.integers(200, 400)), int(rng.integers(1, 4))
    table = events(rng, 12 * n_ids, n_ids, n_channels).to_pandas()
    samples = pd.DataFrame({"id": table["id"].unique(), "cutoff": len(table)})
    task = Task("", "", table, samples)

    def ours():
        X = st.from_long(table, id="id", time="time", samples=samples, cutoff="cutoff")
        return st.HistoryFeatures().fit_transform(X)

    jobs = {
        "tsfresh": partial(rivals.tsfresh_features, task),
        "tsfresh, minimal": partial(rivals.tsfresh_features, task, "MinimalFCParameters"),
        "featuretools": partial(rivals.featuretools_features, task),
    }
    for name, job in jobs.items():
        if installed(name.partition(",")[0]):
            yield race(f"HistoryFeatures, {name}", (n_ids, n_channels, 12), ours, {name: job})


def pivot(rng):
    if path := os.environ.get("SHORTTS_ICU"):
        table = pl.read_parquet(path)
    else:
        sizes = {"id": 12_000, "time": 70, "variable": 37, "value": 1000}
        table = pl.DataFrame({k: rng.integers(n, size=5_000_000) for k, n in sizes.items()})
    ours = partial(st.from_long, table, id="id", time="time", variable="variable", values="value")

    def theirs():
        ordered = table.sort("id", "time")
        return ordered.pivot("variable", index=["id", "time"], aggregate_function="last")

    return race("from_long, a row for each value", ours().shape, ours, {"polars": theirs})


def a_cutoff_at_each_event(rng):
    def job(table):
        X = st.from_long(table, id="id", time="time", samples=table, cutoff="time")
        return st.HistoryFeatures().fit_transform(X)

    for case, (few, many) in {"ids": (10**4, 10**5), "events an id": (100, 100)}.items():
        small, large = events(rng, 10**5, few, 1), events(rng, 10**6, many, 1)
        tenths = {"ten tenths": lambda small=small: [job(small) for _ in range(10)]}
        yield race(
            f"Cutoffs, 10x the {case}", large.shape, partial(job, large), tenths, is_cost=True
        )
    if sys.platform == "linux":
        peak = float(subprocess.check_output([sys.executable, "-c", MEMORY_PROBE]))
        yield Result("Cutoffs, memory of the process", "(1000000, 3)", peak, 1, "1 GB", True)


def run(rng, n_shapes):
    check(pl.thread_pool_size() == 1, "polars has several threads")
    count = max(1, n_shapes // 4)
    for case, lengths in (("short histories", (3, 30)), ("long histories", (1000, 50_000))):
        yield from (against_polars(rng, case, length) for length in spread(rng, *lengths, count))
    yield from against_libraries(rng)
    yield pivot(rng)
    yield from a_cutoff_at_each_event(rng)
