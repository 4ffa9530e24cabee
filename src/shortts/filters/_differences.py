"""Differences and derivatives."""

from typing import Any

import numpy as np

from shortts._kernels import filters
from shortts._options import check_choice, check_integer
from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.filters._filter import Filter
from shortts.panel import Block, Panel

# The weights of x[t] - x[t-1] and of x[t+1] - x[t-1].
_WEIGHTS = {"backward": (1.0, 0.0), "central": (0.0, 0.5), "slope": (0.5, 0.25)}


class Difference(Filter):
    """The change from each step to the next, taken `order` times.

    T steps give T - `order`, in float64. Any lengths from 1 work: a series with no more than
    `order` steps shows no such change, and gives a single 0. Gaps are interpolated.

    Parameters
    ----------
    order : int, default=1
        How many times to take differences. At most 1,000.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    channel_mean_ : ndarray of shape (n_channels,)
        The training means, which stand in for a channel with no observed value.
    holds_gaps_ : bool
        Whether a gap takes the value before it. It is False, as this filter interpolates.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    Derivative : A rate of change that keeps the length of the series.
    RollingFeatures : Differences as the columns of a table.

    Examples
    --------
    >>> import numpy as np
    >>> from shortts import Difference
    >>> Difference().fit_transform(np.array([[1, 4, 9, 16]]))
    array([[3., 5., 7.]])
    """

    _keeps_times = False

    def __init__(self, *, order: int = 1, n_jobs: int | None = None) -> None:
        self.order = order
        self.n_jobs = n_jobs

    def _configure(self, panel: Panel) -> None:
        check_integer("order", self.order, 1, 1000)

    def _length_out(self, length: Any) -> Any:
        return np.maximum(length - int(self.order), length > 0)

    def _filter(self, block: Block, out: Array) -> None:
        values = block.values
        for width in range(values.shape[2] - 1, out.shape[2] - 1, -1):
            target = out if width == out.shape[2] else np.empty((*out.shape[:2], width))
            dispatch.call(filters.difference, values, out=target)
            values = target
        if block.lengths.min() <= self.order:
            out[block.lengths <= self.order, :, 0] = 0


class Derivative(Filter):
    """An estimate of the rate of change at each step.

    The output is float64 and as long as the input: an end that the formula cannot reach copies
    its neighbour. Any lengths from 1 work: one step gives 0, and two give their difference twice.
    Gaps are interpolated.

    Parameters
    ----------
    method : {"slope", "central", "backward"}, default="slope"
        "backward" is ``x[t] - x[t-1]``, "central" is ``(x[t+1] - x[t-1]) / 2``, and "slope" is
        the mean of those two.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    channel_mean_ : ndarray of shape (n_channels,)
        The training means, which stand in for a channel with no observed value.
    holds_gaps_ : bool
        Whether a gap takes the value before it. It is False, as this filter interpolates.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    Difference : Plain differences, which are one step shorter.

    References
    ----------
    Keogh and Pazzani (2001). Derivative dynamic time warping. SIAM International Conference on
    Data Mining.

    Examples
    --------
    >>> import numpy as np
    >>> from shortts import Derivative
    >>> Derivative(method="central").fit_transform(np.array([[1, 4, 9, 16]]))
    array([[4., 4., 6., 6.]])
    """

    def __init__(self, *, method: str = "slope", n_jobs: int | None = None) -> None:
        self.method = method
        self.n_jobs = n_jobs

    def _configure(self, panel: Panel) -> None:
        check_choice("method", self.method, _WEIGHTS)

    def _filter(self, block: Block, out: Array) -> None:
        weights = _WEIGHTS[self.method]
        dispatch.call(filters.derivative, block.values, block.lengths, *weights, out=out)
