"""Every classifier's probabilities, on data whose true ones are known."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import Pipeline, make_pipeline

import shortts as st
from tests.catalogue import gru, with_gru
from tests.inputs import walks

CLASSIFIERS = {
    "recommend": lambda T: st.recommend(T, random_state=0),
    "Auto": lambda T: st.AutoClassifier(random_state=0),
    "blend": lambda T: st.BlendClassifier(random_state=0),
    "ridge": lambda T: make_pipeline(st.RawVectorizer(), st.LOORidgeClassifier()),
    "rocket": lambda T: make_pipeline(
        st.MiniRocket(n_features=840, random_state=0), st.LOORidgeClassifier()
    ),
} | with_gru(lambda T: gru(max_steps=8))
DRAWS = {
    "binary": lambda rng, shape: rng.integers(2, size=shape),
    "ordinal": lambda rng, shape: rng.integers(1, 6, shape),
    "counts": lambda rng, shape: rng.poisson(rng.gamma(1, 0.7, (shape[0], 1)), shape),
}
every_classifier = pytest.mark.parametrize("make", CLASSIFIERS.values(), ids=CLASSIFIERS)


@every_classifier
def test_yes_no_series_get_their_probabilities(make):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (1000, 3))
    y = rng.random(1000) < 0.05 + 0.85 * X[:, 2]
    found = make(3).fit(X, y).predict_proba([[0, 0, 0], [0, 0, 1]])[:, 1]
    assert_allclose(found, [0.05, 0.9], atol=0.05)


@every_classifier
@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize("T", [1, 4, 9])
def test_log_loss_is_close_to_the_true_one(make, draw, T):
    rng = np.random.default_rng(T)
    X = draw(rng, (4000, T))
    score = np.minimum(X, 5) @ rng.uniform(0, 1, T)
    truth = special.expit(1.5 * (score - score.mean()) / score.std() + rng.uniform(-1.5, 0))
    y = rng.random(4000) < truth
    found = make(T).fit(X[:800], y[:800]).predict_proba(X[800:])
    assert log_loss(y[800:], found) < log_loss(y[800:], truth[800:]) + 0.04


@every_classifier
def test_a_table_of_counts_is_as_good_as_its_rows(make):
    X = np.array(list(itertools.product([0, 1], repeat=3))).repeat(2, axis=0)
    y = np.tile([0, 1], 8)
    counts = np.where(X[:, 2], np.where(y, 90, 10), np.where(y, 5, 95))
    model = make(3)
    name = "looridgeclassifier__sample_weight" if type(model) is Pipeline else "sample_weight"
    found = model.fit(X, y, **{name: counts}).predict_proba(X[[0, 2]])[:, 1]
    assert_allclose(found, [0.05, 0.9], atol=0.03)


@every_classifier
@pytest.mark.parametrize("flipped", [0, 0.15])
def test_copies_give_no_confidence(make, flipped):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=150).repeat(3) ^ (rng.random(450) < flipped)
    model = make(12).fit(walks(150, 12).repeat(3, axis=0), y)
    assert model.predict_proba(walks(300, 12, seed=1)).max(axis=1).mean() < 0.6


@pytest.mark.parametrize("name", ["recommend", "Auto", "blend", "ridge"])
def test_a_rare_class_is_ranked_and_spread_as_by_logistic_regression(name):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40_000, 6))
    y = rng.random(len(X)) < special.expit(X @ np.linspace(0.2, 1, 6) - 6.5)
    ours, theirs = (
        model.fit(X[:6000], y[:6000]).predict_proba(X[6000:])[:, 1]
        for model in (CLASSIFIERS[name](6), LogisticRegression())
    )
    assert roc_auc_score(y[6000:], ours) > roc_auc_score(y[6000:], theirs) - 0.025
    assert log_loss(y[6000:], ours) < 1.06 * log_loss(y[6000:], theirs)
    assert ours.std() > 0.5 * theirs.std()
