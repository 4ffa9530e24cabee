"""scikit-learn's own checks, over every public estimator."""

from sklearn.utils.estimator_checks import parametrize_with_checks

import shortts as st
from tests.catalogue import TRANSFORMERS, make

OTHERS = [
    make(st.HDCTimeEncoder, scale="auto", n_features=84),
    st.SparseScaler(),
    st.TableScaler(),
    st.LOORidgeClassifier(),
    st.LOORidgeRegressor(),
    st.BlendClassifier(),
    st.BlendRegressor(),
    st.AutoClassifier(),
    st.AutoRegressor(),
]


@parametrize_with_checks([make(kind) for kind in TRANSFORMERS] + OTHERS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
