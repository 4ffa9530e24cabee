import dataclasses

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import shortts as st
from shortts.inspection._shuffling import Part, StepShuffler


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def fitted(X, y):
    return make_pipeline(st.RawVectorizer(), st.LOORidgeRegressor()).fit(X, y)


def test_it_finds_the_one_value_that_matters():
    X = noise(400, 3, 5)
    X.flags.writeable, y = False, X[:, 1, 3]
    found = st.importance(fitted(X, y), X, y, random_state=0)
    # Another series' value has twice the variance as its squared error.
    expected = np.zeros((3, 5))
    expected[1, 3] = 2
    assert_allclose(found.by_cell, expected, atol=0.15)
    assert_allclose(found.by_channel, expected.sum(axis=1), atol=0.15)
    assert_allclose(found.by_step, expected.sum(axis=0), atol=0.15)
    assert (found.scoring, found.score) == ("r2", pytest.approx(1))
    assert found.by_cell_std[1, 3] > 0
    assert found.to_pandas().loc["ch1", "3"] == found.by_cell[1, 3]


def test_it_agrees_with_scikit_learn_on_a_table():
    X = noise(1000, 4)
    y = X @ [0, 1, 2, 3]
    model = LinearRegression().fit(X, y)
    expected = permutation_importance(model, X, y, random_state=0).importances_mean
    assert_allclose(st.importance(model, X, y, random_state=0).by_step, expected, atol=0.06)


def test_nothing_matters_for_random_labels():
    X, y = noise(900, 2, 3), np.random.default_rng(1).integers(2, size=900)
    model = st.recommend(3, random_state=0).fit(X[:100], y[:100])
    found = st.importance(model, X[100:], y[100:], n_repeats=2, random_state=0)
    assert abs(found.score - 0.5) < 0.06
    assert abs(np.r_[found.by_channel, found.by_step, found.by_cell.ravel()]).max() < 0.06


def test_shuffling_keeps_gaps_and_values_and_moves_spans_whole():
    def shuffled(X):
        part, rng = Part(range(2), range(1)), np.random.default_rng(0)
        return StepShuffler(st.as_panel(X), 1).shuffled(part, rng).values

    before, order = noise(30, 2, 6), np.random.default_rng(0).permutation(30)
    assert_array_equal(shuffled(before)[order], before[np.roll(order, 1)])
    before[before > 0.5] = np.nan
    after = shuffled(before)
    assert_array_equal(np.isnan(after), np.isnan(before))
    assert_array_equal(np.sort(after, axis=0), np.sort(before, axis=0))
    assert not (after == before).any()


def test_length_is_not_credited_to_a_step():
    X = [row[: 2 + i % 5] for i, row in enumerate(noise(200, 6))]
    y = np.array([len(row) for row in X])
    assert abs(st.importance(fitted(X, y), X, y, random_state=0).by_step).max() < 1e-4


@pytest.mark.parametrize(
    "kind",
    [
        lambda X: pd.DataFrame(X, columns=list("abcd")),
        pl.DataFrame,
        np.ndarray.tolist,
    ],
)
def test_other_libraries_get_the_container_that_they_know(kind):
    X = noise(50, 4)
    y = X[:, 2]
    expected = st.importance(LinearRegression().fit(X, y), X, y, random_state=0)
    found = st.importance(LinearRegression().fit(kind(X), y), kind(X), y, random_state=0)
    assert_allclose(found.by_step, expected.by_step, atol=1e-9)


def test_a_frame_of_series_keeps_its_columns():
    values = noise(50, 2, 3)
    X, y = pd.DataFrame({"<a>": list(values[:, 0]), "b": list(values[:, 1])}), values[:, 1, 0]
    model = make_pipeline(make_column_transformer((st.RawVectorizer(), ["b"])), LinearRegression())
    found = st.importance(model.fit(X, y), X, y, random_state=0)
    assert found.channel_names == ("<a>", "b")
    assert found.by_channel[0] == 0 < found.by_channel[1]
    assert "&lt;a&gt;" in found._repr_html_()


def test_long_series_are_cut_into_spans():
    X = noise(300, 2, 50)
    y = X[:, 0, 49]
    found = st.importance(fitted(X, y), X, y, max_spans=4, cells=False, random_state=0)
    assert found.spans.tolist() == [[0, 12], [12, 25], [25, 37], [37, 50]]
    assert (found.by_step.argmax(), found.by_cell) == (3, None)
    assert "37-49" in repr(found)


def test_jobs_change_nothing():
    X = noise(40, 2, 3)
    model = fitted(X, X[:, 0, 0])
    one, two = (st.importance(model, X, X[:, 0, 0], random_state=0, n_jobs=n) for n in (1, 2))
    assert_array_equal(one.by_cell, two.by_cell)


def test_bad_input():
    X, y = noise(20, 3), noise(20)
    with pytest.raises(NotFittedError):
        st.importance(LinearRegression(), X, y)
    with pytest.raises(ValueError, match="fitted estimator that predicts"):
        st.importance(st.Quant().fit(X), X, y)
    with pytest.raises(ValueError, match="at least two"):
        st.importance(fitted(X, y), X[:1], y[:1])
    with pytest.raises(ValueError, match="n_repeats must be"):
        st.importance(fitted(X, y), X, y, n_repeats=0)


def test_all_printed_bars_share_a_scale():
    X = noise(50, 2, 2)
    found = dataclasses.replace(
        st.importance(fitted(X, X[:, 0, 0]), X, X[:, 0, 0], n_repeats=1),
        by_channel=np.array([0.4, -0.1]),
        by_step=np.array([0.2, 0.3]),
        by_covariate=np.array([0.1]),
        by_covariate_std=np.zeros(1),
        covariate_names=("age",),
    )
    bars = [line.count("█") for line in repr(found).splitlines() if "█" in line]
    assert bars == [20, 5, 10, 15]


@pytest.mark.parametrize("has_dates", [False, True])
@pytest.mark.parametrize("cutoff", [None, "cutoff"])
def test_the_number_of_events_counts_in_records(has_dates, cutoff):
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 8, (300, 2))
    ids, names = np.divmod(np.arange(600).repeat(counts.ravel()), 2)
    days, end = 100 * rng.random(len(ids)), 100
    if has_dates:
        days, end = (pd.Timestamp("2020") + pd.to_timedelta(x, "D") for x in (days, end))
    events = pd.DataFrame({"id": ids, "day": days, "name": np.take(["a", "b"], names), "n": 1})
    samples = pd.DataFrame({"id": range(300), "cutoff": end})
    roles = {"id": "id", "time": "day", "variable": "name", "values": "n"}
    X, y = st.from_long(events, **roles, samples=samples, cutoff=cutoff), counts[:, 0] > 3
    model = st.recommend(X, random_state=0).fit(X[:200], y[:200])
    found = st.importance(model, X[200:], y[200:], n_repeats=2, random_state=0)
    falls = dict(zip(found.channel_names, found.by_channel, strict=True))
    assert falls["a"] > 0.3
    assert abs(falls["b"]) < 0.03
