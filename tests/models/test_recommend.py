import pickle
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline

import shortts as st
from shortts.panel import _read
from tests.catalogue import TABLE_MAKERS, make
from tests.inputs import bumps, walks

LENGTHS = [1, 8, 24, 60, 210]


def messy_bumps(n_series, n_steps):
    X, y = bumps(n_series, n_steps)
    X[::3, :, 1] = np.nan
    return [x[:, : n_steps - row % 3] for row, x in enumerate(X)], y


@pytest.mark.parametrize(
    ("low", "high", "name", "holds"),
    [
        (1, 10, "very short", {st.RawVectorizer, st.NaNSafeDerived, st.RollingFeatures}),
        (11, 30, "short", {st.RawVectorizer, st.NaNSafeDerived, st.SummaryStats}),
        (31, 200, "medium", {st.Catch22, st.MiniRocket}),
        (201, None, "long", {st.MiniRocket, st.Hydra}),
    ],
)
def test_each_regime_holds_the_trees_representation(low, high, name, holds):
    for T in (low, high or 10**6):
        found, pipeline = st.regime(T), st.recommend(T)
        assert (found.name, found.range) == (name, (low, high))
        assert isinstance(pipeline, Pipeline)
        assert list(pipeline.named_steps) == ["representation", "model"]
        kinds = set(map(type, pipeline.get_params().values())) & set(TABLE_MAKERS)
        assert kinds == holds if T <= 10 else kinds >= holds
        assert all(kind.__name__ in found.representation for kind in kinds)
        assert all(hasattr(st, alternative) for alternative in found.alternatives)
        assert found.name.capitalize() in repr(found)
        assert found.alternatives[0] in found._repr_html_()


@pytest.mark.parametrize("T", LENGTHS)
@pytest.mark.parametrize("model", [None, "lightgbm"])
def test_learns_from_twenty_series(T, model):
    X, y = bumps(120, T)
    assert st.recommend(T, model=model, random_state=0).fit(X[:20], y[:20]).score(X, y) > 0.9
    regressor = st.recommend(T, task="regression", model=model, random_state=0)
    assert regressor.fit(X[:20], 5.0 * y[:20]).score(X, 5.0 * y) > 0.7


@pytest.mark.parametrize("T", LENGTHS[1:])
def test_scores_the_same_in_any_units(T):
    X, y = bumps(100, T)
    X += 0.6 * np.random.default_rng(1).standard_normal(X.shape)
    scores = [
        st.recommend(T, random_state=0).fit(Z[:40], y[:40]).score(Z[40:], y[40:])
        for Z in (X, X + 1e9, X * 1e-20, X * 1e20)
    ]
    assert scores == [scores[0]] * 4


@pytest.mark.parametrize("T", LENGTHS[1:])
@pytest.mark.parametrize("model", [None, LogisticRegression()])
def test_takes_gaps_and_unequal_lengths(T, model):
    X, y = messy_bumps(40, T)
    pipeline = st.recommend(T, model=model, random_state=0).set_output(transform="pandas")
    assert pipeline.fit(X[:20], y[:20]).score(X[20:], y[20:]) > 0.9
    assert len(set(pipeline[0].get_feature_names_out())) == pipeline[1].n_features_in_


def test_the_model_copes_with_any_representation():
    grid = {"representation": [make(kind) for kind in TABLE_MAKERS]}
    search = GridSearchCV(st.recommend(24, random_state=0), grid, cv=2, error_score="raise")
    assert search.fit(*messy_bumps(40, 24)).cv_results_["mean_test_score"].min() > 0.8


@pytest.mark.parametrize("model", [st.recommend(8), st.recommend(40), st.AutoClassifier()])
def test_random_labels_score_at_chance(model):
    model = model.set_params(**{k: 0 for k in model.get_params() if k.endswith("random_state")})
    y = np.random.default_rng(0).integers(2, size=300)
    assert cross_val_score(model, walks(300, 12), y, cv=3).mean() == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("model", [st.recommend(24), st.recommend(300), st.AutoClassifier()])
def test_pickles_name_only_public_classes(model):
    X, y = bumps()
    stored = pickle.dumps(model.fit(X, y), protocol=2)
    assert b"cshortts." not in stored
    assert_array_equal(pickle.loads(stored).predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    "options", [{"T": 0}, {"T": 8.5}, {"task": "forecast"}, {"model": "svm"}, {"model": Pipeline}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))}"):
        st.recommend(**{"T": 8, **options})


@pytest.mark.parametrize("T", [6, 20, 40])
@pytest.mark.parametrize("model", [None, RandomForestRegressor(10, random_state=0)])
def test_regression_is_the_same_in_any_units(T, model):
    X = walks(100, 2, T)
    X[:60, 1] = 0  # Flat in training only.
    X[::3, :, -1] = np.nan
    X[:, 1] *= T <= 10
    y = X[:, 0, :3].sum(axis=1)
    pipeline = st.recommend(T, task="regression", model=model, random_state=0)
    scores = [pipeline.fit(Z[:60], y[:60]).score(Z[60:], y[60:]) for Z in (X, X + 1e9, X * 1e-20)]
    assert scores == pytest.approx([scores[0]] * 3, abs=2e-3)


@pytest.mark.parametrize("model", [None, st.LOORidgeRegressor()])
def test_columns_that_are_constant_but_for_rounding_do_no_harm(model):
    X = np.random.default_rng(0).standard_normal((200, 20))
    X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    y = X[:, :3].sum(axis=1)
    pipeline = st.recommend(20, task="regression", model=model, random_state=0).fit(
        X[:100], y[:100]
    )
    clean = pipeline.score(X[100:], y[100:])
    assert pipeline.score(X[100:].round(3), y[100:]) > clean - 0.1 > 0.5


def test_clean_series_give_no_nan_for_a_swapped_in_model():
    pipeline = st.recommend(14).set_params(model=HistGradientBoostingClassifier(max_iter=2))
    assert np.isfinite(pipeline.fit(*bumps(20, 14))[0].transform(bumps(20, 14)[0])).all()


@pytest.mark.parametrize("model", [st.recommend(8), st.AutoClassifier()])
def test_labels_keep_their_type_and_missing_ones_are_named(model):
    X, y = bumps(20, 8)
    for labels in (pd.Series(y, dtype="Int64"), pd.Series(y, dtype=object), y.tolist()):
        assert model.fit(X, labels).predict(X).dtype == np.int64
    text = ["a", "b"] * 10
    for missing in (None, np.nan, pd.NA):
        for kind in (list, pd.Series):
            with pytest.raises(ValueError, match="missing label, in row 19"):
                model.fit(X, kind([*text[:19], missing]))


def test_large_input_gets_the_same_errors_as_small():
    X = walks(3000, 3)
    with pytest.raises(ValueError, match="from_long"):
        st.recommend(3).fit(X, np.arange(1000) % 2)
    X[845, 1] = np.inf
    with pytest.raises(ValueError, match="Series 845 contains infinity"):
        st.recommend(3).fit(X, np.arange(3000) % 2)


@pytest.mark.parametrize("T", [6, 24])
@pytest.mark.parametrize("n_series", [60, 1100])
def test_the_same_steps_are_the_same_model_in_any_pipeline(T, n_series):
    X, y = walks(n_series, T), np.arange(n_series) % 2
    ours = st.recommend(T, random_state=0)
    plain = Pipeline(clone(ours).steps)
    assert_array_equal(plain.fit(X, y).predict_proba(X), ours.fit(X, y).predict_proba(X))


@pytest.mark.parametrize("n_series", [40, 1100])
@pytest.mark.parametrize(
    "model", [st.recommend(24), Pipeline(st.recommend(24).steps), st.AutoClassifier()]
)
def test_x_is_read_once_in_a_call(model, n_series):
    X, y = messy_bumps(n_series, 12)
    with patch.object(_read, "_read_list", wraps=_read._read_list) as reads:
        model.fit(X, y)
        assert reads.call_count == 1
        model.predict(X)
        assert reads.call_count == 2
