"""Frames that hold static covariates beside their columns of series."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from shortts._typing import Array
from shortts.panel import column_names, is_pandas
from shortts.tabular import TableScaler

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
        return self.frame[:, self._positions(self.series)].to_native()

    def _positions(self, names: list[Any]) -> list[int]:
        return list(map(self.frame.columns.index, names))

    def beside(self, series: Any, rows: Array | slice) -> Any:
        """Some rows of the frame, with the columns of the frame `series` in place of theirs."""
        return self.frame[rows].with_columns(*nw.from_native(series).iter_columns()).to_native()

    def added_to(self, representation: Any) -> ColumnTransformer:
        """The representation of the series, then the numbers, then the categories as flags."""
        from sklearn.impute import SimpleImputer  # Slow to import, and seldom needed.

        kinds = self.frame.schema
        numbers = [n for n in self.static if kinds[n].is_numeric() or kinds[n] == nw.Boolean]
        texts = [n for n in self.static if kinds[n] == nw.String]
        others = [n for n in self.static if n not in numbers + texts]
        flags = OneHotEncoder(
            handle_unknown="ignore", max_categories=_MOST_CATEGORIES, sparse_output=False
        )
        # The encoder cannot sort pandas' NA among text. To this imputer it stands for any gap.
        gap = (
            nw.get_native_namespace(self.frame).NA
            if self.frame.implementation.is_pandas()
            else None
        )
        blanks = SimpleImputer(
            missing_values=gap, strategy="constant", fill_value="", keep_empty_features=True
        )
        parts = {
            "series": (representation, self.series),
            "numbers": (TableScaler(keep_missing=True), numbers),
            "texts": (flags if gap is None else make_pipeline(blanks, flags), texts),
            "categories": (flags, others),
        }
        # To a ColumnTransformer, a number is a position.
        are_named = all(isinstance(name, str) for name in kinds)
        pick = list if are_named else self._positions
        return ColumnTransformer(
            [(k, step, pick(names)) for k, (step, names) in parts.items() if names]
        )
