"""Windows of long recordings: cutting, labelling, splitting and selecting them."""

from shortts.windows._energy import energy_distance
from shortts.windows._estimators import WindowedClassifier, WindowedRegressor
from shortts.windows._select import select_windows
from shortts.windows._split import Windows
from shortts.windows._windower import Windower

__all__ = [
    "WindowedClassifier",
    "WindowedRegressor",
    "Windower",
    "Windows",
    "energy_distance",
    "select_windows",
]
