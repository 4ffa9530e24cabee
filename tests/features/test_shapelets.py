import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.inputs import messy, ragged, walks
from tests.reference.shapelets import shapelets


@pytest.mark.parametrize("seed", range(16))
def test_equals_the_reference(seed):
    series = messy(seed, gaps=False)
    options = {"resolution": [None, 1, 4][seed % 3], "standardize": False, "random_state": seed}
    fitted = st.Shapelets(n_shapelets=[40, 131][seed == 1], **options).fit(series)
    others = series + ragged([1, 2, 100], len(series[0]))
    expected = [shapelets(x, fitted) for x in others]
    assert_allclose(fitted.transform(others), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_each_shapelet_is_found_in_a_training_series(seed):
    features = st.Shapelets(random_state=seed).fit_transform(messy(seed))
    assert_array_equal(features.min(axis=0), 0)


def test_centred_shapelets_ignore_the_level():
    X = walks(5, 2, 12)
    fitted = st.Shapelets(random_state=0).fit(X)
    here, raised = fitted.transform(X), fitted.transform(X + 100)
    assert_allclose(raised[:, fitted.centred_], here[:, fitted.centred_], atol=1e-4)
    assert (raised > here + 1)[:, ~fitted.centred_].all()


def test_a_pattern_is_found_wherever_it_lies():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = 0.2 * rng.standard_normal((200, 20))
    for x, label, start in zip(X, y, rng.integers(17, size=200), strict=True):
        x[start : start + 3] += [[2, -2, 0], [-2, 2, 0]][label]
    features = st.Shapelets(random_state=0).fit(X[:30]).transform(X)
    assert st.LOORidgeClassifier().fit(features[:30], y[:30]).score(features[30:], y[30:]) > 0.95


@pytest.mark.parametrize("options", [{"n_shapelets": 0}, {"resolution": 0}, {"resolution": 1.5}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        st.Shapelets(**options).fit(walks(3, 5))
