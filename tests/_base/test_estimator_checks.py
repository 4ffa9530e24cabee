"""scikit-learn's own checks, over every public estimator."""

from sklearn.utils.estimator_checks import parametrize_with_checks

import shortts as st
from tests.catalogue import TRANSFORMERS, gru, make, with_gru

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
    *with_gru(gru(max_iter=20)).values(),
    *with_gru(gru(st.GRURegressor, max_iter=20)).values(),
]


@parametrize_with_checks([make(kind) for kind in TRANSFORMERS] + OTHERS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
