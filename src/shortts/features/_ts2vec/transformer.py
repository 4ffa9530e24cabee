"""TS2Vec."""

import importlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from tqdm import tqdm

from shortts._base.transformers import Feature
from shortts._kernels import ts2vec
from shortts._options import check_flag, check_integer, check_number, make_rng
from shortts._runtime import dispatch
from shortts._runtime.extras import require
from shortts._runtime.memory import check_fits
from shortts._typing import Array, Seed
from shortts.features._convolutional import Convolutional
from shortts.features._ts2vec.devices import find_device
from shortts.features._ts2vec.layers import draw_weights, plan_layers
from shortts.features._ts2vec.views import View, centred, draw_batches, draw_views
from shortts.panel import Block, Panel


def _torch_side() -> Any:
    require("torch", "ts2vec")
    return importlib.import_module("shortts.features._ts2vec.network")


class TS2Vec(Convolutional):
    """An embedding that a dilated convolutional network learns from unlabelled series.

    Training teaches the network to recognise a step in two masked, overlapping crops of its series.
    It needs PyTorch: ``pip install "shortts[ts2vec]"``. A fitted model transforms on the CPU
    without it. The method suits long series, and many of them.

    Any lengths from 1 work, and they may differ. A step that is missing in all channels is masked,
    as in training, and other gaps are interpolated. The output is float32: for each of the
    network's `n_features` outputs in turn, its maximum over time.

    Parameters
    ----------
    n_features : int, default=320
        The width of the embedding.
    n_hidden : int, default=64
        The width of the hidden blocks.
    depth : int, default=10
        The number of hidden blocks, at most 30. Block i has dilation 2**i, and one more gives the
        output.
    max_iter : int, optional
        The number of updates of the weights. None means 200 for up to 100,000 values, and otherwise
        600. With 0, the network keeps its random weights.
    batch_size : int, default=8
        The number of series in one update.
    learning_rate : float, default=0.001
        The step size of AdamW.
    max_train_length : int, default=3000
        A longer series gives each update a random crop of this length. `transform` sees it all.
    standardize : bool, default=True
        Whether to centre and scale each channel with its training mean and standard deviation.
    device : str or torch.device, default="cpu"
        Where to train and transform, such as "cuda". It may be changed after `fit`. Only on the
        CPU is a row's output the same bits in every batch.
    verbose : bool, default=False
        Whether training shows a progress bar.
    random_state : int, Generator or RandomState, optional
        Draws the first weights, the batches, the crops and the masks.
    n_jobs : int, optional
        The number of threads for `transform`. None means one, and -1 all cores. Training uses
        PyTorch's own.

    Attributes
    ----------
    weights_ : ndarray of shape (n_weights,)
        For each layer, an (n_in, n_out) matrix for each tap, and then n_out biases.
    layers_ : ndarray of shape (2 * depth + 4, 5)
        Each layer's start in `weights_`, taps, n_in, n_out and dilation. A convolution whose
        dilation is the training length or more has only its centre tap.
    loss_curve_ : ndarray of shape (n_iter_,)
        The loss of each update's batch.
    n_iter_ : int
        The number of updates that were made.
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
    MiniRocket : Convolutional features that need no training.
    GRUClassifier : A network that learns from the labels.

    References
    ----------
    Yue, Wang, Duan, Yang, Huang, Tong and Xu (2022). TS2Vec: towards universal representation of
    time series. AAAI 36.

    Examples
    --------
    >>> from shortts import TS2Vec
    >>> untrained = TS2Vec(max_iter=0, random_state=0)
    >>> untrained.fit_transform([[1, 3, 2, 5], [4, 1]]).shape
    (2, 320)
    """

    def __init__(
        self,
        *,
        n_features: int = 320,
        n_hidden: int = 64,
        depth: int = 10,
        max_iter: int | None = None,
        batch_size: int = 8,
        learning_rate: float = 1e-3,
        max_train_length: int = 3000,
        standardize: bool = True,
        device: Any = "cpu",
        verbose: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_features = n_features
        self.n_hidden = n_hidden
        self.depth = depth
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.max_train_length = max_train_length
        self.standardize = standardize
        self.device = device
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        n_features = check_integer("n_features", self.n_features, 1, 2**16)
        n_hidden = check_integer("n_hidden", self.n_hidden, 1, 2**16)
        depth = check_integer("depth", self.depth, 0, 30)
        max_length = check_integer("max_train_length", self.max_train_length, 2)
        check_integer("batch_size", self.batch_size, 1)
        check_number("learning_rate", self.learning_rate, 0, 1)
        check_flag("verbose", self.verbose)
        if self.max_iter is None:
            n_iter = 200 if int(panel.lengths.sum()) * panel.n_channels <= 100_000 else 600
        else:
            n_iter = check_integer("max_iter", self.max_iter, 0)
        device = None
        if n_iter or not self._is_on_cpu():
            require("torch", "ts2vec")
            device = find_device(self.device)
        rng = make_rng(self.random_state)

        self._fit_units(panel)
        n_steps = min(int(panel.lengths.max()), max_length)
        self.layers_ = plan_layers(panel.n_channels, n_hidden, n_features, depth, n_steps)
        self.weights_, self.loss_curve_ = draw_weights(rng, self.layers_), np.empty(0)
        self.n_features_out_, self.n_iter_ = n_features, n_iter
        if n_iter:
            self._train(islice(self._views(panel, rng), n_iter), device)

    def _train(self, updates: Iterable[tuple[View, View]], device: Any) -> None:
        if self.verbose:
            updates = tqdm(updates, desc="TS2Vec", total=self.n_iter_, unit="update")
        self.weights_, self.loss_curve_ = _torch_side().train(
            self.weights_, self.layers_, updates, float(self.learning_rate), device
        )

    def _views(self, panel: Panel, rng: np.random.Generator) -> Iterator[tuple[View, View]]:
        for rows in draw_batches(rng, np.flatnonzero(panel.lengths), self.batch_size):
            series = [
                x[:, :length]
                for block in panel[rows].blocks()
                for x, length in zip(*self._series(block), strict=True)
            ]
            yield draw_views(rng, centred(rng, series, self.max_train_length), self.n_features_out_)

    def _series(self, block: Block) -> tuple[Array, Array]:
        values, lengths = super()._series(block)
        # The paper masks a step that lacks any channel, which would let one empty channel erase
        # the others.
        if block.has_gaps:
            np.copyto(values, np.nan, where=np.isnan(block.values).all(axis=1, keepdims=True))
        return values, lengths

    def _is_on_cpu(self) -> bool:
        return str(self.device).partition(":")[0] == "cpu"

    def _fill(self, block: Block, out: Array) -> None:
        check_fits(
            (block.values.shape[2], 3 * int(self.layers_[:, 2:4].max())),
            np.float32,
            what="The encoding of one series by TS2Vec",
            remedy="Cut the series into windows.",
        )
        inputs = (*self._series(block), self.weights_, self.layers_)
        if self._is_on_cpu():
            dispatch.call(ts2vec.transform, *inputs, out=out)
        else:
            out[:] = _torch_side().embed(*inputs, find_device(self.device))

    def _row_ns(self, n_steps: float) -> float:
        return self.weights_.size * n_steps / 50

    def _features(self) -> Iterable[Feature]:
        return (Feature(f"ts2vec__{i}") for i in range(self.layers_[-1, 3]))
