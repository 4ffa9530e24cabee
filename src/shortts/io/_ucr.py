"""The UCR archive's files: one series a line, with its label first."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

import numpy as np

from shortts._options import check_choice, check_flag
from shortts._typing import Array
from shortts.io import _text
from shortts.io._text import FilePath, LineError
from shortts.panel import Found, Packed, Panel, is_numeral

_SWAP_MARKS = str.maketrans(",.", ".,")


def read_ucr(
    path: FilePath, *, ragged: bool = False, decimal: str = ".", encoding: str = "utf-8-sig"
) -> tuple[Panel, Array]:
    r"""Read a file of the UCR archive: on each line a label, then a univariate series.

    Fields may be parted by tabs (``.tsv``), by commas or spaces (the older files), or by
    semicolons. NaN, ? or an empty field is a missing value, and at the end of a line is padding.

    Parameters
    ----------
    path : str or path-like
        The file.
    ragged : bool, default=False
        Whether lines may differ in their number of fields. The archive pads short series, so by
        default a short line counts as damage.
    decimal : {".", ","}, default="."
        The decimal mark.
    encoding : str, default="utf-8-sig"
        The default is UTF-8, with or without a byte-order mark.

    Returns
    -------
    X : Panel
        A series of one channel for each line.
    y : ndarray of shape (n_series,)
        Integers if all labels are whole numbers, floats if they are numbers, and otherwise text.

    See Also
    --------
    read_ts : For .ts files, which may have several channels.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from shortts import read_ucr
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "Toy_TRAIN.tsv")
    ...     _ = path.write_text("1\t0.5\t0.7\t0.9\n2\t0.1\t0.2\tNaN\n")
    ...     read_ucr(path)
    (Panel(2 series, 1 channel, 2 to 3 steps), array([1, 2]))
    """
    check_flag("ragged", ragged)
    check_choice("decimal", decimal, (".", ","))
    with _text.opened(path, encoding) as file:
        chunks = list(_read_chunks(file, decimal))
        if not any(len(chunk.lines) for chunk in chunks):
            raise LineError(1, "the file has no series. Each line needs a label, then values.")
        values = np.concatenate([chunk.values for chunk in chunks])
        counts = np.concatenate([chunk.counts for chunk in chunks])
        lines = np.concatenate([chunk.lines for chunk in chunks])
        _check_counts(counts, lines, ragged)
        starts = np.cumsum(counts) - counts
        words = {line: word for chunk in chunks for line, word in chunk.word_labels.items()}
        y = _labels(values[starts], words, lines)
    values[starts] = 0  # The labels stay between the series, where they must not pass for gaps.
    return Panel(Found(Packed(values[None], starts + 1), counts - 1)), y


class _Chunk(NamedTuple):
    values: Array
    counts: Array
    lines: Array
    word_labels: dict[int, str]  # By line.


def _read_chunks(file: TextIO, decimal: str) -> Iterator[_Chunk]:
    first_line, separator = 1, ""
    while text := file.read(_text.CHUNK_SIZE) + file.readline():
        if decimal == ",":
            text = text.translate(_SWAP_MARKS)
        if not separator and (sample := text.lstrip().partition("\n")[0].rstrip(" ")):
            _refuse_title(sample, first_line + text[: text.index(sample)].count("\n"))
            longest = max(text.lstrip().split("\n", 5)[:5], key=len)  # A title would be shorter.
            separator = next((mark for mark in "\t;," if mark in longest), " ")
        text += "" if text.endswith("\n") else "\n"
        fields = _text.parse_fields(text, separator or " ", allow_empty=True)
        yield _split_labels(fields, first_line, decimal)
        first_line += len(fields.counts)


def _refuse_title(text: str, line: int) -> None:
    """Data has a label, which may be words, and then mostly numbers."""
    fields = re.split(r"[\t;,]" if re.search(r"[\t;,]", text) else r"\s+", text.strip("\t;, "))
    words = [x for x in fields[1:] if math.isinf(_text.to_float(x.strip(' "') or "?"))]
    is_mostly_words = words and 2 * len(words) >= len(fields) - 1
    if is_mostly_words and not any(map(is_numeral, [fields[0], *words])):
        raise LineError(
            line,
            f"{_text.check_decoded(text[:40], line)!r} is not data: each line needs a label and "
            "then numbers. Remove any title or header. For a .ts file, use shortts.read_ts.",
        )


def _split_labels(fields: _text.Fields, first_line: int, decimal: str) -> _Chunk:
    values, counts, words = fields
    lines, starts = first_line + np.arange(len(counts)), np.cumsum(counts) - counts
    line_starting_at = dict(zip(starts.tolist(), lines.tolist(), strict=True)) if words else {}
    word_labels = {}
    for index, word in words.items():
        word = word.translate(_SWAP_MARKS) if decimal == "," else word
        if index not in line_starting_at:
            line = first_line + fields.line_of(index)
            raise _text.not_a_number(word, line, _hint(word, line, decimal))
        word_labels[line_starting_at[index]] = _text.check_decoded(word, line_starting_at[index])
    if np.isnan(values[starts]).any():
        filled = ~np.logical_and.reduceat(np.isnan(values), starts)
        values, counts, lines = values[np.repeat(filled, counts)], counts[filled], lines[filled]
    return _Chunk(values, counts, lines, word_labels)


def _hint(word: str, line: int, decimal: str) -> str:
    other = "," if decimal == "." else "."
    if word.lstrip("+-").replace(other, "", 1).isdecimal():
        return f" If {other!r} is the decimal mark, pass decimal={other!r}."
    if line == 1:
        return " If this line is a header, remove it. For a .ts file, use shortts.read_ts."
    return ""


def _check_counts(counts: Array, lines: Array, ragged: bool) -> None:
    if counts.min() == 1:
        raise LineError(
            lines[counts.argmin()],
            "there is one field only, so it is not data. Each line needs a label and then its "
            "values, parted by tabs, commas, semicolons or spaces. Remove any title or notes.",
        )
    if not ragged and counts.min() < counts.max():
        # Among equals the longer count is the usual one, as files are more often cut than added to.
        usual = counts.max() - np.bincount(counts.max() - counts).argmax()
        odd = (counts != usual).argmax()
        raise LineError(
            lines[odd],
            f"there are {counts[odd] - 1} values, but line {lines[(counts == usual).argmax()]} has "
            f"{usual - 1}. Mend the line, or pass ragged=True if the series differ in length.",
        )


def _labels(numbers: Array, words: dict[int, str], lines: Array) -> Array:
    if (missing := np.isnan(numbers)).any():
        raise LineError(lines[missing.argmax()], "the label is missing. It is the first field.")
    if len(words) == len(lines):
        return np.array(list(words.values()))
    if words:
        line, word = next(iter(words.items()))
        other = lines[np.isfinite(numbers).argmax()]
        raise LineError(
            line,
            f"the label {word[:40]!r} is text, but the label on line {other} is a number. Make all "
            "labels one or the other, and remove any header.",
        )
    is_whole = (numbers == np.rint(numbers)).all() and np.abs(numbers).max() <= 2**53
    return numbers.astype(np.int64) if is_whole else numbers
