"""Finding missing values, the same way everywhere."""

import sys

import numpy as np

from shortts._typing import Array


def is_missing(values: Array) -> Array:
    """Where an array of any type holds NaN, NaT, None or pandas' NA."""
    if values.dtype != object:
        return values != values
    if pandas := sys.modules.get("pandas"):
        return pandas.isna(values)
    return (values != values) | np.equal(values, np.array(None))
