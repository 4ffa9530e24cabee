"""The lengths that choices go by."""

import numpy as np

from shortts._typing import Array

# The most steps that a series has in each length regime but the last.
VERY_SHORT, SHORT, MEDIUM = 10, 30, 200
# A series that is this many times as long as the mean is an outlier.
_OUTLIER = 5


def usual_longest(lengths: Array) -> int:
    """The longest length but for outliers, so that a few long series cost only their own share."""
    longest = int(lengths.max())
    limit = max(_OUTLIER * lengths.sum() / np.count_nonzero(lengths), SHORT)
    return longest if longest <= limit else int(lengths[lengths <= limit].max())
