"""Rocket."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from shortts._base.lengths import usual_longest
from shortts._base.transformers import Feature
from shortts._kernels import summary
from shortts._kernels.rockets import rocket
from shortts._options import check_flag, check_integer, make_rng
from shortts._runtime import dispatch
from shortts._typing import Array, Seed
from shortts.features._convolutional import Convolutional, draw_channel_subsets, to_float32
from shortts.panel import Block, Panel

_SIZES = (7, 9, 11)
_MEAN_AND_STD = np.array([summary.STATISTICS.index(name) for name in ("mean", "std")])


class Rocket(Convolutional):
    """The share of positive responses, and the largest response, of many random kernels.

    Any lengths from 1 work, and they may differ: dilations follow the longest training series
    (outliers aside), and each series is pooled over its own steps. Gaps are interpolated. The
    output is float32, with two columns for each kernel.

    Parameters
    ----------
    n_kernels : int, default=10_000
        The number of kernels. At most one million.
    normalize : bool, default=True
        Whether to standardise each channel of each series on its own, as the method defines. That
        erases level and size, so try False on short series.
    standardize : bool, default=True
        Whether to centre and scale each channel with its training mean and standard deviation. It
        has an effect only with ``normalize=False``.
    random_state : int, Generator or RandomState, optional
        Seeds the draw of the kernels.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    sizes_, dilations_, biases_ : ndarray of shape (n_kernels,)
        The number of weights, the dilation and the bias of each kernel.
    padded_ : ndarray of shape (n_kernels,)
        Whether a kernel pools all steps, or only those at which it lies wholly inside the series.
    channels_ : ndarray of shape (n_kernels, at most 11)
        The channels that each kernel reads, followed by -1.
    weights_ : ndarray of shape (n_kernels, at most 11, 11)
        The weights for each of those channels, followed by zeros.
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
    MiniRocket : About as accurate, and faster.
    LOORidgeClassifier : The model to put after it.

    References
    ----------
    Dempster, Petitjean and Webb (2020). ROCKET: exceptionally fast and accurate time series
    classification using random convolutional kernels. Data Mining and Knowledge Discovery 34.

    Examples
    --------
    >>> from shortts import Rocket
    >>> Rocket(n_kernels=100, random_state=0).fit_transform([[1, 3, 2, 5], [4, 1]]).shape
    (2, 200)
    """

    def __init__(
        self,
        *,
        n_kernels: int = 10_000,
        normalize: bool = True,
        standardize: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_kernels = n_kernels
        self.normalize = normalize
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        n_kernels = check_integer("n_kernels", self.n_kernels, 1, 10**6)
        check_flag("normalize", self.normalize)
        rng, n_steps = make_rng(self.random_state), usual_longest(panel.lengths)
        self._fit_units(panel)
        self.sizes_ = sizes = rng.choice(_SIZES, n_kernels)
        widest = np.maximum((n_steps - 1) / (sizes - 1), 1)
        self.dilations_ = (widest ** rng.random(n_kernels)).astype(np.int64)
        self.padded_ = (rng.random(n_kernels) < 0.5) | (n_steps < sizes)
        self.biases_ = rng.uniform(-1, 1, n_kernels).astype(np.float32)
        self.channels_ = draw_channel_subsets(rng, panel.n_channels, sizes)

        kernels, places = np.nonzero(self.channels_ >= 0)
        is_tap = np.arange(max(_SIZES)) < sizes[kernels, None]
        taps = rng.standard_normal(is_tap.shape, np.float32) * is_tap
        self.weights_ = np.zeros((*self.channels_.shape, max(_SIZES)), np.float32)
        means = np.einsum("kt->k", taps) / sizes[kernels]
        self.weights_[kernels, places] = taps - means[:, None] * is_tap
        self.n_features_out_ = 2 * n_kernels

    def _series(self, block: Block) -> tuple[Array, Array]:
        if not self.normalize:
            return super()._series(block)
        _, values, lengths, _ = block.interpolated(self.channel_mean_)
        moments = np.empty((len(values), 2 * values.shape[1]))
        whole_series = np.array([[0, values.shape[2]]])
        dispatch.call(summary.transform, values, whole_series, _MEAN_AND_STD, out=moments)
        mean, std = moments[:, 0::2, None], moments[:, 1::2, None]
        return to_float32((values - mean) / np.where(std > 0, std, 1)), lengths

    def _fill(self, block: Block, out: Array) -> None:
        series, lengths = self._series(block)
        order = np.argsort(lengths, kind="stable")
        shapes = (self.sizes_, self.dilations_, self.padded_, self.channels_)
        inputs = (series, lengths, order, *shapes, self.weights_, self.biases_)
        dispatch.call(rocket.transform, *inputs, out=out)

    def _row_ns(self, n_steps: float) -> float:
        return self.n_features_out_ * (0.5 + n_steps / 20)

    def _features(self) -> Iterable[Feature]:
        return (
            Feature(f"rocket__k{k}_{name}")
            for k in range(len(self.sizes_))
            for name in ("ppv", "max")
        )
