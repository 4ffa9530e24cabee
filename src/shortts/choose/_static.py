"""Frames that hold static covariates beside their columns of series."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import OneHotEncoder

from shortts._typing import Array
from shortts.panel._read import column_names, is_pandas

_MOST_CATEGORIES = 32


def series_columns(X: Any) -> list[Any]:
    """The columns whose cells are series, if X is a frame."""
    if not (columns := column_names(X)) or not len(X):
        return []
    first = X.iloc[0] if is_pandas(X) else nw.from_native(X, eager_only=True).row(0)
    return [name for name, cell in zip(columns, first, strict=True) if np.ndim(cell)]


class Covariates(NamedTuple):
    """Such a frame, and its two kinds of column."""

    frame: nw.DataFrame[Any]
    series: list[Any]
    static: list[Any]

    @classmethod
    def of(cls, X: Any) -> "Covariates | None":
        """None unless X has columns of both kinds."""
        if not (series := series_columns(X)):
            return None
        frame = nw.from_native(X, eager_only=True)
        static = [name for name in frame.columns if name not in series]
        return cls(frame, series, static) if static else None

    def only_series(self) -> Any:
        return self.frame.select(self.series).to_native()

    def beside(self, series: Any, rows: Array | slice) -> Any:
        """Some rows of the frame, with the columns of the frame `series` in place of theirs."""
        return self.frame[rows].with_columns(*nw.from_native(series).iter_columns()).to_native()

    def added_to(self, representation: Any) -> ColumnTransformer:
        """The representation of the series, then numbers as they are, then categories as flags."""
        numbers = [name for name in self.static if self.frame.schema[name].is_numeric()]
        encoder = OneHotEncoder(
            handle_unknown="ignore", max_categories=_MOST_CATEGORIES, sparse_output=False
        )
        parts = [
            ("series", representation, self.series),
            ("numbers", "passthrough", numbers),
            ("categories", encoder, [name for name in self.static if name not in numbers]),
        ]
        return ColumnTransformer(parts)
