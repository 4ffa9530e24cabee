"""The recipes of the manual, as they stand there, do what it says of them."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.test_docs import ROOT, blocks

SETUP, *RECIPES = blocks(ROOT / "docs" / "recipes.md")


@pytest.fixture(scope="module")
def start():
    exec(SETUP, names := {})
    return names


@pytest.fixture
def follow(start, tmp_path, monkeypatch):
    """Runs the recipe that holds some word, and gives its variables."""
    monkeypatch.chdir(tmp_path)

    def run(word):
        (recipe,) = (block for block in RECIPES if word in block)
        exec(recipe, names := dict(start))
        return SimpleNamespace(**names)

    return run


def test_a_tuned_threshold_costs_less(follow):
    r = follow("TunedThreshold")
    assert r.tuned.best_threshold_ < 0.4
    plain, tuned = (r.cost(r.y_test, model.predict(r.X_test)) for model in (r.model, r.tuned))
    assert tuned < 0.9 * plain


def test_clusters_differ_in_outcome(follow):
    r = follow("KMeans")
    assert np.ptp([r.y[r.clusters == cluster].mean() for cluster in range(3)]) > 0.3


def test_the_mistaken_unit_is_found(follow):
    assert follow("LocalOutlierFactor").oddest[0] == 500


def test_mapie_sets_hold_the_true_class(follow):
    pytest.importorskip("mapie")
    r = follow("mapie")
    assert r.sets[np.arange(200), r.y_test[200:] * 1].mean() == pytest.approx(0.9, abs=0.06)
    assert r.sets.all(axis=1).mean() < 0.7


def test_mapie_takes_a_fitted_auto_estimator(start):
    mapie, X, y = pytest.importorskip("mapie.classification"), start["X"], start["y"]
    conformal = mapie.SplitConformalClassifier(
        st.AutoClassifier(random_state=0).fit(X[:99], y[:99])
    )
    sets = conformal.conformalize(X[99:400], y[99:400]).predict_set(X[400:])[1]
    assert sets[np.arange(400), y[400:] * 1].mean() == pytest.approx(0.9, abs=0.06)


def test_one_id_is_served_as_in_a_batch(follow):
    pytest.importorskip("skops")
    r = follow("skops")
    assert_allclose([r.risk(500), r.risk(7)], r.model.predict_proba(r.X)[[500, 7], 1], rtol=1e-6)


def test_skops_finds_only_public_classes_in_auto(start):
    skops, X = pytest.importorskip("skops.io"), start["X"][:100]
    model = st.AutoRegressor(random_state=0).fit(X, start["cohort"]["days"][:100])
    public = [kind for name in st.__all__ if isinstance(kind := getattr(st, name), type)]
    loaded = skops.loads(skops.dumps(model), trusted=public)
    assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))
