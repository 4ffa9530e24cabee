"""Models of series, and the recipes that they follow."""

from shortts.models._auto import AutoClassifier, AutoRegressor
from shortts.models._batched import BatchedPipeline
from shortts.models._recommend import recommend
from shortts.models._regimes import Regime, regime

__all__ = ["AutoClassifier", "AutoRegressor", "BatchedPipeline", "Regime", "recommend", "regime"]
