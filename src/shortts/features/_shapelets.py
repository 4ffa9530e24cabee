"""Random dilated shapelets."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from shortts._base.lengths import SHORT, VERY_SHORT, usual_longest
from shortts._base.transformers import Feature
from shortts._kernels import shapelets
from shortts._options import check_integer, make_rng
from shortts._runtime import dispatch
from shortts._typing import Array, Seed
from shortts.features._convolutional import Convolutional, draw_channel_subsets
from shortts.panel import Block, Panel

_MOST_TAPS, _MOST_CHANNELS = 9, 6


class Shapelets(Convolutional):
    """The distance from a series to each of many random snippets of the training series.

    A shapelet is 2 to 9 evenly spaced values of one or a few channels. Its feature is the least
    Euclidean distance to the series as it slides along, up to a quarter of its span past either
    end. Every second one is compared after subtracting the means, and so sees shape alone.

    Any lengths from 1 work, and they may differ: spans follow the series that a shapelet is cut
    from. Gaps are interpolated. The output is float32, with a column for each shapelet. The
    shapelets are training values, so a stored model is as confidential as the data.

    Parameters
    ----------
    n_shapelets : int, default=600
        The number of shapelets. At most one million.
    resolution : int, optional
        The number of points that each step is divided into, by linear interpolation, so that a
        shapelet can match between steps. At most 16. The default is 3 up to 10 steps, 2 up to 30,
        and then 1.
    standardize : bool, default=True
        Whether to centre and scale each channel with its training mean and standard deviation.
    random_state : int, Generator or RandomState, optional
        Seeds the draw of the shapelets.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    resolution_ : int
        The number of points that each step is divided into.
    sizes_, dilations_ : ndarray of shape (n_shapelets,)
        The number of values in each shapelet, and the points from one value to the next.
    centred_ : ndarray of shape (n_shapelets,)
        Whether a shapelet is compared after subtracting the means.
    channels_ : ndarray of shape (n_shapelets, at most 6)
        The channels that each shapelet reads, followed by -1.
    values_ : ndarray of shape (n_shapelets, at most 6, 9)
        The values for each of those channels, followed by zeros.
    channel_mean_, channel_scale_ : ndarray of shape (n_channels,)
        The mean and standard deviation of each channel in the training data.
    n_features_out_ : int
        The number of output columns, with those of the covariates.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    Rocket : Random kernels in place of snippets of the data.
    pairwise_dtw : Distances between whole series.

    References
    ----------
    The random dilations follow Guillaume, Vrain and Elloumi (2022). Random dilated shapelet
    transform: a new approach for time series shapelets. ICPRAI. Its other features are left out.

    Examples
    --------
    >>> from shortts import Shapelets
    >>> Shapelets(n_shapelets=100, random_state=0).fit_transform([[1, 3, 2, 5], [4, 1]]).shape
    (2, 100)
    """

    def __init__(
        self,
        *,
        n_shapelets: int = 600,
        resolution: int | None = None,
        standardize: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_shapelets = n_shapelets
        self.resolution = resolution
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        count = self.n_features_out_ = check_integer("n_shapelets", self.n_shapelets, 1, 10**6)
        rng, n_steps = make_rng(self.random_state), usual_longest(panel.lengths)
        if self.resolution is None:
            self.resolution_ = 3 if n_steps <= VERY_SHORT else 2 if n_steps <= SHORT else 1
        else:
            self.resolution_ = check_integer("resolution", self.resolution, 1, 16)
        self._fit_units(panel)

        rows = np.sort(rng.choice(np.flatnonzero(panel.lengths), count))
        n_points = self._points(panel.lengths[rows])
        self.sizes_ = sizes = np.minimum(rng.integers(2, _MOST_TAPS + 1, count), n_points)
        widest = np.maximum((n_points - 1) / np.maximum(sizes - 1, 1), 1)
        self.dilations_ = (widest ** rng.random(count)).astype(np.int64)
        self.centred_ = (np.arange(count) % 2 == 1) & (sizes > 1)
        self.channels_ = draw_channel_subsets(rng, panel.n_channels, np.full(count, _MOST_CHANNELS))
        spans = (sizes - 1) * self.dilations_
        margins = shapelets.overhang(spans)
        self._cut(panel, rows, rng.integers(-margins, n_points - spans + margins))

    def _cut(self, panel: Panel, rows: Array, starts: Array) -> None:
        """Take each shapelet's values from its row of the panel. The rows are sorted."""
        self.values_ = np.empty((*self.channels_.shape, _MOST_TAPS), np.float32)
        sources, places = np.unique(rows, return_inverse=True)
        for block in panel[sources].blocks():
            series, lengths = self._series(block)
            some = slice(*np.searchsorted(places, [block.rows.start, block.rows.stop]))
            row = places[some, None, None] - block.rows.start
            offsets = self.dilations_[some, None, None] * np.arange(_MOST_TAPS)
            points = starts[some, None, None] + offsets
            found = series[row, self.channels_[some, :, None], points.clip(0, lengths[row] - 1)]
            is_tap = np.arange(_MOST_TAPS) < self.sizes_[some, None, None]
            self.values_[some] = np.where(is_tap & (self.channels_[some, :, None] >= 0), found, 0)

    def _points(self, n_steps: Any) -> Any:
        return self.resolution_ * (n_steps - 1) + 1

    def _series(self, block: Block) -> tuple[Array, Array]:
        values, lengths = super()._series(block)
        if self.resolution_ == 1:
            return values, lengths
        finer = np.empty((*values.shape[:2], self._points(values.shape[2])), np.float32)
        finer[..., :: self.resolution_] = values
        changes = np.diff(values)
        for i in range(1, self.resolution_):
            finer[..., i :: self.resolution_] = values[..., :-1] + i / self.resolution_ * changes
        return finer, self._points(lengths)

    def _fill(self, block: Block, out: Array) -> None:
        series, lengths = self._series(block)
        shapes = (self.sizes_, self.dilations_, self.centred_, self.channels_, self.values_)
        order = np.argsort(lengths, kind="stable")
        dispatch.call(shapelets.transform, series, lengths, order, *shapes, out=out)

    def _row_ns(self, n_steps: float) -> float:
        return self.n_features_out_ * (1 + self._points(n_steps) / 10)

    def _features(self) -> Iterable[Feature]:
        kinds = ("shape" if centred else "value" for centred in self.centred_)
        return (Feature(f"shapelet__s{k}_{kind}") for k, kind in enumerate(kinds))
