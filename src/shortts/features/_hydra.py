"""Hydra."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from shortts._base.lengths import usual_longest
from shortts._base.transformers import Feature
from shortts._kernels import hydra
from shortts._kernels.simd import tile_of
from shortts._options import check_integer, make_rng
from shortts._runtime import dispatch
from shortts._typing import Array, Seed
from shortts.features._convolutional import Convolutional
from shortts.panel import Block, Panel


class Hydra(Convolutional):
    """Counts of how often each random convolutional kernel beats the others in its group.

    At each step, the kernel with the largest response adds that response to its ``max`` column, and
    the one with the smallest adds 1 to its ``min`` column. Half of the groups see the series and
    half its differences. Any lengths from 1 work, and they may differ: dilations follow the longest
    training series (outliers aside), and counts are not divided by the length. Gaps are
    interpolated.

    The output is float32, ordered by dilation, view, count, group and kernel: 1,024 columns for
    each dilation by default. Follow it with `SparseScaler` and a ridge model.

    Parameters
    ----------
    n_groups : int, default=64
        The number of groups at each dilation, over both views. At most 65,536.
    n_kernels : int, default=8
        The number of kernels in each group. At most 64. Each new value is compiled once.
    standardize : bool, default=True
        Whether to centre and scale each channel with its training mean and standard deviation.
        False gives the paper's arithmetic.
    random_state : int, Generator or RandomState, optional
        Seeds the draw of the weights and the channels.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    weights_ : ndarray of shape (n_dilations, n_views, n_groups // n_views, n_kernels, 9)
        The weights of the kernels. Dilation i is ``2**i``.
    channels_ : ndarray of shape (n_dilations, n_views, n_groups // n_views, at most 8)
        The channels that each group adds up.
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
    SparseScaler : The scaler that is made for these counts.
    MiniRocket : Fixed kernels, each compared with a bias instead of with other kernels.

    References
    ----------
    Dempster, Schmidt and Webb (2023). Hydra: competing convolutional kernels for fast and accurate
    time series classification. Data Mining and Knowledge Discovery 37.

    Examples
    --------
    >>> from shortts import Hydra
    >>> Hydra(random_state=0).fit_transform([[1, 3, 2, 5], [4, 1]]).shape
    (2, 1024)
    """

    def __init__(
        self,
        *,
        n_groups: int = 64,
        n_kernels: int = 8,
        standardize: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_groups = n_groups
        self.n_kernels = n_kernels
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        n_groups = check_integer("n_groups", self.n_groups, 1, 2**16)
        n_kernels = check_integer("n_kernels", self.n_kernels, 1, 64)
        rng = make_rng(self.random_state)
        self._fit_units(panel)
        n_dilations = max(1, ((usual_longest(panel.lengths) - 1) // 8).bit_length())
        n_views = min(2, n_groups)
        groups = (n_dilations, n_views, n_groups // n_views)

        weights = rng.standard_normal((*groups, n_kernels, 9), np.float32)
        # einsum, because NumPy's own sums are slow along a short axis.
        weights -= np.einsum("...t->...", weights)[..., None] / 9
        weights /= np.einsum("...t->...", np.abs(weights))[..., None]
        self.weights_ = weights
        n_summed = 1 if panel.n_channels == 1 else min(8, max(2, panel.n_channels // 2))
        self.channels_ = rng.integers(panel.n_channels, size=(*groups, n_summed), dtype=np.int32)
        self.n_features_out_ = 2 * weights.size // 9

    def _fill(self, block: Block, out: Array) -> None:
        kernels = tile_of(self.weights_.shape[3])
        dispatch.call(
            hydra.transform, *self._series(block), self.weights_, self.channels_, kernels, out=out
        )

    def _row_ns(self, n_steps: float) -> float:
        return self.n_features_out_ * n_steps / 25

    def _features(self) -> Iterable[Feature]:
        n_dilations, n_views, n_groups, n_kernels, _ = self.weights_.shape
        views, counts = ("value", "diff")[:n_views], ("max", "min")
        parts = product(range(n_dilations), views, counts, range(n_groups), range(n_kernels))
        return (
            Feature(f"hydra__d{2**e}_{view}_{count}_g{g}_k{k}") for e, view, count, g, k in parts
        )
