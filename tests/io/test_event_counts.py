"""Tables of only ids and times."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import shortts as st

LOGINS = {"id": ["a", "b", "a", "a"], "day": [1, 2, 9, 9]}


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_ids_and_times_give_a_channel_of_events(library):
    wider = library({**LOGINS, "x": [5, 6, 7, 8]})
    X = st.from_long(library(LOGINS), id="id", time="day")
    emptied = st.from_long(wider, id="id", time="day", values=[])
    for found in (X, emptied, st.from_long(wider, like=X)):
        assert found.channel_names == ("events",)
        assert [found[0].tolist(), found[1].tolist()] == [[[1, 1, 1]], [[1]]]


@pytest.mark.parametrize("grid", [4, [1, 5, 9]])
def test_a_grid_counts_the_events(grid):
    X = st.from_long(pd.DataFrame(LOGINS), id="id", time="day", grid=grid, cutoff=9, lookback=12)
    assert np.asarray(X)[:, 0].tolist() == [[1, 0, 2], [0, 1, 0]]


def test_a_model_learns_from_the_times_alone():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    ids = np.arange(60).repeat(2 + 6 * y)
    events = pd.DataFrame({"id": ids, "day": rng.uniform(0, 99, len(ids))})
    cohort = pd.DataFrame({"id": np.arange(60), "y": y})
    X, y = st.from_long(events, id="id", time="day", samples=cohort, cutoff=99, target="y")
    model = st.recommend(X, random_state=0).fit(X[:40], y[:40])
    assert model.score(st.from_long(events, samples=cohort[40:], like=model), y[40:]) == 1
    assert model.predict(st.from_long(events[:0], samples=cohort[:1], like=model)).tolist() == [0]
