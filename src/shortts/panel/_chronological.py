"""Cross-validation in the order of time."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortts._options import check_integer
from shortts._runtime.pickling import Stored
from shortts._typing import Array
from shortts.panel._spans import read_span, time_kind


@dataclass(frozen=True, eq=False, repr=False)
class ChronologicalSplit(Stored):
    """A cross-validation splitter that trains on the past and tests on the block after it.

    Get one from `Panel.chronological_split` or `Windows.chronological_split`, which work out the
    parameters. Time is counted in ranks: 0 for the earliest time, 1 for the next, and so on.

    Parameters
    ----------
    starts, stops : ndarray of int of shape (n_rows,)
        The first time that each row uses, and one past the last.
    timelines : ndarray of int of shape (n_rows,)
        Rows with the same number are split at the same times.
    n_splits : int
        The number of test blocks.
    test_size : float
        The share of the rows that start in each test block.
    gap : int or ndarray of int of shape (n_rows,)
        How long before the test block a row must stop to be trained on.

    See Also
    --------
    Panel.chronological_split : Splits series by their cutoffs.
    Windows.chronological_split : Splits the windows of a recording.

    Examples
    --------
    >>> from shortts import Panel
    >>> X = Panel([[1], [2], [3]], times=[0], cutoffs=[30, 10, 20])
    >>> for train, test in X.chronological_split(2).split(X):
    ...     print(train, test)
    [1] [2]
    [1 2] [0]
    """

    starts: Array
    stops: Array
    timelines: Array
    n_splits: int
    test_size: float
    gap: int | Array

    def __post_init__(self) -> None:
        for fold, (train, test) in enumerate(self.split()):
            if not (len(train) and len(test)):
                raise ValueError(
                    f"Fold {fold} of {self.n_splits} has no row wholly inside its "
                    f"{'test' if len(train) else 'training'} block: there are {len(self.starts)} "
                    "rows. Use fewer splits or a smaller gap."
                )

    def __repr__(self) -> str:
        return f"ChronologicalSplit({self.n_splits} splits of {len(self.starts)} rows)"

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Get the number of folds.

        Parameters
        ----------
        X, y, groups : object, optional
            Ignored. They are there for scikit-learn's interface.

        Returns
        -------
        n_splits : int
            The number of folds.
        """
        return self.n_splits

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, ...]]:
        """Generate the training and test rows of each fold, earliest first.

        Parameters
        ----------
        X : array-like of shape (n_rows, ...), or Panel, optional
            The rows that the splitter was made from, in their order. Only their number is checked.
        y, groups : object, optional
            Ignored. They are there for scikit-learn's interface.

        Yields
        ------
        train : ndarray of int
            The positions of the training rows.
        test : ndarray of int
            The positions of the test rows.
        """
        X = self.starts if X is None else X
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if n_rows != len(self.starts):
            raise ValueError(
                f"This split is for {len(self.starts)} rows, but X has {n_rows} rows. Pass all "
                "the series or windows that it was made from, in their order."
            )
        boundaries = self._boundaries()[:, self.timelines]
        for begin, end in itertools.pairwise(boundaries):
            train = self.stops + self.gap <= begin
            test = (self.starts >= begin) & (self.stops <= end)
            yield np.flatnonzero(train), np.flatnonzero(test)

    def _boundaries(self) -> Array:
        """Where each test block begins, and then where the last ends, on each timeline."""
        shape = (self.n_splits + 1, self.timelines.max(initial=0) + 1)
        boundaries = np.full(shape, np.iinfo(np.int64).max)
        shares = 1 - np.arange(self.n_splits, 0, -1) * self.test_size
        in_order = self.starts[np.lexsort((self.starts, self.timelines))]
        by_timeline = np.split(in_order, np.cumsum(np.bincount(self.timelines))[:-1])
        for line, starts in enumerate(by_timeline):
            distinct, first = np.unique(starts, return_index=True)
            places = np.searchsorted(first, np.rint(shares * len(starts)))
            if len(distinct) > self.n_splits:  # However many rows share a time, no block is empty.
                folds, n_spare = np.arange(self.n_splits), len(distinct) - self.n_splits
                places = np.maximum.accumulate(places - folds).clip(0, n_spare) + folds
            boundaries[:-1, line] = np.append(distinct, boundaries[-1, line])[places]
        return boundaries


def split_by_cutoff(cutoffs: Array | None, n_splits: int, gap: Any) -> ChronologicalSplit:
    n_splits = check_integer("n_splits", n_splits, 1)
    distinct, starts = np.unique([] if cutoffs is None else cutoffs, return_inverse=True)
    if len(distinct) <= n_splits:
        raise ValueError(
            f"{n_splits} splits by date need {n_splits + 1} distinct cutoffs, but X has "
            f"{len(distinct)}. Use fewer splits, or give from_long a column of cutoffs."
        )
    waits = np.zeros(len(distinct), np.int64)
    if gap is not None and (gap := read_span(gap, "gap", time_kind(distinct), allow_zero=True)):
        waits = (np.searchsorted(distinct, distinct + gap) - np.arange(len(distinct)) - 1).clip(0)
    timelines, test_size = np.zeros_like(starts), 1 / (n_splits + 1)
    return ChronologicalSplit(starts, starts + 1, timelines, n_splits, test_size, waits[starts])
