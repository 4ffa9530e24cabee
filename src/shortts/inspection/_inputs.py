"""Reading the X, y and scoring of compare, diagnose and importance."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.metrics import get_scorer

from shortts._base.targets import read_target
from shortts._typing import Array, SeriesLike
from shortts.inspection._static import Covariates
from shortts.panel import Panel, as_panel, check_order, column_names, is_pandas, plain_shape


def series_of(X: SeriesLike) -> Panel:
    """The series of X, without any static covariates."""
    covariates = Covariates.of(X)
    panel = as_panel(covariates.only_series() if covariates else X)
    if not panel.lengths.any():
        raise ValueError("X is empty: it has no observed value.")
    return panel


def target_for(y: Any, panel: Panel) -> Array:
    """y as an array with a row for each series."""
    check_order(panel.ids, panel._origin.id_columns, y, "y")
    target = read_target(() if y is None else y, "shortts")
    if target.ndim not in (1, 2) or len(target) != len(panel):
        raise ValueError(
            f"y must hold one label for each of the {len(panel)} series; got shape {target.shape}. "
            "If X is a long table, pass it through shortts.from_long first."
        )
    return target[:, 0] if target.shape[1:] == (1,) else target


def read_scoring(scoring: Any) -> tuple[Any, str]:
    """A scorer, and its name."""
    if isinstance(scoring, str):
        return get_scorer(scoring), scoring
    if not callable(scoring):
        raise ValueError(
            "scoring must be the name of one scikit-learn score, or a function of "
            f"(estimator, X, y); got {scoring!r}."
        )
    return scoring, getattr(scoring, "__name__", "score")


def shaped_like(
    X: SeriesLike, panel: Panel, values: Array, rows: Array | slice = slice(None)
) -> Any:
    """Other `values` for the series of `panel`, which are `rows` of X, in a container like X.

    Estimators from other libraries take only the kind that they were fitted on.
    """
    if covariates := Covariates.of(X):
        return covariates.beside(shaped_like(covariates.only_series(), panel, values), rows)
    shape, columns = plain_shape(X, panel), column_names(X)
    if shape and columns is None:
        return values.reshape(len(values), *shape[1:])
    if shape and is_pandas(X):
        return type(X)(values[:, 0], index=panel.ids, columns=X.columns)
    if shape:
        backend = nw.get_native_namespace(nw.from_native(X))
        return nw.from_numpy(values[:, 0], schema=columns, backend=backend).to_native()
    if isinstance(X, Panel):
        return panel.with_values(values)
    series = [one[:, : max(length, 1)] for one, length in zip(values, panel.lengths, strict=True)]
    if isinstance(X, list | tuple):
        return [one[0] for one in series] if np.ndim(X[0]) == 1 else series
    if columns and len(columns) == panel.n_channels:
        cells = {name: [one[c] for one in series] for c, name in enumerate(columns)}
        if is_pandas(X):
            return type(X)(cells, index=panel.ids)
        return nw.from_dict(cells, backend=nw.get_native_namespace(nw.from_native(X))).to_native()
    return Panel(series, ids=panel.ids, times=panel.times, channel_names=panel.channel_names)
