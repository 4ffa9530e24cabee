"""Pictures of series and results.

They need matplotlib: ``pip install "shortts[plot]"``. Each function draws on the Axes given as
`ax`, or on a new figure, and returns the Axes.
"""

from shortts.plot._comparisons import calibration, comparison
from shortts.plot._explanations import importance, waterfall
from shortts.plot._series import alignment, series
from shortts.plot._transformers import intervals, scales

__all__ = [
    "alignment",
    "calibration",
    "comparison",
    "importance",
    "intervals",
    "scales",
    "series",
    "waterfall",
]
