"""One mean and scale for each channel."""

from typing import Any

import numpy as np

from shortts._base.moments import channel_moments
from shortts._typing import Array, SeriesLike
from shortts.filters._series_to_series import SeriesToSeries
from shortts.panel import Block, Panel


class ChannelScaler(SeriesToSeries):
    """Centre and scale each channel with its mean and standard deviation in the training data.

    Series keep their level and size relative to each other, which standardising each on its own
    would erase. Any lengths from 1 work, gaps stay gaps, and a constant channel is only centred.
    The output is float64 and as long as the input.

    Parameters
    ----------
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_channels,)
        The mean and standard deviation (with divisor n) of each channel's observed values. Extreme
        outliers, such as a fill value of 9.97e36, are left out of both.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    TableScaler : Scales the columns of a table of features.

    Examples
    --------
    >>> import numpy as np
    >>> from shortts import ChannelScaler
    >>> ChannelScaler().fit_transform(np.array([[10, 10], [30, 30]]))
    array([[-1., -1.],
           [ 1.,  1.]])
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        self.mean_, self.scale_ = channel_moments(panel)

    def _fill(self, block: Block, out: Array) -> None:
        np.subtract(block.values, self.mean_[:, None], out=out)
        out /= self.scale_[:, None]

    def inverse_transform(self, X: SeriesLike) -> Any:
        """Return scaled series to their own units.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_steps), or Panel
            The output of `transform`.

        Returns
        -------
        series : ndarray, data frame or Panel of shape (n_series, n_channels, n_steps)
            The series in their own units. A categorical channel stays one-hot encoded.
        """

        def fill(block: Block, out: Array) -> None:
            np.multiply(block.values, self.scale_[:, None], out=out)
            out += self.mean_[:, None]

        is_encoded = self.schema_in_ and self.schema_in_["levels"]
        return self._map(fill, self._as_panel(X) if is_encoded else self._read(X))
