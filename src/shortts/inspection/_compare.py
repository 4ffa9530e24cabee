"""Cross-validating representations side by side."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import stdtrit
from sklearn.base import clone

from shortts._options import check_flag, make_rng
from shortts._typing import Array, Seed, SeriesLike
from shortts.inspection._candidates import (
    BASELINE,
    are_regressors,
    has_transformers,
    make_pipelines,
)
from shortts.inspection._comparison import Comparison, Row
from shortts.inspection._folds import make_folds, split_windows
from shortts.inspection._inputs import series_of, target_for
from shortts.inspection._jobs import run_jobs
from shortts.inspection._scoring import further_scores, read_scoring
from shortts.inspection._tasks import classes_of, read_task
from shortts.inspection._trials import Contest, Trial, out_of_fold, run_trial
from shortts.panel import refuse_target_column
from shortts.windows import Windows


def compare(
    X: SeriesLike,
    y: Any = None,
    candidates: Any = None,
    *,
    task: str = "auto",
    cv: Any = None,
    groups: Any = None,
    scoring: Any = None,
    refit: bool = True,
    progress: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Find out which representation suits your data, by cross-validation.

    All candidates get the same folds, and everything is fitted inside the fold. A baseline that
    ignores the series is always among them. A candidate that fails is a row with its reason.

    Parameters
    ----------
    X : array, data frame, list of arrays, Panel or Windows
        Anything that `as_panel` accepts.
        The result of `Windower.cut` brings its own y, and is split by time, or by group if each has
        one label, unless `cv` or `groups` says otherwise.
    y : array-like of shape (n_series,)
        Classes or numbers. It may also be (n_series, n_targets) for several numbers, a column of 0
        and 1 for each of several labels, or scikit-survival's array of (event, time).
    candidates : list or dict of transformers and estimators, optional
        A transformer is followed by the model of `recommend`. An estimator gets X as it is. A
        dict's keys name the rows. The default is ``recommend(X)``, the raw values, and those of
        ``regime(T).alternatives`` that need no extra, where T is the longest length.
    task : {"auto", "classification", "regression", "survival"}, default="auto"
        "auto" takes text as classes. So it does whole numbers that each occur twice on average,
        if there are at most 20 or they count up from 0 or 1. A matrix of 0 and 1 is several labels,
        unless all the candidates are regressors.
    cv : int, splitter or iterable of (train, test), optional
        A number gives shuffled folds, stratified for classes and events. The default is 5, or as
        many as the data allow.
    groups : array-like of shape (n_series,), optional
        Series of one group, such as a patient or a recording, stay on one side of every fold.
        The default is the ids of X.
    scoring : str, callable, or a list or dict of those, optional
        Scikit-learn scores, for which higher is better. The first ranks the candidates, and the
        others are shown beside it. The default for classes is accuracy, or the area under the ROC
        curve if one class is twice as large as another or there are several labels, and then the
        log-loss of those candidates that have probabilities. For numbers it is R², and then the
        mean absolute error. For times to an event it is "concordance_index".
    refit : bool, default=True
        Whether to fit the best candidate on all the data.
    progress : bool, default=True
        Whether to show a progress bar once the run has taken two seconds.
    random_state : int, Generator or RandomState, optional
        Seeds the folds, and every candidate that has no seed of its own.
    n_jobs : int, optional
        Fits to run at once, on the active joblib back end.

    Returns
    -------
    Comparison
        A table of the candidates, with the best one as `best_pipeline`.

    See Also
    --------
    recommend : The pipeline that the default candidates vary.
    importance : Which channels and steps a fitted model relies on.

    References
    ----------
    Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52.

    Examples
    --------
    >>> import shortts as st
    >>> X, y = st.datasets.load_pendigits(return_X_y=True)
    >>> result = st.compare(X[:200], y[:200], [st.RawVectorizer()], cv=3, random_state=0)
    >>> [row.name for row in result]
    ['RawVectorizer', 'baseline']
    """
    check_flag("refit", refit)
    if isinstance(X, Windows):
        X, y, cv, groups = _open_windows(X, y, candidates, cv, groups)
    panel = series_of(X)
    refuse_target_column(X, y)
    y = target_for(y, panel)
    # A matrix of 0 and 1 may also be several quantities, as the candidates then show.
    is_for_regressors = task == "auto" and y.ndim == 2 and are_regressors(candidates)
    task = read_task(y, "regression" if is_for_regressors else task)
    if task == "classification" and y.ndim == 2:
        y = y.astype(np.int64)  # RidgeClassifier learns nothing from a matrix of bool.
    scorers, seed = read_scoring(scoring, y, task), _seed(random_state)
    pipelines = make_pipelines(candidates, panel, task, seed)
    if scoring is None:
        scorers |= further_scores(task, [pipelines[name] for name in pipelines.keys() - {BASELINE}])
    folds = make_folds(cv, panel, X, y, groups, task=task, seed=seed)

    contest = Contest(X, y, task, classes_of(y, task), scorers)
    jobs = [(one, contest, fold, fold is folds[0]) for fold in folds for one in pipelines.values()]
    done = run_jobs(run_trial, jobs, title="compare", n_jobs=n_jobs, progress=progress)
    trials = {name: done[i :: len(pipelines)] for i, name in enumerate(pipelines)}
    test_ratio = float(np.mean([len(test) / max(len(train), 1) for train, test in folds]))
    rows = _rank([_summarize(name, own) for name, own in trials.items()], test_ratio)
    best = clone(pipelines[rows[0].name])
    return Comparison(
        rows=rows,
        best_pipeline=best.fit(X, y) if refit else best,
        pipelines=pipelines,
        scoring=next(iter(rows[0].scores)),
        task=task,
        predictions={
            row.name: out_of_fold(trials[row.name], [test for _, test in folds], len(y))
            for row in rows
            if all(trial.predictions is not None for trial in trials[row.name])
        },
        y=y.copy(),
        classes=contest.classes,
    )


def _open_windows(windows: Windows, y: Any, candidates: Any, cv: Any, groups: Any) -> Any:
    if y is not None or windows.y is None:
        raise ValueError(
            "Windows bring their own labels, from Windower.cut(X, y). Give compare no y, and name "
            "any candidates as candidates=."
        )
    if windows.X.ndim == 2 and windows.n_variables > 1 and has_transformers(candidates):
        raise ValueError(
            f"Each of these windows has its {windows.n_variables} variables end to end, which a "
            "representation would read as one series. Cut them with Windower(..., flatten=False)."
        )
    if groups is None and (cv is None or isinstance(cv, Integral)):
        cv, groups = split_windows(windows, cv)
    return windows.X, windows.y, cv, groups


def _seed(random_state: Seed) -> int:
    """An integer is kept, so that a row is what the user gets by hand with the same seed."""
    drawn = int(make_rng(random_state).integers(2**31))
    is_usable = isinstance(random_state, Integral) and int(random_state) < 2**32
    return int(random_state) if is_usable else drawn  # type: ignore[arg-type]


def _summarize(name: str, trials: list[Trial]) -> Row:
    if errors := [trial.error for trial in trials if trial.error]:
        return Row(name, error=errors[0])
    by_name = {k: tuple(trial.scores.get(k, np.nan) for trial in trials) for k in trials[0].scores}
    scores, health = next(iter(by_name.values())), trials[0].health
    return Row(
        name,
        score=float(np.mean(scores)),
        std=float(np.std(scores, ddof=1)) if len(scores) > 1 else np.nan,
        # The median leaves out the compilation in a first fold.
        seconds=float(np.median([trial.seconds for trial in trials])),
        fold_scores=scores,
        scores={key: float(np.mean(values)) for key, values in by_name.items()},
        score_errors={key: why for trial in trials for key, why in trial.score_errors.items()},
        **(health._asdict() if health else {}),
    )


def _rank(rows: list[Row], test_ratio: float) -> tuple[Row, ...]:
    """The best first. A tie goes to the earlier candidate."""
    scored = sorted((row for row in rows if not row.error), key=lambda row: -row.score)
    if not scored:
        raise ValueError(f"Every candidate failed, even the baseline: {rows[0].error}")
    best = np.array(scored[0].fold_scores)
    judged = (
        replace(row, within_noise=is_within_noise(best - row.fold_scores, test_ratio))
        for row in scored
    )
    return (*judged, *(row for row in rows if row.error))


def is_within_noise(gaps: Array, test_ratio: float) -> bool | None:
    """Whether a two-sided, paired t-test at the 5% level finds the gaps of the folds no different.

    Folds share training data, so their gaps vary less than those of fresh samples would. Nadeau and
    Bengio's term, the ratio of test to training rows, makes up for that.
    """
    if len(gaps) < 2:
        return None
    error = np.sqrt((1 / len(gaps) + test_ratio) * gaps.var(ddof=1))
    return bool(gaps.mean() <= stdtrit(len(gaps) - 1, 0.975) * error)
