"""A first look at a collection of series, and at the pipeline meant for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortts._base.moments import channel_moments
from shortts._typing import Array, SeriesLike
from shortts.inspection import _mistakes as mistakes
from shortts.inspection._features import SAMPLE_SIZE, is_estimator
from shortts.inspection._inputs import series_of, shaped_like, target_for
from shortts.inspection._report import Note, Report, TextTable, count, percent
from shortts.inspection._trace import Trace
from shortts.models import Regime, regime
from shortts.panel import Panel, channel_names

_SHOWN_CHANNELS = 20
_SAMPLE_VALUES = 2**21


@dataclass(frozen=True, repr=False, eq=False)
class Diagnosis(Report):
    """What `diagnose` found.

    Each parameter is also an attribute.

    Parameters
    ----------
    findings : tuple
        The mistakes, each with a ``kind``, a ``problem`` and a ``remedy``.
    regime : Regime
        What `recommend` follows.
    lengths : ndarray of shape (n_series,)
        The steps in each series.
    series_with_gaps, flat_series, empty_series : ndarray of int
        The rows with a missing value before their end; with several steps, but no channel that
        varies; and with no observed value.
    channel_names : tuple of str
        In the order of the arrays below.
    channel_mean, channel_std : ndarray of shape (n_channels,)
        Of the observed values. NaN if there are none, or they are categories.
    channel_gaps : ndarray of shape (n_channels,)
        The share of each channel's values that are missing, padding aside.
    channel_flat : ndarray of shape (n_channels,)
        The share of series in which a channel has several values, all the same.

    See Also
    --------
    diagnose : Makes one.

    Examples
    --------
    >>> import shortts as st
    >>> found = st.diagnose([[1, 2, 4], [5, 5, 5], [3, 1]])
    >>> found.lengths, found.flat_series
    (array([3, 3, 2]), array([1]))
    """

    findings: tuple[mistakes.Finding, ...]
    regime: Regime
    lengths: Array
    series_with_gaps: Array
    flat_series: Array
    empty_series: Array
    channel_names: tuple[str, ...]
    channel_mean: Array
    channel_std: Array
    channel_gaps: Array
    channel_flat: Array

    def _parts(self) -> Iterator[TextTable | Note]:
        shortest, longest = int(self.lengths.min()), int(self.lengths.max())
        steps = count(longest, "step")
        if shortest < longest:
            steps = f"{shortest:,} to {steps} (median {np.median(self.lengths):g})"
        n_channels = len(self.channel_names)
        yield Note(
            f"{count(len(self.lengths), 'series')}, {count(n_channels, 'channel')}, {steps}.",
            f"With gaps: {len(self.series_with_gaps):,}. Flat: {len(self.flat_series):,}. "
            f"Empty: {len(self.empty_series):,}.",
        )
        use = f"shortts.recommend(X) uses {self.regime.representation}."
        yield Note(f"Regime: {self.regime.name}.", use)
        rows = [self._cells(c) for c in range(min(n_channels, _SHOWN_CHANNELS))]
        if n_channels > len(rows):
            rows.append([f"and {n_channels - len(rows):,} more", *[""] * 4])
        yield TextTable(["channel", "mean", "std", "missing", "flat"], rows, "<>>>>")
        for kind, problem, remedy in self.findings:
            yield Note(f"{kind.capitalize()}:", f"{problem} Remedy: {remedy}")
        if not self.findings:
            yield Note("No mistakes found.")

    def _cells(self, c: int) -> list[str]:
        moments = (f"{value[c]:.4g}" for value in (self.channel_mean, self.channel_std))
        shares = map(percent, (self.channel_gaps[c], self.channel_flat[c]))
        return [self.channel_names[c], *moments, *shares]


def diagnose(X: SeriesLike, pipeline: Any = None, *, y: Any = None) -> Diagnosis:
    """Describe the series, and catch the usual mistakes with short ones.

    The mistakes are wide features full of NaN or constant columns, padding with numbers, embeddings
    from another domain or of short series, PCA or UMAP on a few raw values, scaling each short
    series on its own, and several channels in one row of a frame. They are looked for in up to 500
    of the series.

    Parameters
    ----------
    X : array, data frame, list of arrays or Panel
        Anything that `as_panel` accepts.
    pipeline : estimator or transformer, optional
        Fitted or not. It is left as it is: copies of its unfitted transformers are fitted, but no
        model and no embedding.
    y : array-like of shape (n_series,), optional
        Only for unfitted transformers that need labels.

    Returns
    -------
    Diagnosis
        The description, and each mistake with its remedy.

    See Also
    --------
    regime : Which representation suits the series, and why.
    compare : Cross-validates representations.

    Examples
    --------
    >>> import shortts as st
    >>> from sklearn.decomposition import PCA
    >>> from sklearn.pipeline import make_pipeline
    >>> X, _ = st.datasets.load_pendigits(return_X_y=True)
    >>> found = st.diagnose(X, make_pipeline(st.RawVectorizer(), PCA(2)))
    >>> [finding.kind for finding in found.findings]
    ['needless reduction']
    """
    if pipeline is not None and not is_estimator(pipeline):
        raise ValueError(
            f"pipeline must be an estimator or a transformer; got {type(pipeline).__name__}. "
            "Labels go in as y=."
        )
    panel = series_of(X)
    y = None if y is None else target_for(y, panel)
    lengths = panel.lengths.copy()
    observed, varies, is_constant = _survey(panel)
    counts = observed.sum(axis=0)
    mean, scale = channel_moments(panel)
    mean[list(panel._categories)] = scale[list(panel._categories)] = np.nan
    return Diagnosis(
        findings=_find_mistakes(X, panel, pipeline, y),
        regime=regime(panel),
        lengths=lengths,
        series_with_gaps=np.flatnonzero(observed.min(axis=1) < lengths),
        flat_series=np.flatnonzero((lengths > 1) & ~varies.any(axis=1)),
        empty_series=np.flatnonzero(lengths == 0),
        channel_names=channel_names(panel),
        channel_mean=np.where(counts, mean, np.nan),
        channel_std=np.where(counts, np.where(is_constant, 0, scale), np.nan),
        channel_gaps=1 - counts / lengths.sum(),
        channel_flat=((observed > 1) & ~varies).mean(axis=0),
    )


def _survey(panel: Panel) -> tuple[Array, Array, Array]:
    """Each series' observed steps by channel, whether they vary, and the constant channels."""
    observed = np.empty((len(panel), panel.n_channels), np.int64)
    low, high = np.empty((2, *observed.shape))
    for rows, values, _, _ in panel.blocks():
        observed[rows] = (~np.isnan(values)).sum(axis=2)
        low[rows], high[rows] = np.fmin.reduce(values, axis=2), np.fmax.reduce(values, axis=2)
    return observed, low < high, np.fmin.reduce(low) == np.fmax.reduce(high)


def _find_mistakes(
    X: SeriesLike, panel: Panel, pipeline: Any, y: Array | None
) -> tuple[mistakes.Finding, ...]:
    n_steps, rows = int(panel.lengths.max()), np.flatnonzero(panel.lengths)
    size = np.clip(_SAMPLE_VALUES // (panel.n_channels * n_steps), 20, SAMPLE_SIZE)
    rows = np.random.default_rng(0).permutation(rows)[:size]
    sample = panel[rows]
    found = [
        *mistakes.in_columns(X),
        *mistakes.in_values(panel),
        *mistakes.in_series(sample, n_steps),
    ]
    if pipeline is not None:
        values = sample.values
        scaled, codes = mistakes.rescaled(values), list(sample._categories)
        scaled[:, codes] = values[:, codes]
        plain, twin = (
            shaped_like(X, sample.with_values(version)) for version in (values.copy(), scaled)
        )
        trace = Trace(pipeline, plain, twin, None if y is None else y[rows])
        # What the series show of themselves, they show again at each step.
        known = {finding.kind for finding in found}
        found += (
            f for f in mistakes.in_pipeline(pipeline, trace, sample, n_steps) if f.kind not in known
        )
    return tuple(dict.fromkeys(found))
