"""The estimators that the shared contract tests run over: every public one that takes series."""

from importlib.util import find_spec

import pytest

import shortts
from shortts._base.transformers import SeriesToTable
from shortts.filters._series_to_series import SeriesToSeries

# Options that keep an estimator quick, without changing its code path.
QUICK = {
    "MiniRocket": {"n_features": 840},
    "HDCTimeEncoder": {"n_features": 840},
    "MultiRocket": {"n_features": 2016},
    "Rocket": {"n_kernels": 300},
    "Shapelets": {"n_shapelets": 150},
    "TS2Vec": {"n_features": 48, "n_hidden": 16, "depth": 2, "max_iter": 2},
    "TSFresh": {"features": "minimal"},
}
# These keep a missing value missing.
KEEP_GAPS = {
    "RawVectorizer",
    "SelectChannels",
    "HistoryFeatures",
    "RollingFeatures",
    "ChannelScaler",
}
# These give NaN for a channel with no observed value, or for a feature that is undefined.
MAY_GIVE_NAN = KEEP_GAPS | {"NaNSafeDerived", "SummaryStats", "Catch22"}
# These standardise or difference each series, so that its level is not theirs to see.
PER_SERIES = {"Rocket", "Catch22", "SAX", "Difference", "Derivative"}
# These need a package that is not installed.
_NEEDS = {"TSFresh": "tsfresh", "TS2Vec": "torch"}
ABSENT = {name for name, needs in _NEEDS.items() if not find_spec(needs)}


def _public(base):
    found = (getattr(shortts, name) for name in shortts.__all__ if name not in ABSENT)
    return [kind for kind in found if isinstance(kind, type) and issubclass(kind, base)]


TABLE_MAKERS = _public(SeriesToTable)
TRANSFORMERS = TABLE_MAKERS + _public(SeriesToSeries)
SEEDED = [kind for kind in TRANSFORMERS if "random_state" in kind().get_params()]


def make(kind, **options):
    seed = {"random_state": 0} if kind in SEEDED else {}
    if "n_jobs" not in kind().get_params():
        options.pop("n_jobs", None)
    return kind(**{**seed, **QUICK.get(kind.__name__, {}), **options})


def over(kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.__name__)


def with_gru(entry):
    """{"GRU": entry}, for a table of models, where PyTorch is installed."""
    return {"GRU": entry} if find_spec("torch") else {}


def gru(kind=shortts.GRUClassifier, **options):
    quick = {"n_hidden": 8, "max_steps": 4, "max_iter": 60, "learning_rate": 0.03}
    return kind(**quick | options, random_state=0)
