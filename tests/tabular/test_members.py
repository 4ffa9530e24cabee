import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.tree import ExtraTreeClassifier

from shortts.tabular._members import boosting, forest, kernel_ridge, trees
from shortts.tabular._members.relevance import relevance
from shortts.tabular._problem import Problem


def classes_problem(y, n_validation):
    rows, targets = np.arange(len(y)), np.eye(y.max() + 1)[y]
    return Problem(rows, targets, y, np.ones(len(y)), None, n_validation, 0, None)


@pytest.mark.parametrize("seed", range(6))
def test_stored_trees_predict_as_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((90, 1 + seed), np.float32), rng.integers(3, size=60)
    X[rng.random(X.shape) < 0.1 * (seed % 2)] = np.nan
    models = [ExtraTreeClassifier(random_state=i).fit(X[:60], y) for i in range(4)]
    models.append(ExtraTreeClassifier(min_samples_leaf=60).fit(X[:60], y))  # A lone leaf.
    state = forest.join([trees._as_arrays(m.tree_, m.classes_, 3) for m in models], np.eye(3))
    expected = np.mean([model.predict_proba(X) for model in models], axis=0)
    assert_allclose(trees.predict(state, X, None), expected, atol=1e-6)


@pytest.mark.parametrize(("squared", "metric"), [(False, "cityblock"), (True, "sqeuclidean")])
@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (65, 20), (130, 2)])
def test_distances_equal_scipy(squared, metric, shape):
    X = np.random.default_rng(0).standard_normal(shape, np.float32)
    weights = np.linspace(0.5, 2, shape[1])
    found = kernel_ridge._distances(kernel_ridge._make_kernel(X, weights, squared), X[:9], None)
    assert_allclose(found, cdist(X[:9], X, metric, w=weights), rtol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_relevance_is_the_explained_share_of_a_column_and_its_size(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(50) % (2 + seed)
    X = rng.standard_normal((50, 6)) + np.outer(y, rng.standard_normal(6))
    counts = rng.integers(1, 4, 50)
    problem = classes_problem(y, 50)._replace(weights=counts / counts.mean())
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
        checked = n_rows if n_rows <= 2000 else n_rows // 6
        problem = classes_problem(y[:n_rows], checked)
        state, out_of_fold = kernel_ridge.fit(X[:n_rows], problem, squared=squared)
        new = kernel_ridge.predict(state, X[n_rows:], None)
        return np.mean(out_of_fold.argmax(1) == y[:checked]), np.mean(new.argmax(1) == y[n_rows:])

    assert min(accuracies((X[:, 0] + X[:, 1] > 0) * 1)) > 0.85
    assert max(accuracies(rng.integers(2, size=len(X)))) < 0.6


@pytest.mark.parametrize("n_classes", [None, 2, 4])
@pytest.mark.parametrize("signal", [0, 1])
def test_stored_boosting_predicts_as_lightgbm(n_classes, signal):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 3), np.float32) * signal
    y = np.digitize(X.sum(axis=1), [0] if n_classes == 2 else [-1, 0, 1])
    y = y if signal else np.arange(600) % (n_classes or 3)
    X[::5, 0] = X[400::3, 1] = np.nan  # The second column has gaps in new data only.
    kind = lightgbm.LGBMClassifier if n_classes else lightgbm.LGBMRegressor
    model = kind(n_estimators=9, verbose=-1, n_jobs=1).fit(X[:400], y[:400])
    found = boosting.predict(boosting.read_booster(model.booster_.model_to_string()), X, None)
    expected = model.predict_proba(X) if n_classes else model.predict(X)[:, None]
    assert_allclose(found, expected, atol=1e-6)
