"""Permutation importance of channels and steps."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import check_scoring

from shortts._options import check_flag, check_integer, make_rng
from shortts._typing import Array, Seed, SeriesLike
from shortts.inspection._inputs import read_scoring, series_of, shaped_like, target_for
from shortts.inspection._jobs import run_jobs
from shortts.inspection._report import Note, Report, TextTable, number_format
from shortts.panel import Panel, channel_names

_BAR_LENGTH = 20


@dataclass(frozen=True, repr=False, eq=False)
class Importance(Report):
    """What `importance` found: how far the score falls when part of each series is shuffled.

    Attributes
    ----------
    by_channel : ndarray of shape (n_channels,)
        The mean fall when all steps of a channel are shuffled.
    by_step : ndarray of shape (n_spans,)
        The same for all channels of a step, or of a span of steps in long series.
    by_cell : ndarray of shape (n_channels, n_spans), or None
        The same for one channel in one span.
    by_channel_std, by_step_std, by_cell_std : ndarray
        Their deviations over the repeats.
    channel_names : tuple of str
    spans : ndarray of shape (n_spans, 2)
        The start and stop of each span.
    score : float
        The score with nothing shuffled.
    scoring : str
    """

    by_channel: Array
    by_channel_std: Array
    by_step: Array
    by_step_std: Array
    by_cell: Array | None
    by_cell_std: Array | None
    channel_names: tuple[str, ...]
    spans: Array
    score: float
    scoring: str

    def _steps(self) -> list[str]:
        return [f"{a}" if b == a + 1 else f"{a}-{b - 1}" for a, b in self.spans.tolist()]

    def to_pandas(self) -> Any:
        """`by_cell` as a pandas DataFrame of channels by steps, with both margins as "all"."""
        import pandas as pd

        table = np.full((len(self.by_channel) + 1, len(self.by_step) + 1), np.nan)
        table[:-1, -1], table[-1, :-1] = self.by_channel, self.by_step
        if self.by_cell is not None:
            table[:-1, :-1] = self.by_cell
        return pd.DataFrame(table, [*self.channel_names, "all"], [*self._steps(), "all"])

    def _parts(self) -> Iterator[TextTable | Note]:
        score = format(self.score, number_format([self.score]))
        yield Note(f"Fall in {self.scoring}", f"from {score} when values are shuffled.")
        yield _bars("channel", list(self.channel_names), self.by_channel, self.by_channel_std)
        yield _bars("step", self._steps(), self.by_step, self.by_step_std)


def _bars(kind: str, labels: list[str], means: Array, deviations: Array) -> TextTable:
    style, longest = number_format(means), means.max() if means.max() > 0 else 1
    rows = [
        [label, format(mean, style), format(std, style), "█" * round(_BAR_LENGTH * mean / longest)]
        for label, mean, std in zip(labels, means.tolist(), deviations.tolist(), strict=True)
    ]
    return TextTable([kind, "fall", "std", ""], rows, "<>><")


def importance(
    model: Any,
    X: SeriesLike,
    y: Any,
    *,
    scoring: Any = None,
    n_repeats: int = 5,
    max_spans: int = 32,
    cells: bool = True,
    progress: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Importance:
    """Find the channels and steps that a fitted model relies on, by shuffling them among series.

    Only observed values move, so each series keeps its length and its gaps. Pass series that the
    model was not fitted on: otherwise what it has memorised counts as important too.

    Parameters
    ----------
    model : fitted estimator
        Any that takes X, such as a whole Pipeline.
    X : array, data frame, list of arrays or Panel
        Anything that `as_panel` accepts.
    y : array-like of shape (n_series,) or (n_series, n_targets)
    scoring : str or callable, optional
        One scikit-learn score; higher is better. The default is accuracy, or R².
    n_repeats : int, default=5
        The shuffles of each part.
    max_spans : int, default=32
        Series with more steps than this are cut into so many spans, each shuffled as a whole.
    cells : bool, default=True
        Whether to shuffle each channel in each span too. With many channels that is most of the
        work, which is ``n_repeats * (channels + spans + channels * spans)`` predictions of X.
    progress : bool, default=True
        Whether to show a progress bar once the run has taken two seconds.
    random_state : int, Generator or RandomState, optional
    n_jobs : int, optional
        Parts to score at once, on the active joblib back end.

    Returns
    -------
    Importance

    Examples
    --------
    >>> import numpy as np
    >>> import shortts as st
    >>> X = np.random.default_rng(0).normal(size=(300, 2, 4))
    >>> y = X[:, 1, 2] > 0
    >>> model = st.recommend(4, random_state=0).fit(X[:200], y[:200])
    >>> found = st.importance(model, X[200:], y[200:], n_repeats=1, random_state=0)
    >>> int(found.by_channel.argmax()), int(found.by_step.argmax())
    (1, 2)
    """
    panel = series_of(X)
    y = target_for(y, panel)
    if len(panel) < 2:
        raise ValueError("importance shuffles values among series, so it needs at least two.")
    n_steps, n_channels = int(panel.lengths.max()), panel.n_channels
    n_spans = min(check_integer("max_spans", max_spans, 1), n_steps)
    bounds = (np.arange(n_spans + 1) * n_steps // n_spans).tolist()
    rng = make_rng(random_state)
    seeds = rng.integers(2**63, size=check_integer("n_repeats", n_repeats, 1))
    scorer, score_name = _scorer(model, scoring)

    channels = [(c, c + 1) for c in range(n_channels)]
    spans = list(itertools.pairwise(bounds))
    by_channel = [(channel, (0, n_steps)) for channel in channels]
    by_step = [((0, n_channels), span) for span in spans]
    by_cell = list(itertools.product(channels, spans)) if check_flag("cells", cells) else []
    # With one channel or one span, the cells repeat a margin.
    parts = list(dict.fromkeys(by_channel + by_step + by_cell))

    score = float(scorer(model, X, y))
    if not np.isfinite(score):
        raise ValueError(f"The model's {score_name} on X is {score}. Use another scoring.")
    jobs = [(model, X, panel, y, scorer, part, seeds) for part in parts]
    scores = run_jobs(_score_shuffled, jobs, title="importance", n_jobs=n_jobs, progress=progress)
    falls = dict(zip(parts, score - np.array(scores), strict=True))

    def moments(chosen: list[Any], *shape: int) -> tuple[Array, Array]:
        repeats = np.reshape([falls[part] for part in chosen], (*shape, -1))
        return repeats.mean(axis=-1), repeats.std(axis=-1)

    cell_mean, cell_std = moments(by_cell, n_channels, n_spans) if cells else (None, None)
    return Importance(
        *moments(by_channel, n_channels),
        *moments(by_step, n_spans),
        cell_mean,
        cell_std,
        channel_names(panel),
        np.array(spans),
        score,
        score_name,
    )


def _scorer(model: Any, scoring: Any) -> tuple[Any, str]:
    if not hasattr(model, "predict"):
        raise ValueError(
            f"model must be a fitted estimator that predicts; got {type(model).__name__}. "
            "Put a transformer in a Pipeline with a model, and fit that."
        )
    if scoring is None and (is_classifier(model) or is_regressor(model)):
        scoring = "accuracy" if is_classifier(model) else "r2"
    return (check_scoring(model), "score") if scoring is None else read_scoring(scoring)


def _score_shuffled(
    model: Any, X: SeriesLike, panel: Panel, y: Array, scorer: Any, part: Any, seeds: Array
) -> list[float]:
    """The score after each shuffle of `part`: the bounds of some channels, and of some steps."""
    where = (slice(None), *(slice(*bounds) for bounds in part))
    original, scores = panel.values, []
    for seed in seeds:
        values = original.copy()
        _shuffle_observed(values[where], np.random.default_rng(seed).permutation(len(values)))
        scores.append(float(scorer(model, shaped_like(X, panel, values), y)))
    return scores


def _shuffle_observed(values: Array, order: Array) -> None:
    """Move each observed value to the next series in `order` that is observed there too.

    One order serves all channels and steps, so a stretch of values travels together if it can.
    """
    for channel, step in np.ndindex(values.shape[1:]):
        column = values[:, channel, step]
        rows = order[~np.isnan(column[order])]
        column[rows] = column[np.roll(rows, 1)]
