"""The one table of recipes, which `regime`, `recommend`, Auto and `diagnose` all read."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from shortts._base.lengths import MEDIUM, SHORT, VERY_SHORT
from shortts._base.sampling import loaded
from shortts._options import check_integer
from shortts._typing import Seed
from shortts.features import (
    Catch22,
    HistoryFeatures,
    Hydra,
    MiniRocket,
    MultiRocket,
    NaNSafeDerived,
    Quant,
    RawVectorizer,
    Rocket,
    RollingFeatures,
    SeriesUnion,
    Shapelets,
    SummaryStats,
)
from shortts.filters import PAA, ChannelScaler
from shortts.models._regime import Regime
from shortts.panel import has_own_times, read_series
from shortts.tabular import SparseScaler

# The area is left out: with unequal lengths it changes when a constant is added.
_STATISTICS = ("mean", "std", "min", "max", "median", "slope")
_OF_WINDOWS = ("last", "first", "q25", "median", "q75", "count", "slope")
# Above so many series, the ridges get fewer random features, as their cost turns to the width.
_SOME, _MANY = 1000, 4000

_PARTS: dict[str, Callable[[int], Any]] = {
    "raw": lambda n: RawVectorizer(length="auto"),
    "history": lambda n: HistoryFeatures(),
    "recent": lambda n: HistoryFeatures(statistics=_OF_WINDOWS),
    "derived": lambda n: NaNSafeDerived(),
    "rolling": lambda n: RollingFeatures(),
    "statistics": lambda n: SummaryStats(statistics=_STATISTICS),
    # Uncentred, the spectrum's quantiles would depend on the offset.
    "quant": lambda n: make_pipeline(ChannelScaler(), Quant()),
    "catch22": lambda n: Catch22(fill_value=0),
    "minirocket": lambda n: MiniRocket(),
    "hydra": lambda n: make_pipeline(Hydra(n_groups=64 if n <= _MANY else 32), SparseScaler()),
    "multirocket": lambda n: MultiRocket(n_features=50_000 if n <= _MANY else 2688),
    "shapelets": lambda n: Shapelets(n_shapelets=600 if n <= _MANY else 200),
    "more_shapelets": lambda n: Shapelets(n_shapelets=2000 if n <= _MANY else 400),
    "outline": lambda n: make_pipeline(PAA(n_intervals=SHORT), RawVectorizer()),
    "levels": lambda n: Rocket(
        n_kernels=800 if n <= _SOME else 400 if n <= _MANY else 200, normalize=False
    ),
    "shapes": lambda n: Rocket(n_kernels=400 if n <= _SOME else 200 if n <= _MANY else 100),
    "more_levels": lambda n: Rocket(n_kernels=2500 if n <= _MANY else 700, normalize=False),
    "more_shapes": lambda n: Rocket(n_kernels=7500 if n <= _MANY else 400),
}


class View(NamedTuple):
    """Some representations side by side, and the members that see them."""

    parts: str
    members: tuple[str, ...] | None = None  # None leaves them to the width of the table.
    task: str | None = None  # If it serves only one.


class Recipe(NamedTuple):
    regime: Regime
    recommended: View
    views: dict[str, View]  # Auto's.


_NONLINEAR = ("trees", "laplacian", "boosting")
_FOR_RECORDS = ("shallow boosting", "gain kernel", "trend")


def _short_views(summaries: str) -> dict[str, View]:
    return {
        "raw": View("raw derived", ("gaussian", "ridge", "trend"), "regression"),
        "linear": View("raw", ("linear",), "classification"),
        "summaries": View(summaries, _NONLINEAR),
        "shapelets": View("shapelets", ("laplacian",)),
        "rocket": View("levels shapes", ("ridge",)),
    }


_LONG_VIEWS = {
    "summaries": View("derived statistics quant catch22", (*_NONLINEAR, "trend")),
    "rocket": View("more_levels more_shapes", ("ridge",)),
    "multirocket": View("multirocket", ("ridge",)),
    "hydra": View("hydra", ("ridge",)),
    "shapelets": View("more_shapelets", ("ridge", "laplacian")),
    "outline": View("outline", ("gaussian",)),
}
RECIPES = (
    Recipe(
        Regime(
            "very short",
            1,
            VERY_SHORT,
            "RawVectorizer and NaNSafeDerived, with RollingFeatures",
            "The raw values are the only lossless representation. A statistic of ten points is "
            "mostly noise, and a wide representation buries the few informative numbers among "
            "thousands.",
            ("Quant", "SummaryStats"),
        ),
        View("raw derived rolling"),
        _short_views("raw derived rolling statistics quant"),
    ),
    Recipe(
        Regime(
            "short",
            VERY_SHORT + 1,
            SHORT,
            "RawVectorizer, NaNSafeDerived and SummaryStats, with Quant and Catch22",
            "Each step can still have its own column, and simple statistics start to be stable. "
            "Alone they lose where the shape is the signal, which Quant and Catch22 describe.",
            ("Quant", "Catch22", "MiniRocket"),
        ),
        View("raw derived statistics quant catch22"),
        _short_views("raw derived rolling statistics quant catch22"),
    ),
    Recipe(
        Regime(
            "medium",
            SHORT + 1,
            MEDIUM,
            "Catch22, with Quant, MiniRocket, Hydra and NaNSafeDerived",
            "Patterns shift in time, so one column a step no longer lines them up, and features "
            "of the whole series become reliable. Catch22 alone gives up about five points of "
            "accuracy.",
            ("Catch22", "Quant", "MiniRocket", "TSFresh"),
        ),
        View("catch22 quant minirocket hydra derived"),
        _LONG_VIEWS,
    ),
    Recipe(
        Regime(
            "long",
            MEDIUM + 1,
            None,
            "MiniRocket and Hydra, with Quant and NaNSafeDerived",
            "Convolutions at many dilations find a pattern wherever it lies and whatever its span.",
            ("Quant", "MultiRocket", "HDCTimeEncoder", "TS2Vec"),
        ),
        View("quant minirocket hydra derived"),
        _LONG_VIEWS,
    ),
)


RECORDS = Recipe(
    Regime(
        "records",
        0,
        None,
        "HistoryFeatures",
        "The series have cutoffs, uneven times or categories. Steps then do not line up, but the "
        "latest values, recent averages, counts and the time since an event do.",
        ("RawVectorizer", "SummaryStats"),
    ),
    View("history", _FOR_RECORDS),
    {
        "history": View("history", (*_FOR_RECORDS, "deep boosting", "ridge")),
        "recent": View("recent", ("deep boosting",)),
    },
)


def regime(T: Any) -> Regime:
    """Tell which representation suits some series, or a length, and why.

    Parameters
    ----------
    T : int, or array-like of shape (n_series, n_channels, n_steps), or Panel
        The number of steps in a series, or the series themselves. Series with cutoffs, uneven times
        or categorical channels are records. Others go by the 75th percentile of their lengths.

    Returns
    -------
    regime : Regime
        Its name, representation, reasoning and alternatives. It prints as a short table.

    See Also
    --------
    recommend : Builds the Pipeline for the regime.
    compare : Measures the alternatives on your data.

    Examples
    --------
    >>> from shortts import regime
    >>> regime(8).name, regime(8).range
    ('very short', (1, 10))
    """
    return recipe_for(T).regime


def recipe_for(T: Any) -> Recipe:
    if hasattr(T, "__len__") and not isinstance(T, str):
        panel = read_series(loaded(T, None)[0], "recommend")
        if has_own_times(panel) or panel._categories:
            return RECORDS
        T = max(1, int(np.quantile(panel.lengths, 0.75, method="higher")))
    length = check_integer("T, the number of steps in a series,", T, 1)
    return next(found for found in reversed(RECIPES) if length >= found.regime.min_length)


def union_of(parts: str, random_state: Seed, n_jobs: int | None, n_series: int = 0) -> SeriesUnion:
    """The named representations side by side."""
    named = [(name, _PARTS[name](n_series)) for name in parts.split()]
    for _, part in named:
        for step in part if isinstance(part, Pipeline) else [part]:
            for option in vars(step).keys() & {"random_state", "n_jobs"}:
                setattr(step, option, n_jobs if option == "n_jobs" else random_state)
    return SeriesUnion(named, verbose_feature_names_out=False)
