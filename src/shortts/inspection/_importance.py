"""Permutation importance of channels and steps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from shortts._options import check_flag, check_integer, make_rng
from shortts._typing import Array, Seed, SeriesLike
from shortts.inspection._inputs import series_of, shaped_like, target_for
from shortts.inspection._jobs import run_jobs
from shortts.inspection._outputs import check_predicts
from shortts.inspection._report import Note, Report, TextTable, bar, number_format
from shortts.inspection._scoring import read_scoring
from shortts.inspection._shuffling import EventShuffler, Part, StepShuffler, span_labels
from shortts.inspection._tasks import mismatch, task_of
from shortts.io import is_survival
from shortts.panel import channel_names, has_own_times


@dataclass(frozen=True, repr=False, eq=False)
class Importance(Report):
    """What `importance` found: how far the score falls when part of each series is shuffled.

    Each parameter is also an attribute.

    Parameters
    ----------
    by_channel, by_channel_std : ndarray of shape (n_channels,)
        The mean fall when all steps of a channel are shuffled, and its standard deviation over the
        repeats.
    by_step, by_step_std : ndarray of shape (n_spans,)
        The same for all channels of a step, or of a span of steps in long series.
    by_cell, by_cell_std : ndarray of shape (n_channels, n_spans), or None
        The same for one channel in one span. None with ``cells=False``.
    channel_names : tuple of str
        In the order of `by_channel`.
    spans : ndarray of shape (n_spans, 2)
        The start and stop of each span.
    score : float
        The score with nothing shuffled.
    scoring : str
        The name of that score.
    by_covariate, by_covariate_std : ndarray of shape (n_covariates,)
        The mean fall when a covariate is shuffled, and its standard deviation.
    covariate_names : tuple of str
        In the order of `by_covariate`.
    spans_are_ages : bool
        Whether the spans are of the time before the cutoff, as for records, and not of steps.

    See Also
    --------
    importance : Makes one.
    plot.importance : Draws it.

    Examples
    --------
    >>> import shortts as st
    >>> X, y = st.datasets.load_pendigits(return_X_y=True)
    >>> model = st.recommend(8, random_state=0).fit(X[:100], y[:100])
    >>> st.importance(model, X[100:200], y[100:200], n_repeats=1).by_cell.shape
    (2, 8)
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
    by_covariate: Array
    by_covariate_std: Array
    covariate_names: tuple[str, ...]
    spans_are_ages: bool

    def _steps(self) -> list[str]:
        return span_labels(self.spans, self.spans_are_ages)

    def to_pandas(self) -> Any:
        """Give the mean falls as a data frame.

        Returns
        -------
        pandas.DataFrame of shape (n_channels + 1 + n_covariates, n_spans + 1)
            `by_cell`, with both margins as "all". Covariates follow, as further rows.
        """
        import pandas as pd

        table = np.full((len(self.by_channel) + 1, len(self.by_step) + 1), np.nan)
        table[:-1, -1], table[-1, :-1] = self.by_channel, self.by_step
        if self.by_cell is not None:
            table[:-1, :-1] = self.by_cell
        covariates = np.full((len(self.by_covariate), table.shape[1]), np.nan)
        covariates[:, -1] = self.by_covariate
        names = [*self.channel_names, "all", *self.covariate_names]
        return pd.DataFrame(np.vstack([table, covariates]), names, [*self._steps(), "all"])

    def _parts(self) -> Iterator[TextTable | Note]:
        score = format(self.score, number_format([self.score]))
        yield Note(f"Fall in {self.scoring}", f"from {score} when each part is shuffled.")
        step = "time before" if self.spans_are_ages else "step"
        tables = {
            "channel": (self.channel_names, self.by_channel, self.by_channel_std),
            "covariate": (self.covariate_names, self.by_covariate, self.by_covariate_std),
            step: (self._steps(), self.by_step, self.by_step_std),
        }
        # All the bars share a scale, so that they compare across the tables.
        longest = max(means.max(initial=0) for _, means, _ in tables.values())
        for kind, (labels, means, deviations) in tables.items():
            if labels:
                yield _bars(kind, labels, means, deviations, longest)


def _bars(
    kind: str, labels: Iterable[str], means: Array, deviations: Array, longest: float
) -> TextTable:
    style = number_format(means)
    rows = [
        [label, format(mean, style), format(std, style), bar(max(mean, 0), longest)]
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

    Only observed values move, so each series keeps its length and its gaps. In records, a span or
    a channel that has its times to itself moves with those times. Pass series that the model was
    not fitted on: otherwise what it has memorised counts as important too.

    Parameters
    ----------
    model : fitted estimator
        Any that takes X, such as a whole Pipeline.
    X : array, data frame, list of arrays or Panel
        Anything that `as_panel` accepts.
    y : array-like of shape (n_series,) or (n_series, n_targets)
        What the model predicts: classes, numbers, a column of 0 and 1 for each of several labels,
        or scikit-survival's array of (event, time).
    scoring : str or callable, optional
        One scikit-learn score; higher is better. The default is the one that `compare` ranks by:
        accuracy, the area under the ROC curve, R² or the concordance index.
    n_repeats : int, default=5
        The shuffles of each part.
    max_spans : int, default=32
        Series with more steps than this are cut into so many spans, each shuffled as a whole.
        Records have at most four spans, of the time before the cutoff.
    cells : bool, default=True
        Whether to shuffle each channel in each span too. With many channels that is most of the
        work, which is ``n_repeats * (channels + spans + channels * spans)`` predictions of X.
    progress : bool, default=True
        Whether to show a progress bar once the run has taken two seconds.
    random_state : int, Generator or RandomState, optional
        Draws the shuffles.
    n_jobs : int, optional
        Parts to score at once, on the active joblib back end.

    Returns
    -------
    Importance
        The fall in the score for each channel, span and covariate.

    See Also
    --------
    compare : Cross-validates whole pipelines.
    plot.importance : Draws the result.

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
    kind: Any = EventShuffler if has_own_times(panel) else StepShuffler
    shuffler, rng = kind(panel, check_integer("max_spans", max_spans, 1)), make_rng(random_state)
    seeds = rng.integers(2**63, size=check_integer("n_repeats", n_repeats, 1))
    scorer, score_name = _scorer(model, scoring, y)

    n_channels, n_spans = panel.n_channels, len(shuffler.edges) - 1
    channels, spans = ([range(i, i + 1) for i in range(n)] for n in (n_channels, n_spans))
    by_channel = [Part(channel, range(n_spans)) for channel in channels]
    by_step = [Part(range(n_channels), span) for span in spans]
    check_flag("cells", cells)
    by_cell = [Part(channel, span) for channel in channels for span in spans] if cells else []
    covariates = panel._covariates.names if panel._covariates else ()
    # With one channel or one span, the cells repeat a margin.
    parts = [*dict.fromkeys(by_channel + by_step + by_cell), *range(len(covariates))]

    score = float(scorer(model, X, y))
    if not np.isfinite(score):
        raise ValueError(f"The model's {score_name} on X is {score}. Use another scoring.")
    jobs = [(model, X, shuffler, y, scorer, part, seeds) for part in parts]
    scores = run_jobs(_score_shuffled, jobs, title="importance", n_jobs=n_jobs, progress=progress)
    falls = dict(zip(parts, score - np.array(scores), strict=True))

    def moments(chosen: Iterable[Any], *shape: int) -> tuple[Array, Array]:
        repeats = np.reshape([falls[part] for part in chosen], (*shape, len(seeds)))
        return repeats.mean(axis=-1), repeats.std(axis=-1)

    cell_mean, cell_std = moments(by_cell, n_channels, n_spans) if cells else (None, None)
    return Importance(
        *moments(by_channel, n_channels),
        *moments(by_step, n_spans),
        cell_mean,
        cell_std,
        channel_names(panel),
        np.column_stack([shuffler.edges[:-1], shuffler.edges[1:]]),
        score,
        score_name,
        *moments(range(len(covariates)), len(covariates)),
        tuple(map(str, covariates)),
        shuffler.in_time,
    )


def _score_shuffled(
    model: Any, X: SeriesLike, shuffler: Any, y: Array, scorer: Any, part: Part | int, seeds: Array
) -> list[float]:
    """The score after each shuffle of a part of the series, or of the covariate at a position."""
    scores = []
    for rng in map(np.random.default_rng, seeds):
        if isinstance(part, Part):
            panel = shuffler.shuffled(part, rng)
        else:
            covariates = shuffler.panel._covariates
            values = covariates.values.copy()
            values[:, part] = rng.permutation(values[:, part])
            panel = shuffler.panel._with(covariates=covariates._replace(values=values))
        scores.append(float(scorer(model, shaped_like(X, panel), y)))
    return scores


def _scorer(model: Any, scoring: Any, y: Array) -> tuple[Any, str]:
    check_predicts(model)
    task = "survival" if is_survival(y) else task_of(model)
    if task == "survival" and (reason := mismatch(model, task if is_survival(y) else "regression")):
        raise ValueError(f"model does not suit y. {reason}")
    if scoring is None and task is None:
        return check_scoring(model), "score"
    scorers = read_scoring(scoring, y, task or "regression")
    if len(scorers) > 1:
        raise ValueError(f"scoring must be one score; got {list(scorers)}.")
    return scorers.popitem()[::-1]
