"""Sample weights, class weights and groups, on every model."""

from functools import partial

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight

import shortts as st
from tests.catalogue import gru, with_gru
from tests.inputs import bumps, walks

CLASSIFIERS = {
    "recommend": partial(st.recommend, 6, random_state=0),
    "lightgbm": partial(st.recommend, 6, model="lightgbm", random_state=0),
    "Auto": partial(st.AutoClassifier, random_state=0),
    "blend": partial(st.BlendClassifier, random_state=0),
    "ridge": st.LOORidgeClassifier,
    "windowed": lambda **options: st.WindowedClassifier(
        make_pipeline(st.RawVectorizer(), LogisticRegression()), 5, **options
    ),
} | with_gru(gru)
REGRESSORS = [
    st.recommend(6, task="regression", random_state=0),
    st.AutoRegressor(random_state=0),
    st.BlendRegressor(random_state=0),
    st.LOORidgeRegressor(),
    st.WindowedRegressor(Ridge(), 5),
    *with_gru(gru(st.GRURegressor)).values(),
]
every_classifier = pytest.mark.parametrize("make", CLASSIFIERS.values(), ids=CLASSIFIERS)


def contradicting(n_series=120):
    """The heavy half has the right labels, and the light half the opposite."""
    X, y = bumps(n_series, 6)
    is_heavy = np.arange(n_series) % 4 < 2
    return X[:, 0], np.where(is_heavy, y, 1 - y), np.where(is_heavy, 300.5, 1), y


@every_classifier
@pytest.mark.parametrize("class_weight", ["balanced", {1: 7}])
def test_a_class_weight_is_a_sample_weight_for_the_class(make, class_weight):
    y = (np.arange(400) % 10 == 0) * 1
    X = np.random.default_rng(0).standard_normal((400, 6)) + 0.5 * y[:, None]
    found = make(class_weight=class_weight).fit(X[:200], y[:200]).predict_proba(X[200:])
    weights = compute_sample_weight(class_weight, y[:200])
    expected = make().fit(X[:200], y[:200], sample_weight=weights).predict_proba(X[200:])
    assert_allclose(found, expected, atol=1e-5)
    assert (
        found[:, 1].mean() > 1.2 * make().fit(X[:200], y[:200]).predict_proba(X[200:])[:, 1].mean()
    )


@pytest.mark.parametrize("model", REGRESSORS, ids=lambda model: type(model).__name__)
def test_regressors_follow_the_weights(model):
    X, y, weights, truth = contradicting()
    assert model.fit(X, y, sample_weight=weights).score(X + 0.01, truth) > 0.5


@every_classifier
@pytest.mark.parametrize("routing", [False, True])
def test_weights_pass_through_meta_estimators(make, routing):
    X, y, weights, _ = contradicting()
    X_new, y_new = bumps(100, 6, seed=1)
    with sklearn.config_context(enable_metadata_routing=routing):
        model = make()
        if routing:
            model.set_fit_request(sample_weight=True)
            getattr(model, "estimator", [model])[-1].set_fit_request(sample_weight=True)
        for outer in (CalibratedClassifierCV(model, cv=2), VotingClassifier([("one", model)])):
            assert outer.fit(X, y, sample_weight=weights).score(X_new[:, 0], y_new) > 0.8


@pytest.mark.parametrize("name", ["recommend", "Auto", "blend", "ridge", *with_gru(0)])
def test_groups_for_a_splitter_need_no_request(name):
    X, y = bumps(40, 6)
    with sklearn.config_context(enable_metadata_routing=True):
        options = {"cv": GroupKFold(2), "params": {"groups": np.arange(40) // 4}}
        found = cross_validate(CLASSIFIERS[name](), X[:, 0], y, **options)
    assert found["test_score"].min() > 0.9


@pytest.mark.parametrize("name", ["Auto", "blend", "ridge", *with_gru(0)])
def test_near_copies_in_one_group_give_no_confidence(name):
    groups, rng = np.arange(40).repeat(8), np.random.default_rng(0)
    X = walks(40, 30)[groups] + 0.01 * rng.standard_normal((320, 30))
    model = CLASSIFIERS[name]().fit(X, rng.permutation(40)[groups] % 2, groups=groups)
    assert model.predict_proba(walks(300, 30, seed=1)).max(axis=1).mean() < 0.65


def test_the_ridge_weighs_as_scikit_learn():
    X, y, weights, _ = contradicting()
    ours = st.LOORidgeClassifier(alphas=3, standardize=False, class_weight={0: 2})
    theirs = RidgeClassifier(3, class_weight={0: 2}).fit(X, y, weights)
    assert_allclose(ours.fit(X, y, weights).decision_function(X), theirs.decision_function(X))


def test_class_weight_needs_a_model_that_has_it():
    with pytest.raises(ValueError, match="BlendRegressor does not"):
        st.recommend(6, task="regression", class_weight="balanced")
