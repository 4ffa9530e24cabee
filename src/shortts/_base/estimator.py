"""What every shortts estimator adds to scikit-learn's base class."""

from sklearn.base import BaseEstimator

from shortts._runtime.pickling import Stored


class Estimator(Stored, BaseEstimator):
    """An estimator with a versioned pickle."""
