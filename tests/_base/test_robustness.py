"""A few wild values, a failed fit or a later option must not spoil a model."""

import pickle
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeCV

import shortts as st
from shortts._base.targets import wild_targets
from shortts._runtime import dispatch
from tests.catalogue import TABLE_MAKERS, TRANSFORMERS, gru, make, over, with_gru
from tests.inputs import bumps, walks

FILL = 9.97e36
REGRESSORS = {
    "recommend": lambda T: st.recommend(T, task="regression", random_state=0),
    "Auto": lambda T: st.AutoRegressor(random_state=0),
    "blend": lambda T: st.BlendRegressor(random_state=0),
    "ridge": lambda T: st.LOORidgeRegressor(),
}
GRU_REGRESSOR = with_gru(lambda T: gru(st.GRURegressor))
CLASSIFIERS = {
    "recommend": lambda T: st.recommend(T, random_state=0),
    "Auto": lambda T: st.AutoClassifier(random_state=0),
    "blend": lambda T: st.BlendClassifier(random_state=0),
    "ridge": lambda T: st.LOORidgeClassifier(),
} | with_gru(lambda T: gru(max_steps=8))


def each(models):
    return pytest.mark.parametrize("model_for", models.values(), ids=models)


@each(CLASSIFIERS)
@pytest.mark.parametrize(("T", "wild"), [(8, FILL), (24, -1e9), (256, FILL)])
def test_a_fill_value_ruins_no_other_series(model_for, T, wild):
    X, y = bumps(100, T)
    X[3, 0, T // 3] = wild
    assert model_for(T).fit(X[:60, 0], y[:60]).score(X[60:, 0], y[60:]) > 0.97


@over(TABLE_MAKERS)
def test_every_representation_survives_a_fill_value(kind):
    X, y = bumps(100, 32)
    model = st.BatchedPipeline([("features", make(kind)), ("model", st.LOORidgeClassifier())])
    clean = model.fit(X[:60], y[:60]).score(X[60:], y[60:])
    X[3, 0, 12] = FILL
    assert model.fit(X[:60], y[:60]).score(X[60:], y[60:]) > clean - 0.08


def test_diagnose_names_a_fill_value():
    X = walks(30, 2, 9)
    assert not any(found.kind == "wild value" for found in st.diagnose(X).findings)
    X[17, 1, 4] = FILL
    (found,) = (found for found in st.diagnose(X).findings if found.kind == "wild value")
    assert "17" in str(found)
    assert "9.97e+36" in str(found)


@each(REGRESSORS | GRU_REGRESSOR)
@pytest.mark.parametrize("factor", [100, -1e6])
def test_one_wild_target_steers_nothing(model_for, factor):
    X = 10 + walks(400, 8)
    y = X[:, 4:].mean(axis=1)
    spoilt = y[:200] * np.where(np.arange(200) == 7, factor, 1)
    assert model_for(8).fit(X[:200], spoilt).score(X[200:], y[200:]) > 0.9


@each(REGRESSORS | GRU_REGRESSOR)
def test_skewed_targets_keep_their_mean(model_for):
    X = walks(3000, 4)
    y = np.exp(0.3 * X[:, 3] + 1.2 * np.random.default_rng(1).standard_normal(3000))
    found = model_for(4).fit(X[:1500], y[:1500]).predict(X[1500:])
    assert found.mean() == pytest.approx(y[:1500].mean(), rel=0.1)


def test_a_heavy_tail_is_seldom_taken_for_wild():
    rng = np.random.default_rng(0)
    draws = [
        draw
        for n in [50, 500, 5000] * 30
        for draw in (rng.lognormal(0, 1.5, n), rng.pareto(2, n), rng.poisson(0.2, n) * 1.0)
    ]
    assert np.mean([wild_targets(y).any() for y in draws]) < 0.02


@each(REGRESSORS)
@pytest.mark.parametrize("T", [8, 24, 60])
def test_a_level_beyond_the_training_range_is_followed(model_for, T):
    X = 100 + 10 * np.random.default_rng(1).standard_normal((500, 1)) + walks(500, T + 1)
    X[300:] += 100
    ours, linear = (
        model.fit(X[:300, :-1], X[:300, -1]).score(X[300:, :-1], X[300:, -1])
        for model in (model_for(T), RidgeCV())
    )
    assert ours > linear - 0.03 > 0.9


@each(
    {
        **REGRESSORS,
        **GRU_REGRESSOR,
        "LightGBM": lambda T: st.recommend(T, task="regression", model="lightgbm"),
    }
)
def test_an_offset_on_the_targets_changes_nothing(model_for):
    X = walks(300, 6)
    y = X[:, 5] - X[:, 1]
    plain, shifted = (
        model_for(6).fit(X[:200], y[:200] + offset).score(X[200:], y[200:] + offset)
        for offset in (0, 1e9)
    )
    assert shifted == pytest.approx(plain, abs=0.03)


@each(CLASSIFIERS | {"windowed": lambda T: st.WindowedClassifier(st.LOORidgeClassifier(), 4)})
@pytest.mark.parametrize("n_calls", [0, 2, None])
def test_a_failed_refit_leaves_no_half_model(model_for, n_calls):
    X, y = bumps(40, 8)
    model, call = model_for(8).fit(X[:, 0], y), dispatch.call
    calls = iter(range(n_calls or 0))

    def interrupted(*arguments, **options):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return call(*arguments, **options)

    with (
        patch.object(dispatch, "call", call if n_calls is None else interrupted),
        pytest.raises((ValueError, KeyboardInterrupt)),
    ):
        model.fit(100 * X[:, 0], 0 * y if n_calls is None else y)
    with pytest.raises(NotFittedError):
        model.predict(X[:, 0])


def other_values(value):
    if isinstance(value, bool):
        return not value
    return value + 1 if isinstance(value, int) else 0.9 if isinstance(value, float) else "other"


@over(TRANSFORMERS)
def test_options_that_are_set_after_fit_change_nothing(kind):
    X = 5 + walks(12, 2, 20)
    fitted = make(kind).fit(X)
    expected, names = fitted.transform(X), fitted.get_feature_names_out()
    options = fitted.get_params(deep=False).keys() - {"n_jobs", "device", "verbose"}
    fitted.set_params(**{k: other_values(getattr(fitted, k)) for k in options})
    for model in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(model.transform(X), expected)
        assert_array_equal(model.get_feature_names_out(), names)
    assert clone(fitted).get_params() == fitted.get_params()


def test_one_long_series_does_not_widen_the_table():
    series = [*walks(300, 8), walks(10_000)]
    y = np.array([x[7] > x[3] for x in series])
    for model in (st.recommend(series), st.recommend(8)):
        assert model.fit(series, y)[-1].n_features_in_ < 100
    assert st.AutoClassifier().fit(series, y).widest_ < 5000


def test_compare_rewards_ranking_a_rare_class():
    y = np.arange(400) < 12
    result = st.compare(walks(400, 6) + 3 * y[:, None], y, [st.RawVectorizer()], random_state=0)
    assert (result.scoring, result.best_name) == ("roc_auc", "RawVectorizer")
    assert_allclose(result["baseline"].score, 0.5)


def test_names_alone_refuse_nothing():
    currents = pd.DataFrame(walks(40, 3), columns=["Id", "Iq", "T"])
    assert st.Windower(4).cut(currents).X.shape == (10, 12)
    assert st.as_panel(currents).shape == (40, 1, 3)
    months = pd.DataFrame(walks(9, 4), columns=[f"2024-0{m}" for m in range(1, 5)])
    fitted = st.RawVectorizer().fit(months.iloc[:, :3])
    assert_array_equal(fitted.transform(months.iloc[:, 1:]), months.iloc[:, 1:])
    with pytest.raises(ValueError, match="same order"):
        fitted.transform(months.iloc[:, [1, 0, 2]])
    ids = np.random.default_rng(0).permutation(1000)[:9]
    with pytest.raises(ValueError, match="'PatientID' has another whole number"):
        st.as_panel(months.assign(PatientID=ids))


@pytest.mark.parametrize(
    "model",
    [
        st.LOORidgeRegressor(),
        st.BlendRegressor(random_state=0),
        st.BlendRegressor(members=["trend"], random_state=0),
    ],
    ids=repr,
)
def test_a_column_that_spans_hundreds_of_magnitudes_gives_sane_predictions(model):
    """As a decayed count does, where most events are many half-lives old."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(600), 1e-200 * rng.random(600)])
    y = X[:, 0] + 1e200 * X[:, 1]
    X[7::40, 1] = rng.random(15)
    assert model.fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.9
