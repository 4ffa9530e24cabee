"""The result of `compare`."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from shortts._typing import Array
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
    scores: dict[str, float] = field(default_factory=dict, hash=False)
    score_errors: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Report):
    """What `compare` found. Iterate over it for the rows, or index it with a candidate's name.

    Each parameter is also an attribute.

    Parameters
    ----------
    rows : tuple
        From the best to the worst, then those that failed. Each has these fields.

        - ``name``
        - ``score``, ``std``, ``fold_scores``: the first score's mean and standard deviation over
          folds, and each fold's.
        - ``scores``: the mean of every score, by name. NaN for one that the candidate cannot give,
          such as the log-loss without probabilities. If that raised an error, ``score_errors`` has
          it, by name.
        - ``within_noise``: whether chance could explain its gap to the best. None with one fold.
        - ``seconds``: the median time to fit and score a fold.
        - ``width``, ``nan_share``, ``constant_share``: the columns that reach the model, the share
          of their values that are NaN, and the share of them that are constant. None unless the
          candidate is a transformer or a Pipeline.
        - ``error``: why it failed, or None.
    best_pipeline : estimator
        The first row's estimator, fitted on all the data unless ``refit=False``.
    pipelines : dict
        Each row's estimator, unfitted.
    scoring : str
        The name of the score that ranks the rows.
    task : str
        The task that was given, or that y showed.
    predictions : dict
        By name, what each candidate that did not fail predicted for the series that it was not
        fitted on: probabilities of shape (n_series, n_classes) if it has them, and otherwise what
        `predict` gave, such as risk scores. A series that no fold tests has NaN. One that several
        test has the mean, or the last label.
    y : ndarray of shape (n_series,) or (n_series, n_targets)
        What was to be predicted.
    classes : ndarray of shape (n_classes,), or None
        The class of each column of probabilities, or for several labels their positions in y. None
        unless the task is classification.

    Attributes
    ----------
    best_name : str
        The name of the first row.

    See Also
    --------
    compare : Makes one.
    plot.comparison : Draws it.

    Examples
    --------
    >>> import shortts as st
    >>> X, y = st.datasets.load_pendigits(return_X_y=True)
    >>> result = st.compare(X[:200], y[:200], {"raw": st.RawVectorizer()}, cv=2, random_state=0)
    >>> list(result["raw"].scores), result.predictions["raw"].shape
    (['roc_auc', 'neg_log_loss'], (200, 10))
    """

    rows: tuple[Row, ...]
    best_pipeline: Any
    pipelines: dict[str, Any]
    scoring: str
    task: str
    predictions: dict[str, Array]
    y: Array
    classes: Array | None

    @property
    def best_name(self) -> str:
        """The name of the candidate with the highest score."""
        return self.rows[0].name

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    def to_pandas(self) -> Any:
        """Give the rows as a data frame.

        Returns
        -------
        pandas.DataFrame of shape (n_candidates, n_columns)
            Indexed by name. It has the fields of the rows, and then a column for each score.
        """
        import pandas as pd

        frame = pd.DataFrame(map(asdict, self.rows)).set_index("name")
        scores = pd.DataFrame(frame.pop("scores").tolist(), frame.index)
        scores = scores.rename(columns={name: f"{name}_2" for name in frame})
        return frame.drop(columns="score_errors").join(scores)

    def _parts(self) -> Iterator[TextTable | Note]:
        folds = count(len(self.rows[0].fold_scores), "fold")
        yield Note(f"Best: {self.best_name}.", f"{self.task.capitalize()}, {folds}.")
        styles = {
            name: number_format(filter(math.isfinite, (row.scores.get(name, 0) for row in self)))
            for name in self.rows[0].scores
        }
        first, *others = styles
        header = ["candidate", first, "std", "gap to best", *others]
        header += ["seconds", "width", "NaN", "constant"]
        cells = [
            [row.name, "failed", *[""] * len(header[2:])] if row.error else self._cells(row, styles)
            for row in self.rows
        ]
        yield TextTable(header, cells, "<>><".ljust(len(header), ">"))
        if self[BASELINE].within_noise and sum(not row.error for row in self.rows) > 1:
            yield Note("No candidate clearly beats the baseline,", "which ignores the series.")
        for row in self.rows:
            yield from (Note(f"{row.name} has no {k}.", why) for k, why in row.score_errors.items())
            if row.error:
                yield Note(f"{row.name} failed.", row.error)

    def _cells(self, row: Row, styles: dict[str, str]) -> list[str]:
        style = styles[self.scoring]
        score, *others = (_number(row.scores.get(k, math.nan), styles[k]) for k in styles)
        gap = format(self.rows[0].score - row.score, style)
        if row.within_noise:
            gap += " (noise)"
        shares = (row.nan_share, row.constant_share)
        return [
            row.name,
            score,
            _number(row.std, style),
            "best" if row is self.rows[0] else gap,
            *others,
            f"{row.seconds:.2f}",
            "" if row.width is None else f"{row.width:,}",
            *("" if share is None else percent(share) for share in shares),
        ]


def _number(value: float, style: str) -> str:
    return "" if math.isnan(value) else format(value, style)
