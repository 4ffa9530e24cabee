"""Reading y and finding missing values, the same way everywhere."""

import sys
from typing import Any

import numpy as np

from shortts._typing import Array


def is_missing(values: Array) -> Array:
    """Where an array of any type holds NaN, NaT, None or pandas' NA."""
    if values.dtype != object:
        return values != values
    if pandas := sys.modules.get("pandas"):
        return pandas.isna(values)
    return (values != values) | np.equal(values, np.array(None))


def read_target(y: Any, owner: str) -> Array:
    """y as an array of its natural type. A missing value is an error that names its row."""
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None.")
    # In a list of text, NumPy would turn NaN into the label "nan".
    values = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if values.dtype.kind in "fO" and values.ndim and (missing := is_missing(values)).any():
        raise ValueError(
            f"Input y contains NaN or a missing label, in row {np.argwhere(missing)[0, 0]}. "
            "Give that row a target, or leave it out of X and y."
        )
    return np.array(values.tolist()) if values.dtype == object else values
