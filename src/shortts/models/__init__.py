"""Models of series, and the recipes that they follow."""

from shortts.models._auto import AutoClassifier, AutoRegressor
from shortts.models._batched import BatchedPipeline
from shortts.models._gru.estimators import GRUClassifier, GRURegressor
from shortts.models._recipes import regime
from shortts.models._recommend import recommend
from shortts.models._regime import Regime
from shortts.models._survival import CoxnetCV, is_survival_model

__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "BatchedPipeline",
    "CoxnetCV",
    "GRUClassifier",
    "GRURegressor",
    "Regime",
    "is_survival_model",
    "recommend",
    "regime",
]
