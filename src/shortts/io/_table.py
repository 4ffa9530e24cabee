"""The columns of a pandas, polars or pyarrow table as arrays, or an error that names the column."""

import decimal
import difflib
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from shortts._typing import Array
from shortts.io import _times


class Groups(NamedTuple):
    """Rows with equal values, numbered in order of first appearance."""

    codes: Array  # For each row.
    first_rows: Array  # For each group.


class Times(NamedTuple):
    values: Array  # Distinct and in order.
    ranks: Array  # Each row's place among them.
    zone: str | None = None
    are_categories: bool = False


def listed(columns: Any) -> list[Any]:
    """None, one column's name or several, as a list."""
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        return list(columns)
    return [] if columns is None else [columns]


def refuse_target_in(roles: Mapping[str, list[Any]], *inputs: str) -> None:
    for role in inputs:
        for name in set(roles["target"]) & set(roles[role]):
            raise ValueError(
                f"Column {name!r} is the target and is also in {role}, which would hand the model "
                f"its answer. Take it out of {role}."
            )


class SourceTable:
    """A frame in which each of `roles`, such as {"id": [...]}, has found its columns."""

    def __init__(self, table: Any, roles: Mapping[str, list[Any]]) -> None:
        if nw.dependencies.is_pandas_series(table):
            table = table.to_frame()
        if nw.dependencies.is_pandas_dataframe(table):
            wanted = {name for names in roles.values() for name in names} - {None, *table.columns}
            if levels := [level for level in table.index.names if level in wanted]:
                table = table.reset_index(levels)
        frame = nw.from_native(table, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            raise TypeError(
                f"table must be a pandas, polars or pyarrow table; got {type(table).__name__}. "
                "Read a file first, as with pandas.read_csv."
            )
        self.frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
        self.library = self.frame.implementation
        columns = set(self.frame.columns)
        for role, names in roles.items():
            for name in names:
                if name not in columns:
                    raise ValueError(self._unknown_column(role, name))
            if len(set(names)) < len(names):
                twice = next(name for name in names if names.count(name) > 1)
                raise ValueError(f"{role} names the column {twice!r} twice. Name it once.")
        if not len(self.frame):
            raise ValueError("The table is empty: it has 0 rows while a minimum of 1 is required.")

    def _unknown_column(self, role: str, name: Any) -> str:
        columns = self.frame.columns
        spellings = {str(column).lower(): column for column in columns}
        close = difflib.get_close_matches(str(name).lower(), spellings, n=1)
        hint = f"Did you mean {spellings[close[0]]!r}?" if close else f"It has {columns[:20]}."
        return f"{role} names the column {name!r}, which the table lacks. {hint}"

    def column(self, name: Any) -> nw.Series[Any]:
        column = self.frame.get_column(name)
        if self.library.is_pyarrow() and column.dtype == nw.Categorical:
            native = column.to_native()
            column = nw.from_native(native.cast(native.type.value_type), series_only=True)
        return column

    def cell(self, name: Any, row: int) -> str:
        """How messages show one value."""
        value = self.column(name)[int(row) : int(row) + 1].to_list()[0]
        return repr(value[:40]) if isinstance(value, str) else str(value)

    def describe(self, names: list[Any], row: int) -> str:
        return ", ".join(f"{name}={self.cell(name, row)}" for name in names)

    def groups(self, name: Any) -> Groups:
        return _group(self.column(name))

    def keys(self, names: list[Any], role: str) -> Groups:
        """The groups of one or more columns, in which no value may be missing."""
        joint = None
        for name in names:
            groups = self.groups(name)
            distinct = self.column(name)[groups.first_rows]
            if (missing := is_blank(distinct)).any():
                raise ValueError(
                    f"Column {name!r} has no {role} in row {groups.first_rows[missing.argmax()]} "
                    f"(counting from 0). Fill it in, or drop the rows that have no {role}."
                )
            _refuse_mixed_spellings(name, distinct)
            if joint is not None:
                pairs = joint.codes * len(groups.first_rows) + groups.codes
                groups = _group(nw.new_series("pairs", pairs, backend=self.library))
            joint = groups
        assert joint is not None
        return joint

    def ids(self, names: list[Any], rows: Array) -> Any:
        """A pandas index for pandas, and otherwise an array, of tuples for several columns."""
        columns = [self.column(name)[rows] for name in names]
        if self.library.is_pandas():
            pandas, natives = nw.get_native_namespace(self.frame), [c.to_native() for c in columns]
            return pandas.MultiIndex.from_arrays(natives) if names[1:] else pandas.Index(natives[0])
        if len(columns) == 1:
            return columns[0].to_numpy()
        return np.fromiter(zip(*(column.to_list() for column in columns), strict=True), object)

    def numbers(self, name: Any) -> Array:
        """The column as float64, with NaN for whatever is missing."""
        column = self.column(name)
        if column.dtype.is_integer() or column.dtype.is_float():
            return _to_floats(column)
        groups = _group(column)
        distinct = column[groups.first_rows]
        cells = np.fromiter(distinct.to_list(), object)
        cells[is_blank(distinct)] = np.nan
        if wrong := [cell for cell in cells if not isinstance(cell, _NUMBER)]:
            example = next((cell for cell in wrong if not _looks_numeric(cell)), wrong[0])
            kind = "text" if isinstance(example, str) else type(example).__name__
            raise ValueError(
                f"Column {name!r} holds {kind}, such as {str(example)[:40]!r}, but a channel must "
                "hold numbers. Convert the column, leave it out of the channels, or, if it is "
                "fixed for each series, name it in static=."
            )
        return cells.astype(np.float64)[groups.codes]

    def times(self, name: Any) -> Times:
        groups = self.keys([name], "time")
        distinct = self.column(name)[groups.first_rows]
        if isinstance(distinct.dtype, nw.Enum):  # Ordered categories.
            rank_of = {label: rank for rank, label in enumerate(distinct.dtype.categories)}
            labels = distinct.to_list()
            order = np.argsort([rank_of[label] for label in labels])
            values = np.fromiter(labels, object)[order]
            return Times(values, order.argsort()[groups.codes], are_categories=True)
        try:
            values, zone = _time_values(distinct)
        except _times.UnreadableTimeError as error:
            raise ValueError(
                f"In row {groups.first_rows[error.index]} of column {name!r}, {error}"
            ) from None
        if values.dtype.kind == "f" and np.isinf(values).any():
            row = groups.first_rows[np.isinf(values).argmax()]
            raise ValueError(f"Column {name!r} has an infinite time in row {row}. Drop that row.")
        values, ranks = np.unique(values, return_inverse=True)
        return Times(values, ranks[groups.codes], zone)

    def targets(self, name: Any, rows: Array) -> Array:
        column = self.column(name)[rows]
        if column.dtype.is_numeric() and column.dtype != nw.Decimal:
            return np.array(column.to_numpy())
        labels = column.to_list()
        if all(isinstance(label, _NUMBER) for label in labels):
            return np.array(labels, float if isinstance(labels[0], decimal.Decimal) else None)
        return np.fromiter(labels, object)


_NUMBER = numbers.Real | decimal.Decimal | np.bool_


def is_blank(column: nw.Series[Any]) -> Array:
    """Null, NaN, or text that is blank, as some CSV readers leave an empty field."""
    missing = np.array(column.is_null().to_numpy(), bool)
    if column.dtype.is_float():
        missing |= np.isnan(_to_floats(column))
    elif column.dtype == nw.String and not _holds_objects(column):
        missing |= (column.str.strip_chars() == "").fill_null(False).to_numpy().astype(bool)
    elif column.dtype in (nw.String, nw.Categorical, nw.Object):
        missing |= [isinstance(cell, str) and not cell.strip() for cell in column.to_list()]
    return missing


def _holds_objects(column: nw.Series[Any]) -> bool:
    """Such a column may mix types, whatever narwhals infers from its first cells."""
    return column.implementation.is_pandas() and column.to_native().dtype == object


def _to_floats(column: nw.Series[Any]) -> Array:
    if column.implementation.is_pandas():
        return column.to_native().to_numpy(np.float64, na_value=np.nan)
    return np.asarray(column.to_numpy(), np.float64)


def _looks_numeric(cell: Any) -> bool:
    return str(cell).strip().lstrip("+-").replace(".", "", 1).isdecimal()


def _refuse_mixed_spellings(name: Any, distinct: nw.Series[Any]) -> None:
    """pandas reads large CSV files in pieces, and may take 7 as a number in only some."""
    if _holds_objects(distinct):
        cells = distinct.to_list()
        others = {str(cell) for cell in cells if not isinstance(cell, str)}
        for text in others.intersection(cells):
            raise ValueError(
                f"Column {name!r} holds both {text} and the text {text!r}. Convert the column to "
                "one type."
            )


def _group(column: nw.Series[Any]) -> Groups:
    if column.dtype.is_signed_integer() and column.dtype != nw.Int128 and not column.null_count():
        values = np.asarray(column.to_numpy(), np.int64)
        low, high = int(values.min()), int(values.max())
        if high - low < len(values):
            return _group_by_table(values - low, high - low + 1)
    if column.dtype == nw.String and not _holds_objects(column):
        # Where a series' rows stand together, only the first needs hashing.
        heads = np.flatnonzero((column != column.shift(1)).fill_null(True).to_numpy())
        if 2 * len(heads) < len(column):
            codes, first_heads = _group_by_hash(column[heads])
            return Groups(codes.repeat(np.diff(heads, append=len(column))), heads[first_heads])
    return _group_by_hash(column)


def _group_by_table(values: Array, size: int) -> Groups:
    """For integers below `size`, such as row numbers and years, which need no hashing."""
    first_row_of = np.full(size, len(values))
    np.minimum.at(first_row_of, values, np.arange(len(values)))
    first_rows = np.sort(first_row_of[first_row_of < len(values)])
    code_of = np.empty(size, np.int64)
    code_of[values[first_rows]] = np.arange(len(first_rows))
    return Groups(code_of[values], first_rows)


def _group_by_hash(column: nw.Series[Any]) -> Groups:
    """Each library does this itself, as narwhals has no word for it."""
    native, library = column.to_native(), column.implementation
    if library.is_polars():
        native = native.to_physical()
        if native.null_count() == len(native):
            return Groups(np.zeros(len(native), np.int64), np.zeros(1, np.int64))
        distinct = native.unique(maintain_order=True)
        positions = nw.get_native_namespace(column).int_range(len(distinct), eager=True)
        codes = native.replace_strict(distinct, positions).to_numpy()
    elif library.is_pyarrow():
        encoded = native.dictionary_encode(null_encoding="encode")
        codes = np.concatenate([chunk.indices.fill_null(0) for chunk in encoded.chunks])
    else:
        codes = native.factorize(use_na_sentinel=False)[0]
    codes = np.asarray(codes, np.int64)
    seen = np.maximum.accumulate(codes)
    return Groups(codes, np.searchsorted(seen, np.arange(seen[-1] + 1)))


def _time_values(column: nw.Series[Any]) -> tuple[Array, str | None]:
    dtype = column.dtype
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        naive = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return _time_values(naive)[0], dtype.time_zone
    if dtype.is_numeric() or dtype.is_temporal():
        values = column.to_numpy()
        if values.dtype != object:
            return values, None
    return _times.from_objects(column.to_list())
