"""Features for time series, above all very short ones."""

from shortts.panel import Panel, as_panel
from shortts.transformers._channel_scaler import ChannelScaler
from shortts.transformers._hydra import Hydra
from shortts.transformers._minirocket import MiniRocket
from shortts.transformers._quant import Quant
from shortts.transformers._raw import RawVectorizer
from shortts.transformers._summary import NaNSafeDerived, SummaryStats

__version__ = "0.1.0"

__all__ = [
    "ChannelScaler",
    "Hydra",
    "MiniRocket",
    "NaNSafeDerived",
    "Panel",
    "Quant",
    "RawVectorizer",
    "SummaryStats",
    "as_panel",
]

# Pickles then name classes by their public path, which leaves the modules free to move.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
