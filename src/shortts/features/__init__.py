"""Transformers from series to a table of features."""

from shortts.features._catch22 import Catch22
from shortts.features._convolutional import Convolutional
from shortts.features._history.clock import kind_of_time, read_histories
from shortts.features._history.transformer import HistoryFeatures
from shortts.features._hydra import Hydra
from shortts.features._intervals.transformer import IntervalFeatures
from shortts.features._minirocket.hdc import HDCTimeEncoder
from shortts.features._minirocket.multirocket import MultiRocket
from shortts.features._minirocket.transformer import MiniRocket
from shortts.features._quant import VIEWS, Quant
from shortts.features._raw import RawVectorizer
from shortts.features._rocket import Rocket
from shortts.features._rolling import RollingFeatures
from shortts.features._shapelets import Shapelets
from shortts.features._summary import NaNSafeDerived, SummaryStats
from shortts.features._ts2vec.devices import default_modes, find_device
from shortts.features._ts2vec.transformer import TS2Vec
from shortts.features._tsfresh import TSFresh
from shortts.features._union import SeriesUnion

__all__ = [
    "VIEWS",
    "Catch22",
    "Convolutional",
    "HDCTimeEncoder",
    "HistoryFeatures",
    "Hydra",
    "IntervalFeatures",
    "MiniRocket",
    "MultiRocket",
    "NaNSafeDerived",
    "Quant",
    "RawVectorizer",
    "Rocket",
    "RollingFeatures",
    "SeriesUnion",
    "Shapelets",
    "SummaryStats",
    "TS2Vec",
    "TSFresh",
    "default_modes",
    "find_device",
    "kind_of_time",
    "read_histories",
]
