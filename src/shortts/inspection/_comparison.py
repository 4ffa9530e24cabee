"""The result of `compare`."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from shortts.inspection._candidates import BASELINE
from shortts.inspection._report import Note, Report, TextTable, count, number_format, percent


@dataclass(frozen=True)
class Row:
    """One candidate's results. `Comparison` describes the fields."""

    name: str
    score: float = math.nan
    std: float = math.nan
    within_noise: bool | None = None
    seconds: float = math.nan
    width: int | None = None
    nan_share: float | None = None
    constant_share: float | None = None
    fold_scores: tuple[float, ...] = ()
    error: str | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Report):
    """What `compare` found. Iterate over it for the rows, or index it with a candidate's name.

    Attributes
    ----------
    rows : tuple
        From the best to the worst, then those that failed. Each has these fields.

        - ``name``
        - ``score``, ``std``, ``fold_scores``: the mean and deviation over folds, and each fold's.
        - ``within_noise``: whether chance could explain its gap to the best. None with one fold.
        - ``seconds``: the median time to fit and score a fold.
        - ``width``, ``nan_share``, ``constant_share``: the columns that reach the model, the share
          of their values that are NaN, and the share of them that are constant. None unless the
          candidate is a transformer or a Pipeline.
        - ``error``: why it failed, or None.
    best_name : str
    best_pipeline : estimator
        That row's estimator, fitted on all the data unless ``refit=False``.
    pipelines : dict
        Each row's estimator, unfitted.
    scoring, task : str
    """

    rows: tuple[Row, ...]
    best_pipeline: Any
    pipelines: dict[str, Any]
    scoring: str
    task: str

    @property
    def best_name(self) -> str:
        return self.rows[0].name

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    def to_pandas(self) -> Any:
        """The rows as a pandas DataFrame, indexed by name."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self.rows)).set_index("name")

    def _parts(self) -> Iterator[TextTable | Note]:
        folds = count(len(self.rows[0].fold_scores), "fold")
        yield Note(f"Best: {self.best_name}.", f"{self.task.capitalize()}, {folds}.")
        style = number_format(row.score for row in self.rows if row.error is None)
        header = ["candidate", self.scoring, "std", "gap to best", "seconds", "width", "NaN"]
        cells = [self._cells(row, style) for row in self.rows]
        yield TextTable([*header, "constant"], cells, "<>><>>>>")
        if self[BASELINE].within_noise and sum(not row.error for row in self.rows) > 1:
            yield Note("No candidate clearly beats the baseline,", "which ignores the series.")
        yield from (Note(f"{row.name} failed.", row.error) for row in self.rows if row.error)

    def _cells(self, row: Row, style: str) -> list[str]:
        if row.error:
            return [row.name, "failed", *[""] * 6]
        gap = format(self.rows[0].score - row.score, style) + " (noise)" * bool(row.within_noise)
        shares = (row.nan_share, row.constant_share)
        return [
            row.name,
            format(row.score, style),
            "" if math.isnan(row.std) else format(row.std, style),
            "best" if row is self.rows[0] else gap,
            f"{row.seconds:.2f}",
            "" if row.width is None else f"{row.width:,}",
            *("" if share is None else percent(share) for share in shares),
        ]
