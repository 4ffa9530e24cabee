"""Carrying the groups of series whose ids recur through a table of features to its model."""

from typing import Any

import numpy as np

from shortts._typing import Array
from shortts.panel._pairing import recurring
from shortts.panel._read import is_pandas


class GroupedTable(np.ndarray):
    """An array that knows its rows' groups. Selections keep them, and arithmetic does not."""

    groups: Array | None = None

    def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)

    def __getitem__(self, key: Any) -> Any:
        found = self.view(np.ndarray)[key]
        rows = key[0] if isinstance(key, tuple) and key else key
        if self.groups is None or np.ndim(found) != self.ndim or np.ndim(rows) > 1 or rows is None:
            return found
        return with_groups(found, self.groups[rows])

    def __reduce_ex__(self, protocol: Any) -> Any:
        return with_groups, (self.view(np.ndarray), self.groups)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        found = super().__array_function__(function, types, arguments, options)
        is_wider = function in (np.hstack, np.concatenate) and len(found) == len(self)  # A union.
        return with_groups(found, self.groups) if is_wider else found


def with_groups(table: Any, groups: Array | None) -> Any:
    if groups is None or not isinstance(table, np.ndarray):
        return table
    grouped = table.view(GroupedTable)
    grouped.groups = groups
    return grouped


def groups_of(X: Any) -> Array | None:
    """The groups that X brings with it, as the ids of a Panel or the index of a frame."""
    if is_pandas(X):
        return recurring(X.index)
    return getattr(X, "groups", None)
