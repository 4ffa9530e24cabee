"""Refusing a y, or a mask, that does not belong with its series."""

from typing import Any

import numpy as np

from shortts._typing import Array
from shortts.panel._read import is_pandas


def check_order(ids: Any, id_columns: tuple[Any, ...], values: Any, name: str) -> None:
    """Values pair with series by position. If they are indexed by id, the two must agree."""
    if ids is None or not is_pandas(values) or len(values) != len(ids):
        return
    index, id_names = values.index, tuple(getattr(ids, "names", id_columns))
    # Unnamed numbers are row numbers, even where ids are numbers too.
    is_named = None not in index.names and tuple(index.names) == id_names
    if not is_named and (index.dtype.kind in "iuf" or index.nlevels > 1):
        return
    if index.equals(ids):
        return
    found, wanted = index.tolist(), ids.tolist()
    if set(found).isdisjoint(wanted) or _rank_alike(found, wanted):
        return
    row = next(i for i, pair in enumerate(zip(found, wanted, strict=True)) if pair[0] != pair[1])
    raise ValueError(
        f"{name} is indexed by id, but not in the order of X: row {row} is {found[row]!r} there "
        f"and {wanted[row]!r} in X. Line it up first, with {name}.loc[X.ids] for a Panel or "
        f"{name}.loc[X.index] for a frame."
    )


def _rank_alike(first: list[Any], second: list[Any]) -> bool:
    """Times that are shifted, as those of windows and of their forecasts are, keep their order."""
    try:
        ranks = [sorted(range(len(labels)), key=labels.__getitem__) for labels in (first, second)]
    except TypeError:
        return first == second
    return ranks[0] == ranks[1]


def check_pairs(X: Any, y: Any) -> None:
    """Refuse a pandas y that lists the ids of X in another order."""
    if origin := getattr(X, "_origin", None):  # A Panel, which imports this module.
        check_order(X.ids, origin.id_columns, y, "y")
    elif is_pandas(y) and is_pandas(X):
        check_order(X.index, (), y, "y")


def refuse_target_column(X: Any, y: Any) -> None:
    """Refuse a frame that still holds the pandas y, for those that read all its columns."""
    if not (is_pandas(y) and is_pandas(X)):
        return
    name = y.name if y.ndim == 1 else None
    is_column = isinstance(name, str) and name in getattr(X, "columns", ())
    if is_column and np.array_equal(X[name], y):
        raise ValueError(
            f"The target {name!r} is also a column of X, which would hand the model its answer. "
            f"Pass X.drop(columns={name!r})."
        )


class ScoresPairs:
    """A mixin that holds `score` to the same rule as `fit`."""

    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of a classifier, or the R² of a regressor, on X and y."""
        check_pairs(X, y)
        return super().score(X, y, sample_weight)  # type: ignore[misc]


def recurring(ids: Any) -> Array | None:
    """A number for each distinct id, or None if none recurs."""
    if hasattr(ids, "nlevels"):  # A pandas index.
        return None if ids.is_unique else ids.factorize(use_na_sentinel=False)[0]
    if ids.dtype == object:
        numbers: dict[Any, int] = {}
        codes = np.array([numbers.setdefault(id, len(numbers)) for id in ids.tolist()], np.int64)
    else:
        codes = np.unique(ids, return_inverse=True)[1]
    return codes if codes.max(initial=-1) + 1 < len(codes) else None
