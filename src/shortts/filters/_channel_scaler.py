"""One mean and scale for each channel."""

from typing import Any

import numpy as np

from shortts._base.moments import channel_moments
from shortts._typing import Array, SeriesLike
from shortts.filters._series_to_series import SeriesToSeries
from shortts.panel import Block, Panel


class ChannelScaler(SeriesToSeries):
    """Centre and scale each channel with one mean and one deviation from the training data.

    Standardising each series on its own would erase its level and size, which is much of what a
    short series has to say. Any length works, gaps stay gaps, and a constant channel is only
    centred.

    Parameters
    ----------
    n_jobs : int, optional
        Threads. None means one, and -1 all cores.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_channels,)
        The mean and population deviation of each channel's observed values.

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
        """Return scaled series to their own units."""

        def fill(block: Block, out: Array) -> None:
            np.multiply(block.values, self.scale_[:, None], out=out)
            out += self.mean_[:, None]

        is_encoded = self.schema_in_ and self.schema_in_["levels"]
        return self._map(fill, self._as_panel(X) if is_encoded else self._read(X))
