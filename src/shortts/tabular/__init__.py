"""Scalers and models for tables of features, and the ensemble."""

from shortts.tabular._blend import Blend, BlendClassifier, BlendRegressor
from shortts.tabular._columns import ColumnScale
from shortts.tabular._distinct import distinct_rows
from shortts.tabular._ridge import DEFAULT_ALPHAS, LOORidgeClassifier, LOORidgeRegressor
from shortts.tabular._ridge_solvers import gram_matrix, solve, solve_gram
from shortts.tabular._sparse_scaler import SparseScaler
from shortts.tabular._table_scaler import TableScaler
from shortts.tabular._tasks import Blending, BlendsClasses, BlendsQuantities

__all__ = [
    "DEFAULT_ALPHAS",
    "Blend",
    "BlendClassifier",
    "BlendRegressor",
    "Blending",
    "BlendsClasses",
    "BlendsQuantities",
    "ColumnScale",
    "LOORidgeClassifier",
    "LOORidgeRegressor",
    "SparseScaler",
    "TableScaler",
    "distinct_rows",
    "gram_matrix",
    "solve",
    "solve_gram",
]
