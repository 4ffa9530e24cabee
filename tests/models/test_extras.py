import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVR

import shortts as st


def records(n, ids=None, seed=0):
    rng = np.random.default_rng(seed)
    return st.Panel(rng.random((n, 1, 3)), ids=ids, times=np.sort(rng.random((n, 3))))


def secret(X):
    """What no other member can learn."""
    return np.sin(1e4 * np.asarray(X)[:, 0, :2])


def knowing(model):
    return make_pipeline(FunctionTransformer(secret), model)


class OnlyPredicts(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


class Spy(RegressorMixin, BaseEstimator):
    """It is right about every id that it has not seen."""

    def fit(self, X, y, sample_weight=None, groups=None):
        self.ids_, self.weights_, self.groups_ = X.ids, sample_weight, groups
        return self

    def predict(self, X):
        return np.where(np.isin(X.ids, self.ids_), 0, secret(X)[:, 0])


@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier(), OnlyPredicts()])
def test_a_classifier_that_knows_more_takes_over_though_a_fold_lacks_a_class(model):
    X = records(250)
    y = np.where(secret(X)[:, 0] > 0, "up", "down")
    y[0] = "odd"
    auto = st.AutoClassifier(extra_estimators=[("mine", knowing(model))], random_state=0)
    auto.fit(X[:150], y[:150])
    assert auto.weights_["mine"] > 0.8
    assert not hasattr(model, "n_features_in_")
    assert auto.score(X[150:], y[150:]) > 0.9
    assert_array_equal(pickle.loads(pickle.dumps(auto)).predict_proba(X), auto.predict_proba(X))


def test_two_series_are_enough():
    auto = st.AutoClassifier(extra_estimators=[knowing(LogisticRegression())])
    assert_allclose(auto.fit(records(2), [0, 1]).predict_proba(records(3)).sum(axis=1), 1)


@pytest.mark.parametrize("model", [Ridge(1e-3), SVR(kernel="linear", C=100)])
def test_several_targets_in_their_own_units(model):
    X = records(120)
    y = secret(X) * [1, 10] + [5, -100]
    useless = make_pipeline(st.SummaryStats(), KNeighborsRegressor(1))
    auto = st.AutoRegressor(extra_estimators=[knowing(model), useless, useless], random_state=0)
    assert auto.fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.95
    assert auto.weights_["KNeighborsRegressor"] == auto.weights_["KNeighborsRegressor 2"] == 0
    assert list(auto.extra_members_) == [type(model).__name__]


@pytest.mark.parametrize("routing", [False, True])
def test_ids_stay_together_and_weights_arrive(routing):
    X, weights = records(90, ids=np.arange(90) // 3), 1 + np.arange(90) // 3 % 2
    with config_context(enable_metadata_routing=routing):
        auto = st.AutoRegressor(extra_estimators=[make_pipeline(Spy())], random_state=0)
        auto.fit(X, secret(X)[:, 0], weights)
    assert_allclose(auto.oof_predictions_, secret(X)[auto.oof_rows_, 0], atol=1e-6)
    for (spy,) in auto.extra_members_["Spy"]["estimators"]:
        assert_allclose(spy.weights_ / spy.weights_.min(), 1 + spy.ids_ % 2)
        assert len(set(zip(spy.groups_, spy.ids_, strict=True))) == len(set(spy.groups_)) == 24


def test_many_series_need_one_fit(monkeypatch):
    monkeypatch.setattr("shortts.tabular._problem._MAX_VALIDATION", 40)
    X = records(150, ids=np.arange(150))
    auto = st.AutoRegressor(extra_estimators=[Spy()], random_state=0).fit(X, secret(X)[:, 0])
    (spy,) = auto.extra_members_["Spy"]["estimators"]
    assert sorted([*spy.ids_, *auto.oof_rows_]) == list(range(150))


def test_the_seed_reaches_unseeded_estimators():
    X, extras = records(60), [knowing(ExtraTreesRegressor(5))]
    first, second = (
        st.AutoRegressor(extra_estimators=extras, random_state=0).fit(X, secret(X)[:, 0])
        for _ in range(2)
    )
    assert first.weights_["ExtraTreesRegressor"] > 0.5
    assert_array_equal(first.predict(records(9, seed=1)), second.predict(records(9, seed=1)))
    assert extras[0][-1].random_state is None


def test_a_plain_array_arrives_as_one():
    X = np.random.default_rng(0).random((40, 4))
    auto = st.AutoRegressor(extra_estimators=[Ridge(1e-9)], random_state=0).fit(X, X[:, 1])
    assert auto.weights_["Ridge"] > 0
    assert_allclose(auto.predict(st.Panel(X)), X[:, 1], atol=1e-3)


def test_an_estimator_that_takes_no_weights_is_named():
    auto = st.AutoRegressor(extra_estimators=[knowing(KNeighborsRegressor())])
    with pytest.warns(UserWarning, match="KNeighborsRegressor takes no sample_weight"):
        auto.fit(records(20), np.arange(20), np.arange(20) + 1)


@pytest.mark.parametrize(
    ("extras", "message"),
    [
        (Ridge(), "must be a list"),
        ([Ridge], "estimator instance"),
        ([st.Quant()], "fit and predict"),
        ([("a", Ridge()), ("a", Ridge())], "distinct"),
        ([knowing(LogisticRegression())], "is a classifier"),
        ([Ridge()], "put a representation before it"),
        ([st.BlendRegressor()], "put a representation before it"),
    ],
)
def test_bad_extras_are_refused(extras, message):
    with pytest.raises(ValueError, match=message):
        st.AutoRegressor(extra_estimators=extras).fit(records(20), np.arange(20))
