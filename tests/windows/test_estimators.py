import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import shortts as st
from shortts import WindowedClassifier, WindowedRegressor
from shortts._runtime import memory as _memory
from shortts.panel import _panel
from shortts.windows import _estimators
from tests.inputs import messy, padded, ragged, walks


@parametrize_with_checks(
    [
        WindowedClassifier(LogisticRegression(), 2),
        WindowedClassifier(RidgeClassifier(), 3, stride=1),
        WindowedRegressor(Ridge(), 2),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


class Spy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.X_, self.y_ = X, y
        return self


def test_windows_stay_in_their_series_and_reach_its_end():
    series = [[1, 2, 3, 4, 5, 6, 7], [11, 12], [21, np.nan, 23], [np.nan]]
    spy = WindowedRegressor(Spy(), 3).fit(series, [0, 1, 2, 3]).estimator_
    mean = np.nanmean(np.concatenate(series))
    expected = [[1, 2, 3], [4, 5, 6], [5, 6, 7], [11, 12, 12], [21, 22, 23], [mean] * 3]
    assert_allclose(spy.X_, expected)
    assert spy.y_.tolist() == [0, 0, 0, 1, 2, 3]


def test_an_estimator_that_handles_gaps_sees_them():
    series, y = [[1, np.nan, 3], [4, 5]], [0, 1]
    imputing = make_pipeline(SimpleImputer(strategy="constant", fill_value=-1), Spy())
    found = WindowedRegressor(imputing, 3).fit(series, y).estimator_[-1].X_
    assert found.tolist() == [[1, -1, 3], [4, 5, -1]]
    assert WindowedRegressor(DecisionTreeRegressor(), 3).fit(series, y).keeps_gaps_
    scaling = make_pipeline(StandardScaler(), Ridge())
    assert np.isfinite(WindowedRegressor(scaling, 3).fit(series, y).predict(series)).all()


def test_a_shortts_pipeline_gets_channels_and_others_a_table():
    X, y = walks(4, 3, 10), np.arange(4)
    on_series = WindowedRegressor(make_pipeline(st.SummaryStats(), Ridge()), 5).fit(X, y)
    assert on_series.estimator_[0].shape_in_ == (8, 3, 5)
    assert_array_equal(WindowedRegressor(Spy(), 5).fit(X, y).estimator_.X_[1], X[0, :, 5:].ravel())
    assert WindowedRegressor(Spy(), 5, flatten=False).fit(X, y).estimator_.X_.shape == (8, 3, 5)


@pytest.mark.parametrize(
    ("model", "method", "of_windows"),
    [
        (WindowedClassifier(LogisticRegression(), 4), "predict_proba", None),
        (WindowedClassifier(RidgeClassifier(), 4), "decision_function", None),
        (WindowedRegressor(Ridge(), 4), "predict", None),
        (
            WindowedClassifier(SVC(decision_function_shape="ovo"), 4),
            "predict_proba",
            lambda inner, windows: np.eye(3)[inner.predict(windows)],
        ),
    ],
)
def test_predictions_are_means_over_windows(model, method, of_windows):
    series = ragged([4, 8, 20] * 4)
    inner = model.fit(series, np.arange(12) % 3).estimator_
    for x, found in zip(series, getattr(model, method)(series), strict=True):
        windows = st.Windower(4).fit_transform(x.T)
        expected = of_windows(inner, windows) if of_windows else getattr(inner, method)(windows)
        assert_allclose(found, expected.mean(axis=0))


def test_one_window_a_series_is_the_estimator_itself():
    X, y = walks(30, 6), walks(30, 2, seed=1)
    found = WindowedRegressor(Ridge(), 10**9).fit(X, y).predict(X)
    assert_allclose(found, Ridge().fit(X, y).predict(X))


@pytest.mark.parametrize("inner", [Ridge(), DecisionTreeRegressor(random_state=0)])
def test_messy_series_are_predicted_alike_in_any_company(inner, monkeypatch):
    for seed in range(12):
        series = messy(seed, longest=40)
        y = walks(len(series), seed=seed)
        model = WindowedRegressor(inner, 1 + seed % 7, stride=1 + seed % 4).fit(series, y)
        expected = model.predict(series)
        assert np.isfinite(expected).all()
        assert_allclose([model.predict([x])[0] for x in series], expected)
        assert_array_equal(pickle.loads(pickle.dumps(model)).predict(series), expected)
        with monkeypatch.context() as patch:
            patch.setattr(_panel, "_BLOCK_SIZE", 200)
            patch.setattr(_estimators, "_BATCH_WINDOWS", 30)
            X = padded(series, width=45)
            assert_allclose(model.fit(X, y).predict(X), expected)


def test_a_search_finds_the_length_that_holds_the_pattern():
    # Both classes have the same values and the same steps between them, in another order.
    rng, y = np.random.default_rng(0), np.array(["slow", "fast"] * 20)
    cycles = {"slow": [0, 0, 0, 1, 1, 1, 0, 1], "fast": [0, 0, 1, 1]}
    series = [np.resize(cycles[label], rng.integers(24, 40)).astype(float) for label in y]
    model = WindowedClassifier(KNeighborsClassifier(), 1, stride=1)
    search = GridSearchCV(model, {"length": [1, 4]}, cv=2, error_score="raise")
    search.fit(st.Panel(series), pd.Series(y, index=range(40, 0, -1)))
    assert (search.best_params_, search.best_score_) == ({"length": 4}, 1)
    assert search.classes_.tolist() == ["fast", "slow"]


def test_random_labels_score_chance():
    X, y = walks(300, 3, 30), np.random.default_rng(1).integers(2, size=300)
    model = WindowedClassifier(KNeighborsClassifier(1), 10, stride=2)
    assert model.fit(X, y).score(X, y) == 1
    assert 0.4 < cross_val_score(model, X, y).mean() < 0.6


@pytest.mark.parametrize("model", [WindowedClassifier(SVC(), 4), WindowedRegressor(Ridge(), 4)])
def test_bad_input_is_named(model, monkeypatch):
    X, y, name = walks(8, 3, 64), np.arange(8) % 2, type(model).__name__
    with pytest.raises(ValueError, match=rf"{name}.*\(8, 3, 64\).*\(8, 2, 64\)"):
        model.fit(X, y).predict(X[:, :2])
    with pytest.raises(ValueError, match=f"{name}: Series 0 contains infinity"):
        model.predict(X * np.inf)
    with pytest.raises(ValueError, match="from_long"):
        model.fit(walks(24, 3), y)
    monkeypatch.setattr(_memory, "memory_limit", lambda: 1000)
    with pytest.raises(MemoryError, match="longer stride"):
        model.fit(X, y)
