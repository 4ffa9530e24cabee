"""One column of a pandas, polars or pyarrow table, as numbers or as categories."""

import datetime
import decimal
import numbers
import re
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from shortts._typing import Array
from shortts.panel._spans import in_days

NUMBER = numbers.Real | decimal.Decimal | np.bool_
# Digits with any marks of decimals, thousands, sign, currency or percent.
_NUMERAL = re.compile(r"[-+\N{MINUS SIGN}($€£ ]*[\d.,' \xa0\u202f]*\d\.?([eE][-+]?\d+)?[ %$€£)]*")
_MISSING_MARKS = {"?", "-", ".", "na", "nan", "n/a", "#n/a", "null", "none"}
_BOUND = re.compile(r"[<>≤≥]=? ?\d*[.,]?\d+")  # As a laboratory reports what it cannot measure.
_MANY_NUMERALS = 10
# Python goes through so many cells in the time that a table library takes to start on any.
_FEW_CELLS = 300


class Column(NamedTuple):
    values: Array  # float64, with NaN for what is missing. For categories, positions in `levels`.
    levels: tuple[Any, ...] | None = None


def read_column(
    column: nw.Series[Any], name: Any, categorical: bool | None, rows: Array | slice = slice(None)
) -> Column:
    """Some rows of a column. Unless `categorical` decides, text is categories.

    The other rows have no say in the kind or the levels.
    """
    dtype = column.dtype
    if not categorical and (dtype.is_integer() or dtype.is_float()):
        return Column(pick(to_floats(column), rows))
    if not categorical and dtype == nw.Duration:
        return Column(in_days(np.asarray(column.to_numpy(), "m8[us]")[rows]))
    groups = group(column)
    distinct = column[groups.first_rows]
    cells = np.fromiter(distinct.to_list(), object)
    cells[is_blank(distinct)] = None
    if categorical is None and isinstance(dtype, nw.Categorical | nw.Enum):
        categorical = True
    return from_cells(cells, groups.codes[rows], name, categorical)


def pick(values: Array, rows: Array | slice) -> Array:
    """values[rows], in half the time where the rows are scattered."""
    return values[rows] if isinstance(rows, slice) else values.take(rows, mode="wrap")


def from_cells(cells: Array, codes: Array, name: Any, categorical: bool | None) -> Column:
    """The column `cells[codes]`, where the cells are Python objects, or None for a gap."""
    used = np.flatnonzero(np.bincount(codes, minlength=len(cells)))
    used = used[[cell is not None for cell in cells[used]] or slice(0)]
    found, labels = np.full(len(cells), np.nan), cells[used].tolist()
    if not categorical and all(isinstance(cell, NUMBER | datetime.timedelta) for cell in labels):
        day = datetime.timedelta(1)
        found[used] = [x / day if isinstance(x, datetime.timedelta) else x for x in labels]
        return Column(found[codes])
    if not categorical:
        _refuse_as_categories(labels, name, categorical is None)
    keys = list(map(level_key, labels))
    level_of = dict(sorted(zip(keys, labels, strict=True), key=lambda pair: pair[0]))
    place_of = {key: place for place, key in enumerate(level_of)}
    found[used] = [place_of[key] for key in keys]
    return Column(found[codes], tuple(level_of.values()))


def level_key(label: Any) -> str:
    """What tells levels apart: 3, 3.0 and "3" are one, however a file was read."""
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_whole else label).strip()


def is_numeral(cell: Any) -> bool:
    return isinstance(cell, NUMBER) or bool(_NUMERAL.fullmatch(str(cell)))


def _refuse_as_categories(labels: list[Any], name: Any, may_be: bool) -> None:
    """Numbers that were read as text must not pass for categories."""
    for cell in labels:
        if not isinstance(cell, str | NUMBER):
            raise ValueError(
                f"Column {name!r} holds {type(cell).__name__}, such as {str(cell)[:40]!r}, but "
                "needs numbers, durations or categories. Convert the column, or leave it out."
            )
    words = [cell for cell in labels if not is_numeral(cell)]
    n_numerals = len(labels) - len(words)
    are_marks = all(
        x.lower() in _MISSING_MARKS or _BOUND.fullmatch(x) for x in map(str.strip, words)
    )
    if not may_be or (n_numerals and are_marks) or n_numerals > max(_MANY_NUMERALS, 3 * len(words)):
        texts = [cell for cell in labels if isinstance(cell, str)]
        odd = words or [text for text in texts if not text.replace(".", "", 1).isdecimal()]
        remedy = ", or list it in categorical= if it holds codes" * may_be
        raise ValueError(
            f"Column {name!r} holds text, such as {(odd or texts)[0][:40]!r}, where it seems meant "
            f"to hold numbers. Convert it to numbers, with NaN for what is missing{remedy}."
        )


class Groups(NamedTuple):
    """Rows with equal values, numbered in order of first appearance."""

    codes: Array  # For each row.
    first_rows: Array  # For each group.


def is_blank(column: nw.Series[Any]) -> Array:
    """Null, NaN, or text that is blank, as some CSV readers leave an empty field."""
    if (cells := _few_plain_cells(column)) is not None:
        return np.array([isinstance(cell, str) and not cell.strip() for cell in cells], bool)
    missing = np.array(column.is_null().to_numpy(), bool)
    if column.dtype.is_float():
        missing |= np.isnan(to_floats(column))
    elif column.dtype == nw.String and not holds_objects(column):
        missing |= (column.str.strip_chars() == "").fill_null(False).to_numpy().astype(bool)
    elif column.dtype in (nw.String, nw.Categorical, nw.Object):
        missing |= [isinstance(cell, str) and not cell.strip() for cell in column.to_list()]
    return missing


def _few_plain_cells(column: nw.Series[Any]) -> list[Any] | None:
    """The cells of a short column, if all are text or integers."""
    if len(column) > _FEW_CELLS:
        return None
    cells = column.to_list()
    return cells if set(map(type, cells)) <= {str, int} else None


def holds_objects(column: nw.Series[Any]) -> bool:
    """Such a column may mix types, whatever narwhals infers from its first cells."""
    return column.implementation.is_pandas() and column.to_native().dtype == object


def to_floats(column: nw.Series[Any]) -> Array:
    if column.implementation.is_pandas():
        return column.to_native().to_numpy(np.float64, na_value=np.nan)
    return np.asarray(column.to_numpy(), np.float64)


def group(column: nw.Series[Any]) -> Groups:
    if (cells := _few_plain_cells(column)) is not None:
        code_of: dict[Any, int] = {}
        return _groups_of([code_of.setdefault(cell, len(code_of)) for cell in cells])
    if column.implementation.is_pyarrow() and column.dtype == nw.Categorical:
        native = column.to_native()
        column = nw.from_native(native.cast(native.type.value_type), series_only=True)
    if column.dtype.is_signed_integer() and column.dtype != nw.Int128 and not column.null_count():
        values = np.asarray(column.to_numpy(), np.int64)
        low, high = int(values.min()), int(values.max())
        if high - low < len(values):
            return _group_by_table(values - low, high - low + 1)
    if column.dtype == nw.String and not holds_objects(column):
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
    return _groups_of(codes)


def _groups_of(codes: Any) -> Groups:
    """For codes that count up in order of first appearance."""
    codes = np.asarray(codes, np.int64)
    seen = np.maximum.accumulate(codes)
    return Groups(codes, np.searchsorted(seen, np.arange(seen[-1] + 1 if len(seen) else 0)))
