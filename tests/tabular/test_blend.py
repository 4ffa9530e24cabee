from itertools import product

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline
from sklearn.tree import ExtraTreeClassifier

import shortts as st
from shortts.tabular import _kernel_ridge, _trees
from shortts.tabular._columns import ColumnScale
from shortts.tabular._ensemble import count_checked
from shortts.tabular._neighbours import compare_steps, find_steps
from shortts.tabular._problem import Problem
from shortts.tabular._relevance import relevance
from shortts.tabular._ridge_solvers import solve, solve_gram


@pytest.mark.parametrize("seed", range(6))
def test_stored_trees_predict_as_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((90, 1 + seed), np.float32), rng.integers(3, size=60)
    X[rng.random(X.shape) < 0.1 * (seed % 2)] = np.nan
    models = [ExtraTreeClassifier(random_state=i).fit(X[:60], y) for i in range(4)]
    models.append(ExtraTreeClassifier(min_samples_leaf=60).fit(X[:60], y))  # A lone leaf.
    state = _trees._join([_trees._as_arrays(m.tree_, m.classes_, 3) for m in models])
    expected = np.mean([model.predict_proba(X) for model in models], axis=0)
    assert_allclose(_trees.predict(state, X, None), expected, atol=1e-6)


@pytest.mark.parametrize(("squared", "metric"), [(False, "cityblock"), (True, "sqeuclidean")])
@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (65, 20), (130, 2)])
def test_distances_equal_scipy(squared, metric, shape):
    X = np.random.default_rng(0).standard_normal(shape, np.float32)
    weights = np.linspace(0.5, 2, shape[1])
    found = _kernel_ridge._distances(_kernel_ridge._make_kernel(X, weights, squared), X[:9], None)
    assert_allclose(found, cdist(X[:9], X, metric, w=weights), rtol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_relevance_is_the_explained_share_of_a_column_and_its_size(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(50) % (2 + seed)
    X = rng.standard_normal((50, 6)) + np.outer(y, rng.standard_normal(6))
    counts = rng.integers(1, 4, 50)
    problem = Problem(np.eye(2 + seed)[y], y, counts / counts.mean(), 50, 0, None)
    rows, targets = X.repeat(counts, axis=0), problem.targets.repeat(counts, axis=0)
    shares = sum(
        r2_score(v, LinearRegression().fit(targets, v).predict(targets), multioutput="raw_values")
        for v in (rows, abs(rows))
    )
    assert_allclose(relevance(X, problem), shares / shares.mean() + 0.1, rtol=1e-6)


@pytest.mark.parametrize("n_rows", [150, 2400])
@pytest.mark.parametrize("squared", [False, True])
def test_kernels_find_two_columns_among_noise_but_do_not_flatter_themselves(n_rows, squared):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows + 500, 150), np.float32)

    def accuracies(y):
        checked = count_checked(n_rows)
        problem = Problem(np.eye(2)[y[:n_rows]], y[:n_rows], np.ones(n_rows), checked, 0, None)
        state, held_out = _kernel_ridge.fit(X[:n_rows], problem, squared=squared)
        new = _kernel_ridge.predict(state, X[n_rows:], None)
        return np.mean(held_out.argmax(1) == y[:checked]), np.mean(new.argmax(1) == y[n_rows:])

    assert min(accuracies((X[:, 0] + X[:, 1] > 0) * 1)) > 0.85
    assert max(accuracies(rng.integers(2, size=len(X)))) < 0.6


@pytest.mark.parametrize("shape", [(12, 30), (30, 4)])
def test_weighted_ridge_equals_refitting(shape):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal(shape) + 1, rng.standard_normal((shape[0], 2))
    weights = rng.uniform(0.1, 3, len(X))
    weights /= weights.mean()
    as_they_are = ColumnScale(np.zeros(shape[1]), np.ones(shape[1]))
    fit = solve(X, as_they_are, y, np.array([0.5]), weights=weights)
    assert_allclose(X @ fit.coefficients + fit.intercept, Ridge(0.5).fit(X, y, weights).predict(X))
    assert_allclose(fit.loo_predictions[0], Ridge(0.5).fit(X[1:], y[1:], weights[1:]).predict(X)[0])


def test_kernel_ridge_equals_scikit_learn_with_a_free_intercept():
    X, y = make_friedman1(30, random_state=0)
    gram = np.exp(-cdist(X, X))
    fit = solve_gram(gram.copy(), y[:, None], np.array([0.1]))
    expected = KernelRidge(0.1, kernel="precomputed").fit(gram + 1e7, y).predict(gram + 1e7)
    assert_allclose((gram @ fit.coefficients + fit.intercept)[:, 0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("shape", "members"),
    [
        ((100, 8), {"trees", "laplacian", "gaussian"}),
        ((100, 300), {"trees", "laplacian", "gaussian"}),
        ((100, 4001), {"trees", "ridge"}),
        ((2100, 8), {"trees", "laplacian", "gaussian", "boosting"}),
    ],
)
def test_members_suit_the_shape_and_learn(shape, members):
    y = np.arange(shape[0] + 200) % 3
    X = np.random.default_rng(0).standard_normal((len(y), shape[1])) + 2 * y[:, None]
    X[::7, 0] = np.nan
    model = st.BlendClassifier(random_state=0).fit(X[200:], y[200:])
    assert set(model.weights_) == members
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert model.score(X[:200], y[:200]) > 0.95


def test_regression_on_many_rows_and_in_any_units():
    X, y = make_friedman1(2600, n_features=6, random_state=0)
    model = st.BlendRegressor(random_state=0).fit(X[500:], y[500:] * 1e-30 + 1e-25)
    assert "boosting" in model.weights_
    assert model.score(X[:500], y[:500] * 1e-30 + 1e-25) > 0.97


def test_one_wild_value_spoils_no_other_row():
    X, y = make_friedman1(400, n_features=5, random_state=0)
    clean = st.BlendRegressor(random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:])
    X[0] = 1e12
    assert (
        st.BlendRegressor(random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:])
        > clean - 0.05
    )


@pytest.mark.parametrize("flipped", [0.3, 1.0])
def test_probabilities_are_calibrated(flipped):
    X, y = make_classification(3500, n_features=8, flip_y=flipped, random_state=0)
    model = st.BlendClassifier(random_state=0).fit(X[:500], y[:500])
    confidence = model.predict_proba(X[500:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[500:], y[500:]), abs=0.04)


def test_threads_change_nothing():
    X, y = make_classification(300, random_state=0)
    one, two = (st.BlendClassifier(random_state=0, n_jobs=n).fit(X, y) for n in (1, 2))
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))


def test_repeated_rows_count_as_weights():
    X, y = make_classification(100, n_features=8, flip_y=1, random_state=0)
    model = st.BlendClassifier(random_state=0).fit(X.repeat(3, axis=0), y.repeat(3))
    assert_allclose(model.predict_proba(X + 0.5), 0.5, atol=0.25)


def test_trees_store_no_vector_for_a_pure_leaf():
    model = st.BlendClassifier().fit(np.arange(300)[:, None], np.arange(300) // 3)
    assert model.members_["trees"]["leaves"].shape == (100, 100)


@pytest.mark.parametrize("n_steps", [2, 3, 4, 9])
def test_compared_steps_equal_rolling_windows(n_steps):
    x = np.random.default_rng(n_steps).standard_normal(n_steps)
    expected = [*np.diff(x), *np.diff(x, 2)]
    for values, extreme, size in product((x, np.diff(x)), (max, min), (2, 4)):
        expected += [extreme(values[t : t + size]) for t in range(len(values) - size + 1)]
    assert_allclose(compare_steps(x[None, None])[0], expected)


def test_steps_are_found_by_their_names():
    names = ["age", "a__t0", "a__t1", "b__lag1", "b__lag0", "length", "a__change"]
    assert find_steps(names).tolist() == [[1, 2], [3, 4]]
    assert find_steps(["x0", "x1", "x2"]) is find_steps(["a__t0", "b__t0"]) is None
    assert find_steps(names + ["other"] * 20) is None


@pytest.mark.parametrize("routing", [False, True])
def test_the_blend_finds_a_jump_wherever_it_lies_once_it_knows_the_steps(routing):
    rng, y = np.random.default_rng(0), np.arange(500) % 2
    X = rng.standard_normal((500, 10)).cumsum(axis=1)
    X += 3 * y[:, None] * (np.arange(10) > rng.integers(9, size=(500, 1))) - 3 * (
        1 - y[:, None]
    ) * np.linspace(0, -1, 10)
    with sklearn.config_context(enable_metadata_routing=routing):
        told = st.recommend(10, random_state=0).fit(X[:60], y[:60])
    plain = Pipeline(clone(told).steps)
    by_frame = clone(plain).set_output(transform="pandas").fit(X[:60], y[:60])
    assert_allclose(told.predict_proba(X), by_frame.predict_proba(X), atol=1e-6)
    assert told.score(X[60:], y[60:]) > plain.fit(X[:60], y[:60]).score(X[60:], y[60:]) + 0.03
