"""The base of the series-to-series transformers that need every step observed."""

from typing import Any

from shortts._base.moments import channel_moments
from shortts._typing import Array
from shortts.filters._series_to_series import SeriesToSeries
from shortts.panel import Block, Panel


class Filter(SeriesToSeries):
    """A subclass supplies `_configure` and `_filter`, and never sees a gap."""

    holds_gaps_ = False  # Whether a gap gets the value before it, and is not interpolated.

    def _configure(self, panel: Panel) -> None:
        """Check the options, and set what follows from them."""
        raise NotImplementedError

    def _filter(self, block: Block, out: Array) -> None:
        """As `_fill`, for gap-free series of at least one step."""
        raise NotImplementedError

    def _fit(self, panel: Panel, y: Any) -> None:
        self._configure(panel)
        self.channel_mean_, _ = channel_moments(panel)

    def _fill(self, block: Block, out: Array) -> None:
        self._filter(block.interpolated(self.channel_mean_, holds=self.holds_gaps_), out)

    def _row_ns(self, n_steps: float) -> float:
        return 0.5 * self.n_channels_in_ * n_steps
