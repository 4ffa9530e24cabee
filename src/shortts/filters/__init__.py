"""Transformers from series to series."""

from shortts.filters._channel_scaler import ChannelScaler
from shortts.filters._differences import Derivative, Difference
from shortts.filters._ema import EMA
from shortts.filters._fourier import Fourier
from shortts.filters._piecewise import PAA, SAX
from shortts.filters._select import SelectChannels
from shortts.filters._series_to_series import SeriesToSeries

__all__ = [
    "EMA",
    "PAA",
    "SAX",
    "ChannelScaler",
    "Derivative",
    "Difference",
    "Fourier",
    "SelectChannels",
    "SeriesToSeries",
]
