"""Reading the X and y of compare, diagnose and importance."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from shortts._base.targets import read_target
from shortts._typing import Array, SeriesLike
from shortts.io import is_survival, read_survival
from shortts.panel import Panel, as_panel, check_order, column_names, is_pandas


def series_of(X: SeriesLike) -> Panel:
    panel = as_panel(X)
    if not panel.lengths.any():
        raise ValueError("X is empty: it has no observed value.")
    return panel


def series_columns(X: Any) -> list[Any]:
    """The columns whose cells are series, if X is a frame."""
    if not (columns := column_names(X)) or not len(X):
        return []
    first = X.iloc[0] if is_pandas(X) else nw.from_native(X, eager_only=True).row(0)
    return [name for name, cell in zip(columns, first, strict=True) if np.ndim(cell)]


def target_for(y: Any, panel: Panel) -> Array:
    """y as an array with a row for each series."""
    check_order(panel.ids, panel._origin.id_columns, y, "y")
    target = (read_survival if is_survival(y) else read_target)(() if y is None else y, "shortts")
    if target.ndim not in (1, 2) or len(target) != len(panel):
        raise ValueError(
            f"y must hold one label for each of the {len(panel)} series; got shape {target.shape}. "
            "If X is a long table, pass it through shortts.from_long first."
        )
    return target[:, 0] if target.shape[1:] == (1,) else target


def shaped_like(X: SeriesLike, panel: Panel) -> Any:
    """Series with the channels of X, in a container like X.

    Estimators from other libraries take only the kind that they were fitted on.
    """
    if isinstance(X, Panel):
        return panel
    columns, is_list = column_names(X), isinstance(X, list | tuple)
    shape = () if is_list or len(X.shape) < 2 or series_columns(X) else X.shape
    if shape and columns is None:
        return panel.values.reshape(len(panel), *shape[1:])
    if shape and is_pandas(X):
        return type(X)(panel.values[:, 0], index=panel.ids, columns=X.columns)
    if shape:
        backend = nw.get_native_namespace(nw.from_native(X))
        return nw.from_numpy(panel.values[:, 0], schema=columns, backend=backend).to_native()
    if is_list:
        series = [one if one.size else np.full((len(one), 1), np.nan) for one in panel]
        return [one[0] for one in series] if np.ndim(X[0]) == 1 else series
    if columns and len(arrays := series_columns(X)) == panel.n_channels:
        origin = panel._origin._replace(library=nw.from_native(X).implementation.value)
        frame = nw.from_native(panel._with(origin=origin).to_frame())
        order = [[*arrays, *(k for k in columns if k not in arrays)].index(k) for k in columns]
        found = frame[:, order].to_native()
        return found.set_axis(X.columns, axis=1) if is_pandas(X) else found
    return panel
