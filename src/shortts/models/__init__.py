"""Models of series, and the recipes that they follow."""

from shortts.models._auto import AutoClassifier, AutoRegressor
from shortts.models._batched import BatchedPipeline
from shortts.models._recipes import regime
from shortts.models._recommend import recommend
from shortts.models._regime import Regime

__all__ = ["AutoClassifier", "AutoRegressor", "BatchedPipeline", "Regime", "recommend", "regime"]
