import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.pipeline import make_pipeline

import shortts as st
from tests.inputs import bumps, walks


@pytest.mark.parametrize(
    ("T", "representations"),
    [
        (1, ["linear", "summaries", "shapelets", "rocket"]),
        (10, ["linear", "summaries", "shapelets", "rocket"]),
        (11, ["linear", "summaries", "shapelets", "rocket"]),
        (30, ["linear", "summaries", "shapelets", "rocket"]),
        (100, ["summaries", "rocket", "multirocket", "hydra", "shapelets", "outline"]),
    ],
)
def test_twenty_series_with_text_labels_and_a_class_of_one(T, representations):
    X, y = bumps(100, T)
    labels = pd.Series(np.array(["flat", "bump"])[y], dtype="category")
    model = st.AutoClassifier(random_state=0).fit(X[:20], [*labels[:19], "odd"])
    assert list(model.representations_) == representations
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert model.classes_.tolist() == ["bump", "flat", "odd"]
    assert model.score(X[20:], labels[20:]) > 0.9


def test_regression_with_gaps_unequal_lengths_and_two_targets():
    X = walks(200, 2, 14)
    y = np.column_stack([X[:, 0, :8].mean(axis=1), 100 * np.ptp(X[:, 1, :8], axis=1)])
    X[::5, 0, 3] = X[::2, :, 12:] = np.nan
    rival = make_pipeline(st.Quant(), ExtraTreesRegressor(random_state=0))
    ours, theirs = (
        model.fit(X[:150], y[:150]).score(X[150:], y[150:])
        for model in (st.AutoRegressor(random_state=0), rival)
    )
    assert ours > theirs > 0


def test_the_better_member_gets_more_weight():
    X = walks(150, 8)
    weights = st.AutoRegressor(random_state=0).fit(X, X[:, 2] - X[:, 6]).weights_
    assert weights["raw: ridge"] + weights["raw: trend"] > 0.9


def test_repeated_series_do_not_make_it_confident():
    distances = []
    for seed in range(5):
        X, y = walks(100, 8, seed=seed), np.random.default_rng(seed).integers(2, size=100)
        once, thrice = (
            st.AutoClassifier(random_state=0)
            .fit(np.tile(X, (n, 1)), np.tile(y, n))
            .predict_proba(walks(50, 8, seed=9))
            for n in (1, 3)
        )
        assert_allclose(thrice, once, atol=1e-6)
        distances.append(np.abs(thrice - 0.5).mean())
    assert np.mean(distances) < 0.06


@pytest.mark.parametrize("differs_in", ["covariate", "times"])
def test_series_with_equal_values_are_no_copies_if_they_differ_otherwise(differs_in):
    rng = np.random.default_rng(0)
    cause, values = rng.random(300), np.tile(walks(150, 3), (2, 1))
    y = cause > 0.5
    if differs_in == "covariate":
        X = st.Panel(values, static=pd.DataFrame({"cause": cause}))
    else:
        X = st.Panel(values, times=np.outer(cause, [0, 1, 3]), cutoffs=np.full(300, 4.0))
    model = st.AutoClassifier(random_state=0).fit(X, y)
    assert len(model.oof_rows_) == 300
    assert model.score(X, y) > 0.95


def test_sample_weights_settle_contradictions():
    X, y = bumps(40, 8)
    weights = np.repeat([1, 20], 40)
    model = st.AutoClassifier(random_state=0).fit(np.vstack([X, X]), np.r_[1 - y, y], weights)
    assert model.score(*bumps(60, 8, seed=1)) > 0.9


def test_balanced_weights_find_the_rare_class():
    y = (np.arange(1200) % 10 == 0) * 1
    X = np.random.default_rng(0).standard_normal((1200, 6)) + 0.6 * y[:, None]
    recalls = [
        st.AutoClassifier(class_weight=w, random_state=0).fit(X[:400], y[:400]).predict(X[400::10])
        for w in (None, "balanced", {0: 1, 1: 9})
    ]
    assert recalls[1].mean() > recalls[0].mean() + 0.25
    assert_array_equal(recalls[1], recalls[2])


@pytest.mark.parametrize("weights", [[1, 2], [-1] + [1] * 9, [0] * 10, [np.nan] * 10])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        st.AutoClassifier().fit(*bumps(10, 8), sample_weight=weights)
