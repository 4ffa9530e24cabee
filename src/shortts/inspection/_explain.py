"""Shapley values of channels, spans of time and covariates."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from shortts._options import check_integer, make_rng
from shortts._runtime.batches import take_rows
from shortts._typing import Array, Seed, SeriesLike
from shortts.inspection._explanation import Explanation
from shortts.inspection._inputs import shaped_like
from shortts.inspection._jobs import run_jobs
from shortts.inspection._joining import check_alike, covariate_columns
from shortts.inspection._mixing import Mixer, without_gaps
from shortts.inspection._outputs import Outputs, check_model, outputs_of
from shortts.inspection._shapley import Enumeration, Permutations
from shortts.panel import Column, Padded, Panel, channel_names, read_series

# The defaults, in predictions for each series and in pairs of permutations.
_EXACT_EVALS, _SAMPLED_EVALS, _LEAST_PAIRS = 10_000, 1000, 12
# Of a large background, one series is kept for so many predictions, and at least so many in all.
_EVALS_A_SERIES, _LEAST_BACKGROUND = 5, 200
_BATCH_VALUES, _BATCH_SERIES = 2**20, 2048


def explain(
    model: Any,
    X: SeriesLike,
    *,
    background: SeriesLike | None = None,
    max_spans: int = 1,
    output: Any = None,
    max_evals: int | None = None,
    progress: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Explanation:
    """Share out each prediction among the channels and covariates, as Shapley values.

    A value says how much the prediction moves when this series' channel replaces that of a
    background series, on average over the background and the orders of replacing. With the
    background's mean prediction, the values add up to the series' own. Records are lined up at
    their cutoffs, and a channel brings its times along. Other series are lined up at their starts.

    Parameters
    ----------
    model : fitted estimator
        Any that takes X, such as a whole Pipeline. What is explained is a classifier's probability,
        or failing that its decision function, and any other model's prediction.
    X : array, data frame, list of arrays or Panel
        The series to explain, or just one. ``X[:1]`` is the first of a Panel.
    background : array, data frame, list of arrays or Panel
        Series like X to compare with, such as the training series. It must be given. If it is too
        large for exact values, 200 series are drawn from it, or a fifth of `max_evals` if more.
    max_spans : int, default=1
        Split each channel's value over up to this many spans of steps, or for records of the time
        before the cutoff.
    output : class label or int, optional
        The class to explain, or with several targets the position of one. The default is the second
        of two classes, each series' predicted class among more, or the first target.
    max_evals : int, optional
        The most predictions to spend on each series. If those suffice, the values are exact. The
        default allows 10,000 for exact values. Otherwise it samples with 1,000, or with 24 for each
        span of a channel and each covariate if that is more.
    progress : bool, default=True
        Whether to show a progress bar once the run has taken two seconds.
    random_state : int, Generator or RandomState, optional
        Draws the background series and the orders, which are the same for all of X.
    n_jobs : int, optional
        Series to explain at once, on the active joblib back end.

    Returns
    -------
    Explanation
        The values, in `by_channel` of shape (n_series, n_channels + n_covariates).

    See Also
    --------
    importance : What a model's score relies on, over many series.
    plot.waterfall : Draws one series' values.

    References
    ----------
    .. [1] S. M. Lundberg and S.-I. Lee, "A unified approach to interpreting model predictions",
       NeurIPS, 2017.
    .. [2] G. Owen, "Values of games with a priori unions", Mathematical Economics and Game Theory,
       1977.
    .. [3] R. Mitchell, J. Cooper, E. Frank and G. Holmes, "Sampling permutations for Shapley value
       estimation", JMLR, 2022.

    Examples
    --------
    >>> import numpy as np
    >>> import shortts as st
    >>> from sklearn.pipeline import make_pipeline
    >>> X = np.random.default_rng(0).normal(size=(100, 2, 4))
    >>> model = make_pipeline(st.RawVectorizer(), st.LOORidgeRegressor()).fit(X, X[:, 1, 2])
    >>> found = st.explain(model, X[:5], background=X, max_spans=4)
    >>> np.allclose(found.base_value + found.by_channel.sum(axis=1), model.predict(X[:5]))
    True
    >>> np.argwhere(abs(found.by_cell[0]) > 0.01).tolist()
    [[1, 2]]
    """
    check_model(model)
    if background is None:
        raise ValueError(
            "explain compares each series with others, and a model keeps none. Pass background=, "
            "such as the training series, or a hundred of them."
        )
    max_spans, rng = check_integer("max_spans", max_spans, 1), make_rng(random_state)
    known = read_series(background, "background")
    panel, is_one = _read_one_or_many(X, known)
    check_alike(known, panel)
    # Estimators from other libraries take only the kind of container that they were fitted on.
    is_too_long = isinstance(known._storage, Padded) and panel.lengths.max() > known.shape[2]
    like = panel if is_too_long else background
    X = shaped_like(like, panel) if is_one else X

    labels = np.asarray(model.predict(X))
    outputs = outputs_of(model, labels)
    predictions = outputs(X)
    columns = outputs.columns(output, labels, predictions.shape[1])
    predictions = predictions[np.arange(len(panel)), columns]

    limit = _EXACT_EVALS if max_evals is None else check_integer("max_evals", max_evals, 1)
    n_kept = max(_LEAST_BACKGROUND, (max_evals or 0) // _EVALS_A_SERIES)
    covariates = tuple(map(str, covariate_columns(panel)))

    def can_be_exact(n_spans: int) -> bool:
        sizes = [n_spans] * panel.n_channels + [1] * len(covariates)
        return Enumeration.cost(sizes, len(known)) <= limit

    if len(known) > n_kept and not can_be_exact(min(max_spans, known.shape[2])):
        rows = np.sort(rng.choice(len(known), n_kept, replace=False))
        background, known = take_rows(background, rows), known[rows]
    mixer = Mixer(known, panel, max_spans)
    baselines = outputs(background)
    method: Enumeration | Permutations
    if is_exact := can_be_exact(mixer.n_spans):
        method = Enumeration(mixer.groups, len(known))
    else:
        method = Permutations(mixer.groups, baselines, _budget(max_evals, mixer.groups), rng)

    jobs = [
        (partial(_predict, outputs, like, column), mixer, method, row, baselines[:, column], own)
        for row, column, own in zip(itertools.count(len(known)), columns, predictions)
    ]
    results = run_jobs(_explain_one, jobs, title="explain", n_jobs=n_jobs, progress=progress)
    values, errors = map(np.array, zip(*results, strict=True))
    n_cells = panel.n_channels * mixer.n_spans
    by_cell = values[:, :n_cells].reshape(len(panel), panel.n_channels, -1)
    return Explanation(
        by_channel=np.hstack([by_cell.sum(axis=2), values[:, n_cells:]]),
        by_cell=by_cell,
        standard_error=errors,
        base_value=baselines.mean(axis=0)[columns],
        prediction=predictions,
        outputs=np.array(outputs.names(baselines.shape[1]), object)[columns],
        last_values=_last_values(panel),
        ids=np.arange(len(panel)) if panel.ids is None else panel.ids,
        channel_names=channel_names(mixer.panel),
        covariate_names=covariates,
        spans=np.column_stack([mixer.edges[:-1], mixer.edges[1:]]),
        spans_are_ages=mixer.in_time,
        is_exact=is_exact,
        n_background=len(known),
    )


def _read_one_or_many(X: Any, background: Panel) -> tuple[Panel, bool]:
    """X as a Panel, and whether it was one series without the axis of series."""
    if isinstance(X, list | tuple) or (hasattr(X, "shape") and len(X.shape) == 1):
        is_one = len(X) > 0 and np.ndim(next(iter(X))) == 0
    else:
        is_one = isinstance(X, np.ndarray) and X.ndim == 2 and len(X) == background.n_channels > 1
    return read_series(np.asarray(X)[None] if is_one else X, "explain"), is_one


def _budget(max_evals: int | None, groups: Array) -> int:
    if max_evals is None:
        return max(_SAMPLED_EVALS, Permutations.cost(groups, _LEAST_PAIRS))
    name = f"max_evals, for {len(groups)} channels, spans and covariates,"
    return check_integer(name, max_evals, Permutations.cost(groups, 2))


def _predict(outputs: Outputs, like: SeriesLike, column: int, panel: Panel) -> Array:
    return outputs(shaped_like(like, panel))[:, column]


def _explain_one(
    predict: Callable[[Panel], Array],
    mixer: Mixer,
    method: Enumeration | Permutations,
    row: int,
    baselines: Array,
    own: float,
) -> tuple[Array, Array]:
    try:
        mixed = _predict_mixed(predict, mixer, method, row)
    except ValueError:
        if mixer.panel._has_gaps:
            raise
        # Series of unequal lengths or times mix with gaps, which this model has never met.
        mixed = _predict_mixed(lambda panel: predict(without_gaps(panel)), mixer, method, row)
    return method.values(mixed, baselines, own)


def _predict_mixed(
    predict: Callable[[Panel], Array], mixer: Mixer, method: Enumeration | Permutations, row: int
) -> Array:
    found = np.empty((method.n_coalitions, len(method.others)))
    if not found.size:
        return found
    size = mixer.sizes[row] + mixer.sizes[method.others].max() + len(mixer.groups)
    n_series = int(np.clip(_BATCH_VALUES // size, 1, _BATCH_SERIES))
    for others in gen_batches(len(method.others), max(1, n_series // method.n_coalitions)):
        pairs = mixer.pairs(row, method.others[others])
        for chosen in gen_batches(method.n_coalitions, n_series):
            mixed, positions = mixer.mixed(pairs, method.coalitions(chosen, others))
            found[chosen, others] = predict(mixed)[positions]
    return found


def _last_values(panel: Panel) -> Array:
    """Each channel's last observed value and then the covariates, with categories as labels."""
    last = np.empty((len(panel), panel.n_channels))
    for rows, values, _, _ in panel.blocks():
        steps = np.isnan(values[..., ::-1]).argmin(axis=2, keepdims=True)
        last[rows] = np.take_along_axis(values, -1 - steps, axis=2)[..., 0]
    columns = [Column(values, panel._categories.get(c)) for c, values in enumerate(last.T)]
    cells = [
        [x if levels is None or np.isnan(x) else levels[int(x)] for x in values.tolist()]
        for values, levels in (*columns, *covariate_columns(panel).values())
    ]
    return np.array(cells, object).T
