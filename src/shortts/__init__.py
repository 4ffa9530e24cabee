"""Features for time series, above all very short ones."""

from shortts import datasets, plot
from shortts.choose._auto import AutoClassifier, AutoRegressor
from shortts.choose._batched import BatchedPipeline
from shortts.choose._compare import compare
from shortts.choose._comparison import Comparison
from shortts.choose._diagnose import Diagnosis, diagnose
from shortts.choose._importance import Importance, importance
from shortts.choose._recommend import recommend
from shortts.choose._regimes import Regime, regime
from shortts.distances import dtw, dtw_path, pairwise_dtw
from shortts.models._blend import BlendClassifier, BlendRegressor
from shortts.models._ridge import LOORidgeClassifier, LOORidgeRegressor
from shortts.models._table_scaler import TableScaler
from shortts.panel import Panel, as_panel, from_long, from_wide, read_ts, read_ucr
from shortts.transformers._catch22 import Catch22
from shortts.transformers._channel_scaler import ChannelScaler
from shortts.transformers._differences import Derivative, Difference
from shortts.transformers._ema import EMA
from shortts.transformers._fourier import Fourier
from shortts.transformers._hdc import HDCTimeEncoder
from shortts.transformers._hydra import Hydra
from shortts.transformers._intervals import IntervalFeatures
from shortts.transformers._minirocket import MiniRocket
from shortts.transformers._multirocket import MultiRocket
from shortts.transformers._piecewise import PAA, SAX
from shortts.transformers._quant import Quant
from shortts.transformers._raw import RawVectorizer
from shortts.transformers._rocket import Rocket
from shortts.transformers._shapelets import Shapelets
from shortts.transformers._sparse_scaler import SparseScaler
from shortts.transformers._summary import NaNSafeDerived, SummaryStats
from shortts.transformers._ts2vec import TS2Vec
from shortts.transformers._tsfresh import TSFresh
from shortts.windows import (
    ChronologicalSplit,
    WindowedClassifier,
    WindowedRegressor,
    Windower,
    Windows,
    energy_distance,
    select_windows,
)

__version__ = "0.2.0"

__all__ = [
    "EMA",
    "PAA",
    "SAX",
    "AutoClassifier",
    "AutoRegressor",
    "BatchedPipeline",
    "BlendClassifier",
    "BlendRegressor",
    "Catch22",
    "ChannelScaler",
    "ChronologicalSplit",
    "Comparison",
    "Derivative",
    "Diagnosis",
    "Difference",
    "Fourier",
    "HDCTimeEncoder",
    "Hydra",
    "Importance",
    "IntervalFeatures",
    "LOORidgeClassifier",
    "LOORidgeRegressor",
    "MiniRocket",
    "MultiRocket",
    "NaNSafeDerived",
    "Panel",
    "Quant",
    "RawVectorizer",
    "Regime",
    "Rocket",
    "Shapelets",
    "SparseScaler",
    "SummaryStats",
    "TS2Vec",
    "TSFresh",
    "TableScaler",
    "WindowedClassifier",
    "WindowedRegressor",
    "Windower",
    "Windows",
    "as_panel",
    "compare",
    "datasets",
    "diagnose",
    "dtw",
    "dtw_path",
    "energy_distance",
    "from_long",
    "from_wide",
    "importance",
    "pairwise_dtw",
    "plot",
    "read_ts",
    "read_ucr",
    "recommend",
    "regime",
    "select_windows",
]

# Pickles then name classes by their public path, which leaves the modules free to move.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
