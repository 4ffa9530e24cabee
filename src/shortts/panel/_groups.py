"""Carrying the groups of rows, and the names of channels, through an array to its model."""

from typing import Any

import numpy as np

from shortts._typing import Array
from shortts.panel._pairing import recurring
from shortts.panel._read import is_pandas


class GroupedTable(np.ndarray):
    """An array that knows its rows' groups and, if it is 3-D, its channels' names.

    Selections keep them, and arithmetic does not.
    """

    groups: Array | None = None
    channel_names: tuple[str, ...] | None = None

    def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)

    def __getitem__(self, key: Any) -> Any:
        found = self.view(np.ndarray)[key]
        keys = key if isinstance(key, tuple) and key else (key,)
        if np.ndim(found) != self.ndim or np.ndim(keys[0]) > 1 or keys[0] is None:
            return found
        groups = None if self.groups is None else self.groups[keys[0]]
        return with_groups(found, groups, self._names_at(keys))

    def _names_at(self, keys: tuple[Any, ...]) -> tuple[str, ...] | None:
        if self.channel_names is None or any(key is None or np.ndim(key) > 1 for key in keys):
            return None
        if keys[0] is Ellipsis:
            keys = (slice(None),) * (self.ndim + 1 - len(keys)) + keys[1:]
        elif len(keys) > self.ndim:
            keys = tuple(key for key in keys if key is not Ellipsis)
        return tuple(np.array(self.channel_names, object)[keys[1:2]])

    def copy(self, *args: Any, **options: Any) -> Any:
        """Without the groups, as its rows may be shuffled in place."""
        return with_groups(np.asarray(self).copy(*args, **options), None, self.channel_names)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return with_groups, (self.view(np.ndarray), self.groups, self.channel_names)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        found = super().__array_function__(function, types, arguments, options)
        is_wider = function in (np.hstack, np.concatenate) and len(found) == len(self)  # A union.
        return with_groups(found, self.groups) if is_wider else found


def with_groups(
    table: Any, groups: Array | None, channel_names: tuple[str, ...] | None = None
) -> Any:
    if (groups is None and channel_names is None) or not isinstance(table, np.ndarray):
        return table
    grouped = table.view(GroupedTable)
    grouped.groups, grouped.channel_names = groups, channel_names
    return grouped


def groups_of(X: Any) -> Array | None:
    """The groups that X brings with it, as the ids of a Panel or the index of a frame."""
    if is_pandas(X):
        return recurring(X.index)
    return getattr(X, "groups", None)
