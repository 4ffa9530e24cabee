import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline

import shortts as st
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
        (1, 10, "very short", {st.RawVectorizer, st.NaNSafeDerived}),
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
