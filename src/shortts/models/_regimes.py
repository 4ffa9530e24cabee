"""The length-regime decision tree, in words."""

import html
import textwrap
from dataclasses import dataclass

from shortts._options import check_integer


@dataclass(frozen=True)
class Regime:
    """A range of series lengths, and the representation that suits it.

    Attributes
    ----------
    name : str
    min_length : int
    max_length : int or None
        Both are included. None means no limit.
    representation : str
        What `recommend` uses.
    reasoning : str
    alternatives : tuple of str
        What else is worth trying.
    """

    name: str
    min_length: int
    max_length: int | None
    representation: str
    reasoning: str
    alternatives: tuple[str, ...]

    @property
    def range(self) -> tuple[int, int | None]:
        return self.min_length, self.max_length

    def _title(self) -> str:
        upper = "or more" if self.max_length is None else f"to {self.max_length}"
        return f"{self.name.capitalize()} series: {self.min_length} {upper} steps"

    def _rows(self) -> dict[str, str]:
        alternatives = "; ".join(self.alternatives)
        return {"Use": self.representation, "Why": self.reasoning, "Also try": alternatives}

    def __repr__(self) -> str:
        rows = (
            textwrap.fill(text, 88, initial_indent=f"{label:10}", subsequent_indent=" " * 10)
            for label, text in self._rows().items()
        )
        return "\n".join([self._title(), *rows])

    def _repr_html_(self) -> str:
        cell = 'style="text-align: left; vertical-align: top"'
        rows = "".join(
            f"<tr><th {cell}>{label}</th><td {cell}>{html.escape(text)}</td></tr>"
            for label, text in self._rows().items()
        )
        return f"<p><strong>{html.escape(self._title())}</strong></p><table>{rows}</table>"


REGIMES = (
    Regime(
        "very short",
        1,
        10,
        "RawVectorizer and NaNSafeDerived",
        "The raw values are the only lossless representation. A statistic of ten points is mostly "
        "noise, and a wide representation buries the few informative numbers among thousands.",
        ("Quant", "SummaryStats"),
    ),
    Regime(
        "short",
        11,
        30,
        "RawVectorizer, NaNSafeDerived and SummaryStats, with Quant and Catch22",
        "Each step can still have its own column, and simple statistics start to be stable. Alone "
        "they lose where the shape is the signal, which Quant and Catch22 describe.",
        ("Quant", "Catch22", "MiniRocket"),
    ),
    Regime(
        "medium",
        31,
        200,
        "Catch22, with Quant, MiniRocket and Hydra",
        "Patterns shift in time, so one column a step no longer lines them up, and features of "
        "the whole series become reliable. Catch22 alone gives up about five points of accuracy.",
        ("Catch22", "Quant", "MiniRocket", "TSFresh"),
    ),
    Regime(
        "long",
        201,
        None,
        "MiniRocket and Hydra, with Quant",
        "Convolutions at many dilations find a pattern wherever it lies and whatever its span.",
        ("Quant", "MultiRocket", "HDCTimeEncoder", "TS2Vec"),
    ),
)


def regime(T: int) -> Regime:
    """The length regime of series with T steps: its name, range, reasoning and alternatives.

    For unequal lengths, give the longest.

    Examples
    --------
    >>> from shortts import regime
    >>> regime(8).name, regime(8).range
    ('very short', (1, 10))
    """
    if hasattr(T, "__len__") and not isinstance(T, str):
        raise ValueError(
            "T is the number of steps in a series, not the series themselves. For data X, pass "
            "shortts.as_panel(X).lengths.max()."
        )
    length = check_integer("T, the number of steps in a series,", T, 1)
    return next(found for found in reversed(REGIMES) if length >= found.min_length)
