"""What the interval methods share: series without gaps, all of one length."""

import numpy as np

from shortts._base.lengths import usual_longest
from shortts._base.moments import channel_moments
from shortts._base.transformers import SeriesToTable
from shortts._kernels import gaps
from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.panel import Block, Panel


class Resampling(SeriesToTable):
    """Base class of the transformers that resample each series linearly to `length_` steps."""

    def _fit_resampling(self, panel: Panel) -> None:
        self.length_ = usual_longest(panel.lengths)
        self.channel_mean_, _ = channel_moments(panel)

    def _resampled(self, block: Block) -> Array:
        _, values, lengths, _ = block.interpolated(self.channel_mean_)
        if values.shape[2] == lengths.min() == self.length_:
            return values
        out = np.empty((*values.shape[:2], self.length_))
        dispatch.call(gaps.resample, values, lengths, out=out)
        return out

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        if self.__sklearn_is_fitted__():
            self.length_ = self.n_steps_in_
