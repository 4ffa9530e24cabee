"""MiniRocket."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from shortts._base.lengths import usual_longest
from shortts._base.transformers import Feature
from shortts._kernels.rockets import minirocket
from shortts._options import make_rng
from shortts._runtime import dispatch
from shortts._typing import Array, Seed
from shortts.features._convolutional import Convolutional
from shortts.features._minirocket.plan import Plan, draw_plan, plan_dilations
from shortts.panel import Block, Panel


class MiniRocketPlanned(Convolutional):
    """Base class of the transformers that pool one MiniRocket plan."""

    n_features: int
    max_dilations: int

    def _fit_plan(self, panel: Panel, rng: np.random.Generator) -> None:
        spacing = plan_dilations(usual_longest(panel.lengths), self.n_features, self.max_dilations)
        self._fit_units(panel)
        plan = draw_plan(panel, self._series, *spacing, rng, self.n_jobs)
        self.dilations_, self.n_biases_, self.channels_, self.biases_ = plan

    @property
    def _plan(self) -> Plan:
        return Plan(self.dilations_, self.n_biases_, self.channels_, self.biases_)

    def _row_ns(self, n_steps: float) -> float:
        return self.n_features_out_ * (0.2 + n_steps / 100)


class MiniRocket(MiniRocketPlanned):
    """The share of steps at which each of 84 fixed kernels exceeds a bias, at many dilations.

    Any lengths from 1 work, and they may differ: dilations follow the longest training series
    (outliers aside), and each series is pooled over its own steps. Gaps are interpolated. The
    output is float32, ordered by dilation, kernel and bias: 9,996 columns by default.

    Parameters
    ----------
    n_features : int, default=10_000
        The number of features, rounded down to a multiple of 84. At most 10 million.
    max_dilations : int, default=32
        The most dilations that a kernel is used at.
    standardize : bool, default=True
        Whether to centre and scale each channel with its training mean and standard deviation.
        False gives the paper's arithmetic.
    random_state : int, Generator or RandomState, optional
        Seeds the draw of each kernel's channels, and of the series that its biases come from.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    dilations_, n_biases_ : ndarray of shape (n_dilations,)
        The dilations, and the number of biases that a kernel has at each.
    channels_ : ndarray of shape (n_dilations, 84, at most 9)
        The channels that each kernel adds up, followed by -1.
    biases_ : ndarray of shape (84 * n_biases_.sum(),)
        The bias of each feature.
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
    LOORidgeClassifier : The model to put after it, or `LOORidgeRegressor`.
    MultiRocket : Also reads the differences, and pools in four ways.
    HDCTimeEncoder : Also records where in the series a kernel responds.

    References
    ----------
    Dempster, Schmidt and Webb (2021). MiniRocket: a very fast (almost) deterministic transform for
    time series classification. KDD.

    Examples
    --------
    >>> from shortts import MiniRocket
    >>> MiniRocket(random_state=0).fit_transform([[1, 3, 2, 5], [4, 1]]).shape
    (2, 9996)
    """

    def __init__(
        self,
        *,
        n_features: int = 10_000,
        max_dilations: int = 32,
        standardize: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_features = n_features
        self.max_dilations = max_dilations
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        self._fit_plan(panel, make_rng(self.random_state))
        self.n_features_out_ = len(self.biases_)

    def _fill(self, block: Block, out: Array) -> None:
        series, lengths = self._series(block)
        if minirocket.suits_series_lanes(lengths, series.shape[1]):
            self._plan.pool(minirocket.transform_many, series, lengths, out, columns=np.array([0]))
        else:
            arguments = self._plan.arguments()
            dispatch.call(minirocket.transform_each, series, lengths, *arguments, out=out)

    def _features(self) -> Iterable[Feature]:
        return (Feature(f"minirocket__{name}") for name in self._plan.column_names())
