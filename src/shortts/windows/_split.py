"""The labelled windows of a recording, and cross-validation in the order of time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortts._options import check_flag, check_integer, check_number
from shortts._runtime.pickling import Stored
from shortts._typing import Array
from shortts.panel import ranks


@dataclass(frozen=True, eq=False, repr=False)
class Windows(Stored):
    """What `Windower.cut` returns. The arrays have one entry for each window.

    Attributes
    ----------
    X : ndarray of shape (n_windows, n_variables * length) or (n_windows, n_variables, length)
    y : ndarray or None
        The labels, if the steps had any.
    starts, stops : ndarray of int
        The first step of each window, and one past the last step that it or its label uses.
    groups : ndarray or None
        The group of each window, if the steps had any.
    empty_groups : list
        The groups that gave no window, in order of first appearance.
    n_variables : int
    """

    X: Array
    y: Array | None
    starts: Array
    stops: Array
    groups: Array | None
    empty_groups: list[Any]
    n_variables: int = 1

    def __len__(self) -> int:
        return len(self.starts)

    def __repr__(self) -> str:
        parts = [f"X of shape {self.X.shape}"] + ["labelled"] * (self.y is not None)
        if self.empty_groups:
            named = [*map(repr, self.empty_groups[:5]), *["..."] * (len(self.empty_groups) > 5)]
            parts.append(f"no window from groups [{', '.join(named)}]")
        return f"Windows({', '.join(parts)})"

    def chronological_split(
        self,
        n_splits: int = 5,
        *,
        test_size: float | None = None,
        gap: int = 0,
        per_group: bool = False,
    ) -> "ChronologicalSplit":
        """A value for `cv=` that trains on the past and tests on the block that follows it.

        A window belongs to a block only if it and its label lie wholly inside, so no step is on
        both sides of a fold.

        Parameters
        ----------
        n_splits : int, default=5
            The test blocks. They follow one another, and the last ends with the recording.
        test_size : float, optional
            The share of the windows that start in each test block. The default is
            ``1 / (n_splits + 1)``.
        gap : int, default=0
            Further steps to leave out of training, just before the test block.
        per_group : bool, default=False
            Split each group's own time, for groups that were recorded side by side. By default,
            time runs down all the rows of the recording.

        Examples
        --------
        >>> import numpy as np
        >>> from shortts import Windower
        >>> windows = Windower(3, stride=1).cut(np.arange(14))
        >>> for train, test in windows.chronological_split(2).split(windows.X):
        ...     print(windows.starts[train], windows.starts[test])
        [0 1] [4 5]
        [0 1 2 3 4 5] [ 8  9 10 11]
        """
        n_splits, gap = check_integer("n_splits", n_splits, 1), check_integer("gap", gap, 0)
        share = 1 / (n_splits + 1)
        if test_size is not None:
            share = check_number("test_size", test_size, 0, 1 / n_splits)
        timelines = np.zeros(len(self), np.int64)
        if check_flag("per_group", per_group):
            if self.groups is None:
                raise ValueError("per_group=True needs groups. Pass them to Windower.cut.")
            timelines = np.unique(self.groups, return_inverse=True)[1]
        return ChronologicalSplit(self.starts, self.stops, timelines, n_splits, share, gap)


@dataclass(frozen=True, eq=False, repr=False)
class ChronologicalSplit(Stored):
    """The cross-validation splitter that `Windows.chronological_split` makes."""

    starts: Array
    stops: Array
    timelines: Array  # Windows with the same number here share their blocks.
    n_splits: int
    test_size: float
    gap: int

    def __post_init__(self) -> None:
        for fold, (train, test) in enumerate(self.split()):
            if not (len(train) and len(test)):
                raise ValueError(
                    f"Fold {fold} of {self.n_splits} has no window wholly inside its "
                    f"{'test' if len(train) else 'training'} block: there are {len(self.starts)} "
                    "windows. Use fewer splits, shorter windows, a smaller gap or another "
                    "test_size, or split by the windows' groups instead."
                )

    def __repr__(self) -> str:
        return f"ChronologicalSplit({self.n_splits} splits of {len(self.starts)} windows)"

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, ...]]:
        """Yield the training and test rows of each fold. X needs one row for each window."""
        X = self.starts if X is None else X
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if n_rows != len(self.starts):
            raise ValueError(
                f"This split is for {len(self.starts)} windows, but X has {n_rows} rows. Pass all "
                "the windows that it was made from, in their order."
            )
        end = self._boundary(self.n_splits)
        for blocks_left in reversed(range(self.n_splits)):
            begin, end = end, self._boundary(blocks_left)
            train = self.stops + self.gap <= begin
            test = (self.starts >= begin) & (self.stops <= end)
            yield np.flatnonzero(train), np.flatnonzero(test)

    def _boundary(self, blocks_left: int) -> Array:
        """For each window, the step of its timeline from which so many test blocks remain."""
        counts = np.bincount(self.timelines)
        order = np.argsort(self.timelines, kind="stable")
        n_before = np.rint(counts * (1 - blocks_left * self.test_size))
        first_after = order[ranks(counts) == np.repeat(n_before, counts)]
        boundaries = np.full(len(counts), np.iinfo(np.int64).max)
        boundaries[self.timelines[first_after]] = self.starts[first_after]
        return boundaries[self.timelines]
