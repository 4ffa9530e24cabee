"""Column names that are unique, readable and accepted by LightGBM."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

# LightGBM refuses JSON's punctuation and turns spaces into underscores; XGBoost refuses "<".
_UNSAFE = re.compile(r'[\s\x00-\x1f\[\]{}:,"<]+')


def make_unique(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """The names in order, with a number after each that repeats one or is `reserved`."""
    taken, unique = set(reserved), []
    for name in names:
        candidate, copy = name, 1
        while candidate in taken:
            copy += 1
            candidate = f"{name}_{copy}"
        taken.add(candidate)
        unique.append(candidate)
    return unique


def channel_labels(names: Sequence[str] | None, n_channels: int) -> list[str]:
    """A prefix for each channel's columns. A name that is safe as it is stays as it is."""
    if names is None:
        return [f"ch{c}" for c in range(n_channels)]
    safe = [_UNSAFE.sub("_", name).strip("_") if _UNSAFE.search(name) else name for name in names]
    order = sorted(range(n_channels), key=lambda c: safe[c] != names[c])
    labels = dict(zip(order, make_unique(safe[c] or f"ch{c}" for c in order), strict=True))
    return [labels[c] for c in range(n_channels)]


def check_input_features(estimator: Any, names: Any) -> None:
    """Hold the argument of `get_feature_names_out` to scikit-learn's rules, in its words."""
    if names is None:
        return
    if len(names) != estimator.n_features_in_:
        raise ValueError(
            f"input_features should have length equal to number of features "
            f"({estimator.n_features_in_}), got {len(names)}"
        )
    if not np.array_equal(names, getattr(estimator, "feature_names_in_", names)):
        raise ValueError("input_features is not equal to feature_names_in_")
