"""What a recipe is for and why, in words."""

import html
import textwrap
from dataclasses import dataclass

from shortts._runtime.pickling import Stored


@dataclass(frozen=True)
class Regime(Stored):
    """A kind of series and the representation that suits it, as `regime` returns them.

    Each parameter is also an attribute.

    Parameters
    ----------
    name : {"very short", "short", "medium", "long", "records"}
        The kind of series.
    min_length : int
        The fewest steps in such a series.
    max_length : int or None
        The most steps, or None for no limit.
    representation : str
        The transformers that `recommend` uses.
    reasoning : str
        Why they suit such series.
    alternatives : tuple of str
        The names of other transformers that are worth trying.

    See Also
    --------
    regime : Finds the regime of some series.
    recommend : Builds its Pipeline.

    Examples
    --------
    >>> from shortts import regime
    >>> regime(24).alternatives
    ('Quant', 'Catch22', 'MiniRocket')
    """

    name: str
    min_length: int
    max_length: int | None
    representation: str
    reasoning: str
    alternatives: tuple[str, ...]

    @property
    def range(self) -> tuple[int, int | None]:
        """The fewest and the most steps, both included."""
        return self.min_length, self.max_length

    def _title(self) -> str:
        if not self.min_length:
            return f"{self.name.capitalize()}: any number of steps"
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
