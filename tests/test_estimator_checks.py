"""scikit-learn's own checks, over every public estimator."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.catalogue import TRANSFORMERS, make


@parametrize_with_checks([make(kind) for kind in TRANSFORMERS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
